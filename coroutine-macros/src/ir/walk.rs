//! Making nodes, walking them, and what their shape says of them.

use std::ptr;

use proc_macro2::{Span, TokenStream};

use super::pattern::Pattern;
use super::{
    Access, Block, Expr, Head, Jump, Kind, Let, Local, LocalId, MacroKind, NodeId, Op, Points,
    Program, Shape, Stmt, TargetId, Template,
};

macro_rules! children {
    ($name:ident, $iter:ident $(, $mut:tt)?) => {
        impl Stmt {
            pub fn $name(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                match self {
                    Self::Let(this) => this.init.$iter().chain(&$($mut)? this.otherwise).collect(),
                    Self::Expr(expr, _) | Self::Defer(expr) => vec![expr],
                    Self::Item(_) | Self::Require(..) => Vec::new(),
                }
            }
        }

        impl Kind {
            /// The direct subexpressions, leaving out the body of a closure.
            pub fn $name(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                let mut all: Vec<&$($mut)? Expr> = Vec::new();
                match self {
                    Self::Literal(_) | Self::Path(_) | Self::Var(..) | Self::Closure(_) => {}
                    Self::Op(op) => all.extend(op.operands.$iter().map(|(_, operand)| operand)),
                    Self::Block(block) => {
                        all.extend(block.statements.$iter().flat_map(Stmt::$name));
                        all.extend(block.tail.$iter().map(|tail| &$($mut)? **tail));
                    }
                    Self::If { condition, then, otherwise } => {
                        all.extend([&$($mut)? **condition, &$($mut)? **then]);
                        all.extend(otherwise.$iter().map(|otherwise| &$($mut)? **otherwise));
                    }
                    Self::Let(_, operand) | Self::Try(operand) => all.push(operand),
                    Self::Suspend(suspension) => all.push(&$($mut)? suspension.operand),
                    Self::Lazy { left, right, .. } => {
                        all.extend([&$($mut)? **left, &$($mut)? **right]);
                    }
                    Self::Match { scrutinee, arms } => {
                        all.push(scrutinee);
                        for arm in arms {
                            all.extend(arm.guard.$iter().chain([&$($mut)? arm.body]));
                        }
                    }
                    Self::Loop { head, body, .. } => {
                        if let Head::While(head) | Head::For(_, head) = head {
                            all.push(head);
                        }
                        all.push(body);
                    }
                    Self::Jump(_, value) => all.extend(value.$iter().map(|value| &$($mut)? **value)),
                }
                all
            }
        }
    };
}
children!(children, iter);
children!(children_mut, iter_mut, mut);

/// Whether one path of fields leads into the other.
pub fn overlap(a: &[String], b: &[String]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

impl Stmt {
    pub fn suspends(&self) -> bool {
        matches!(self, Self::Defer(_)) || self.children().iter().any(|child| child.suspends)
    }

    /// `let pattern = init;`
    pub fn binding(pattern: Pattern, init: Expr) -> Self {
        Self::Let(Box::new(Let::new(pattern, None, Some(init))))
    }

    pub fn of(expr: Expr) -> Self {
        let semicolon = (!expr.is_block_like()).then(Span::call_site);
        Self::Expr(expr, semicolon)
    }
}

impl Let {
    /// A generated one.
    pub fn new(pattern: Pattern, ty: Option<syn::Type>, init: Option<Expr>) -> Self {
        Self { attributes: Vec::new(), span: Span::call_site(), pattern, ty, init, otherwise: None }
    }
}

impl Expr {
    pub fn new(kind: Kind, span: Span) -> Self {
        let suspends = match &kind {
            Kind::Suspend(_) => true,
            Kind::Block(block) if block.statements.iter().any(Stmt::suspends) => true,
            kind => kind.children().iter().any(|child| child.suspends),
        };
        Self { id: NodeId::NONE, kind, span, suspends }
    }

    pub fn generated(kind: Kind) -> Self {
        Self::new(kind, Span::call_site())
    }

    pub fn filled(
        shape: Shape,
        span: Span,
        operands: Vec<(Access, Self)>,
        template: Template,
    ) -> Self {
        Self::new(Kind::Op(Op { shape, operands, template }), span)
    }

    /// An operation whose template `write` makes, given a hole for each operand.
    pub fn op(
        shape: Shape,
        span: Span,
        operands: Vec<(Access, Self)>,
        write: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> Self {
        let template = Template::of(operands.len(), write);
        Self::filled(shape, span, operands, template)
    }

    /// Generated code that names no local.
    pub fn verbatim(tokens: TokenStream) -> Self {
        Self::op(Shape::Other, Span::call_site(), Vec::new(), |_| tokens)
    }

    pub fn block(target: Option<TargetId>, statements: Vec<Stmt>) -> Self {
        Self::generated(Kind::Block(Block { target, statements, ..Block::default() }))
    }

    pub fn frame(span: Span) -> Self {
        Self::filled(Shape::Frame, span, Vec::new(), Template::default())
    }

    pub fn jump(jump: Jump) -> Self {
        Self::generated(Kind::Jump(jump, None))
    }

    pub fn branch(condition: Self, then: Self, otherwise: Option<Self>) -> Self {
        let (condition, then) = (Box::new(condition), Box::new(then));
        Self::generated(Kind::If { condition, then, otherwise: otherwise.map(Box::new) })
    }

    /// Leaves a placeholder, so that the node can be rebuilt from its old self.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::generated(Kind::Literal(quote::quote!(()))))
    }

    pub fn is_block_like(&self) -> bool {
        matches!(
            self.kind,
            Kind::Block(_) | Kind::If { .. } | Kind::Match { .. } | Kind::Loop { .. }
        )
    }

    /// Whether this is the `if` that follows a suspension in a body with a `defer!`.
    pub fn is_stop_test(&self) -> bool {
        matches!(&self.kind, Kind::If { condition, .. } if condition.shape() == Some(&Shape::IsStopping))
    }

    pub fn as_op(&self) -> Option<&Op> {
        if let Kind::Op(op) = &self.kind { Some(op) } else { None }
    }

    pub fn shape(&self) -> Option<&Shape> {
        self.as_op().map(|op| &op.shape)
    }

    pub fn unparenthesised(&self) -> &Self {
        match self.as_op() {
            Some(Op { shape: Shape::Paren, operands, .. }) => operands[0].1.unparenthesised(),
            _ => self,
        }
    }

    /// The same by value. Where they are no longer needed, rustc would warn of the user's parentheses.
    pub fn without_parentheses(mut self) -> Self {
        match self.shape() {
            Some(Shape::Paren) => self.kind.children_mut()[0].take().without_parentheses(),
            _ => self,
        }
    }

    /// What this projects from: the `a` of `a.b`, `a[b]`, `*a` and `(a)`.
    pub fn base(&self) -> Option<&Self> {
        let (access, base) = self.as_op()?.operands.first()?;
        (*access == Access::Base).then_some(base)
    }

    /// The end of the chain of bases.
    pub fn root(&self) -> &Self {
        self.base().map_or(self, Self::root)
    }

    pub fn root_mut(&mut self) -> &mut Self {
        if self.base().is_some() {
            self.kind.children_mut().swap_remove(0).root_mut()
        } else {
            self
        }
    }

    pub fn local(&self) -> Option<LocalId> {
        if let Kind::Var(local, _) = self.unparenthesised().kind { Some(local) } else { None }
    }

    /// The fields that this place goes through, from its root up to the first index or `*`, and
    /// whether that is all of it.
    pub fn field_path(&self) -> (Vec<String>, bool) {
        let (Some(base), Some(op)) = (self.base(), self.as_op()) else { return (Vec::new(), true) };
        let (mut path, is_whole) = base.field_path();
        if is_whole && op.shape == Shape::Field {
            path.push(op.template.fill(&[TokenStream::new()]).to_string());
        }
        (path, is_whole && matches!(op.shape, Shape::Field | Shape::Paren))
    }

    /// Whether this uses `place`, or a part of it, or the whole that it is a part of.
    pub fn touches(&self, place: &Self) -> bool {
        let (root, path, mut touches) = (place.root().local(), place.field_path().0, false);
        self.each_use(Access::Value, &mut |local, _, used| {
            touches |= Some(local) == root && overlap(&used.field_path().0, &path);
        });
        touches
    }

    /// The locals that this mentions.
    pub fn locals(&self) -> Vec<LocalId> {
        let mut locals = Vec::new();
        self.each_use(Access::Value, &mut |local, _, _| locals.push(local));
        locals
    }

    /// Puts `with` for each mention of `local`.
    pub fn substitute(&mut self, local: LocalId, with: &Self) {
        match &mut self.kind {
            Kind::Var(own, _) if *own == local => *self = with.clone(),
            Kind::Closure(closure) => closure.body.substitute(local, with),
            kind => kind.children_mut().into_iter().for_each(|e| e.substitute(local, with)),
        }
    }

    /// Whether this names memory that exists already, rather than making a value.
    pub fn is_place(&self) -> bool {
        matches!(self.root().kind, Kind::Var(..) | Kind::Path(_))
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.kind.children().into_iter().any(|child| child.any(test))
    }

    /// Whether this is a condition that binds names.
    pub fn has_let(&self) -> bool {
        match &self.kind {
            Kind::Lazy { left, right, .. } => left.has_let() || right.has_let(),
            kind => matches!(kind, Kind::Let(..)),
        }
    }

    /// Whether control certainly never gets past this.
    pub fn diverges(&self) -> bool {
        let all_diverge = |children: Vec<&Self>| children.into_iter().skip(1).all(Self::diverges);
        let is_left = |target| {
            self.any(&|e| matches!(e.kind, Kind::Jump(Jump::Break(to), _) if to == target))
        };
        match &self.kind {
            Kind::Jump(..) | Kind::Op(Op { shape: Shape::Macro(MacroKind::Diverging), .. }) => true,
            Kind::Block(block) => {
                let ends = |statement: &Stmt| matches!(statement, Stmt::Expr(e, _) if e.diverges());
                (block.statements.iter().any(ends)
                    || block.tail.as_deref().is_some_and(Self::diverges))
                    && !block.target.is_some_and(is_left)
            }
            Kind::If { otherwise: Some(_), .. } => all_diverge(self.kind.children()),
            Kind::Match { arms, .. } => arms.iter().all(|arm| arm.body.diverges()),
            Kind::Loop { target, head: Head::Forever, .. } => !is_left(*target),
            _ => false,
        }
    }

    /// Calls `visit` for each mention of a local, with the place that is accessed through it.
    pub fn each_use(&self, access: Access, visit: &mut dyn FnMut(LocalId, Access, &Self)) {
        if let Kind::Var(local, _) = self.root().kind {
            visit(local, access, self);
            let steps = std::iter::successors(Some(self), |place| place.base());
            for (access, index) in steps.filter_map(Self::as_op).flat_map(|op| &op.operands[1..]) {
                index.each_use(*access, visit);
            }
            return;
        }
        let outer = access;
        let inherit = |access| if outer == Access::Opaque { outer } else { access };
        match &self.kind {
            Kind::Op(op) => {
                for (access, operand) in &op.operands {
                    let is_skipped = op.shape == Shape::Assign && *access == Access::Borrow;
                    operand
                        .each_use(inherit(if is_skipped { Access::Base } else { *access }), visit);
                }
            }
            Kind::Closure(closure) => closure.each_capture(inherit(Access::Value), visit),
            kind => {
                for child in kind.children() {
                    // A pattern may move from its scrutinee or not, as a method may from its receiver.
                    let patterns = kind.patterns_on(child);
                    let access = if patterns.is_empty() || !child.is_place() {
                        Access::Value
                    } else if patterns.iter().any(|pattern| pattern.needs_whole()) {
                        Access::Receiver
                    } else {
                        Access::Base
                    };
                    child.each_use(inherit(access), visit);
                }
            }
        }
    }
}

impl Kind {
    /// The patterns, other than plain names in a `let`, that `child` is matched against.
    fn patterns_on(&self, child: &Expr) -> Vec<&Pattern> {
        match self {
            Self::Let(pattern, _) => vec![pattern],
            Self::Match { scrutinee, arms } if ptr::eq(child, &**scrutinee) => {
                arms.iter().map(|arm| &arm.pattern).collect()
            }
            Self::Block(block) if child.is_place() => {
                let lets = block.statements.iter().filter_map(|statement| match statement {
                    Stmt::Let(this) => Some((&this.pattern, this.init.as_ref()?)),
                    _ => None,
                });
                lets.filter(|(pattern, init)| ptr::eq(*init, child) && pattern.single().is_none())
                    .map(|(pattern, _)| pattern)
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Program {
    /// Gives each node of the body its id.
    pub fn number(&mut self) {
        fn number(expr: &mut Expr, last: &mut NodeId) {
            expr.id = last.advance();
            match &mut expr.kind {
                Kind::Let(pattern, _) | Kind::Loop { head: Head::For(pattern, _), .. } => {
                    pattern.id = last.advance();
                }
                Kind::Match { arms, .. } => {
                    arms.iter_mut().for_each(|arm| arm.pattern.id = last.advance());
                }
                Kind::Block(block) => {
                    for statement in &mut block.statements {
                        if let Stmt::Let(this) = statement {
                            this.pattern.id = last.advance();
                        }
                    }
                }
                _ => {}
            }
            expr.kind.children_mut().into_iter().for_each(|child| number(child, last));
        }
        number(&mut self.body, &mut { NodeId::NONE });
    }

    pub fn add_local(&mut self, local: Local) -> LocalId {
        self.locals.push(local);
        self.locals.len() - 1
    }

    /// Whether the value of `expr` certainly has no destructor.
    pub fn is_plain(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Literal(_) | Kind::Lazy { .. } => true,
            Kind::Var(local, _) => self.locals[*local].plain,
            Kind::Op(op) => match op.shape {
                Shape::Reference | Shape::RawReference | Shape::Cast { plain: true } => true,
                Shape::Operator => op
                    .operands
                    .iter()
                    .all(|(access, operand)| *access == Access::Borrow || self.is_scalar(operand)),
                Shape::Paren | Shape::Range | Shape::List => {
                    op.operands.iter().all(|(_, operand)| self.is_plain(operand))
                }
                _ => false,
            },
            _ => false,
        }
    }

    /// An operator on references may give anything.
    fn is_scalar(&self, expr: &Expr) -> bool {
        let is_reference = expr.unparenthesised().shape() == Some(&Shape::Reference)
            || expr.local().is_some_and(|local| self.locals[local].points != Points::Unknown);
        self.is_plain(expr) && !is_reference
    }
}
