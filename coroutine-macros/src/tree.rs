//! The tree that all passes share.
//!
//! Control flow has a node of its own. Any other expression is an [`Op`]: its operands, how each is
//! accessed, and a way to print the user's tokens around them again.

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use syn::{Attribute, Lifetime, Type};

use crate::pattern::Pattern;

pub type LocalId = usize;
pub type TargetId = usize;
/// Identifies a node by its address, once the tree has stopped changing.
pub type NodeId = usize;

pub fn id<T>(node: &T) -> NodeId {
    std::ptr::from_ref(node).addr()
}

pub struct Program {
    pub locals: Vec<Local>,
    /// The label of each loop and labelled block.
    pub targets: Vec<Option<Lifetime>>,
    pub parameters: Vec<LocalId>,
    pub context: Option<LocalId>,
    pub body: Expr,
    /// Items of suspending blocks, which must be visible to every piece of the body.
    pub hoisted: Vec<TokenStream>,
    pub has_unknown_macro: bool,
    pub has_defer: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    User,
    /// Carries a value from one generated statement to another.
    Hidden,
    /// Stands for a temporary, so it must drop at the end of the user's statement.
    Temporary,
    /// A parameter that each resume provides anew.
    Lent,
}

/// What a local is known to point to.
#[derive(Clone, Copy, PartialEq)]
pub enum Points {
    Unknown,
    /// It is a shared reference into the caller's data, and can simply be saved.
    Outside,
    /// It is a reference, possibly to another local.
    Reference {
        unique: bool,
    },
    IntoContext,
    /// It is a raw pointer to another local.
    AtLocal,
}

pub struct Local {
    pub name: Ident,
    pub role: Role,
    pub mutable: bool,
    pub ty: Option<Type>,
    /// It certainly has no destructor.
    pub plain: bool,
    pub maybe_large: bool,
    pub points: Points,
    pub shadowed: bool,
    pub mentioned: bool,
    pub view: Option<Rc<View>>,
    /// If it is a closure, whether that is a `move` closure.
    pub closure: Option<bool>,
}

impl Local {
    pub fn new(name: Ident, role: Role) -> Self {
        Self {
            name,
            role,
            mutable: false,
            ty: None,
            plain: false,
            maybe_large: false,
            points: Points::Unknown,
            shadowed: false,
            mentioned: false,
            view: None,
            closure: None,
        }
    }
}

/// How to make borrows of other locals again after a resume: `let pattern: ty = source;`.
pub struct View {
    pub pattern: syn::Pat,
    pub ty: Option<Type>,
    pub source: Expr,
    /// What must hold for `source` to run no user code and to give the same borrows.
    pub checks: Vec<(Check, Expr)>,
    pub needs: Vec<LocalId>,
}

impl View {
    pub fn closure_arity(&self) -> Option<usize> {
        if let Kind::Closure(closure) = &self.source.kind { closure.arity } else { None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// A field access or `*` on this place runs no user `Deref`.
    Transparent,
    /// Indexing this place, or calling an accessor on it, is the standard library's.
    Standard,
    /// Only that it is not a reference that has been pointed elsewhere, as for the two above.
    Unmoved,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Access {
    Value,
    Borrow,
    BorrowMut,
    /// A method's receiver or a callee: moved or borrowed, depending on types.
    Receiver,
    /// The base of a field, an index or a `*`: accessed as the whole expression is.
    Base,
    Write,
    /// Named inside a macro, in tokens that we cannot change.
    Opaque,
    /// Named only for its type.
    None,
}

#[derive(Clone, PartialEq)]
pub enum Shape {
    Field,
    Index,
    Deref,
    Paren,
    Reference,
    RawReference,
    Method {
        name: Ident,
        turbofish: bool,
    },
    /// `constructor` if the callee is spelled like a tuple struct or variant.
    Call {
        constructor: bool,
        small: bool,
    },
    Assign,
    CompoundAssign,
    /// An operator: the result has no destructor if no operand has.
    Operator,
    Range,
    /// A tuple or an array.
    List,
    Struct,
    Cast {
        plain: bool,
    },
    /// A macro that may evaluate its operands in any way, or not at all.
    Macro(MacroKind),
    /// A macro in a closure that catches its `return`.
    Intercepted,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MacroKind {
    Known,
    Diverging,
    /// It may hide a `return`.
    Unknown,
    /// It may also hide a `let`.
    Declaring,
}

pub type Render = Rc<dyn Fn(&[TokenStream]) -> TokenStream>;

#[derive(Clone)]
pub struct Op {
    pub shape: Shape,
    pub operands: Vec<(Access, Expr)>,
    pub render: Render,
}

#[derive(Clone)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
    /// It holds a suspension, or a `defer!` that has yet to be lowered.
    pub suspends: bool,
}

#[derive(Clone)]
pub enum Kind {
    Literal(TokenStream),
    /// A path that is not a local.
    Path(TokenStream),
    Var(LocalId, Ident),
    Op(Op),
    Block(Block),
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    /// A `let` in a condition.
    Let(Pattern, Box<Expr>),
    /// `&&` or `||`.
    Lazy {
        operator: syn::BinOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Match {
        scrutinee: Box<Expr>,
        arms: Vec<Arm>,
    },
    Loop {
        target: TargetId,
        head: Head,
        body: Box<Expr>,
    },
    Jump(Jump, Option<Box<Expr>>),
    Try(Box<Expr>),
    Closure(Closure),
    Suspend(Suspension),
}

/// A closure or an `async` block.
#[derive(Clone)]
pub struct Closure {
    pub by_move: bool,
    /// `None` for an `async` block.
    pub arity: Option<usize>,
    pub own_locals: std::ops::Range<LocalId>,
    pub head: TokenStream,
    pub body: Box<Expr>,
}

impl Closure {
    pub fn each_capture(&self, access: Access, visit: &mut dyn FnMut(LocalId, Access, &Expr)) {
        self.body.each_use(access, &mut |local, access, place| {
            if !self.own_locals.contains(&local) {
                visit(local, access, place);
            }
        });
    }
}

#[derive(Clone)]
pub struct Suspension {
    /// `yield_from!` rather than `yield_!`.
    pub is_call: bool,
    pub operand: Box<Expr>,
    pub label: Option<syn::LitStr>,
    /// The operand as written.
    pub source: TokenStream,
    /// The heads of the `for` loops around it, which give their saved positions a meaning.
    pub loops: TokenStream,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Jump {
    Break(TargetId),
    Continue(TargetId),
    Return,
    /// Leaves a coroutine that is being stopped, after its `defer!`s.
    Stop,
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "there is one for each loop")]
pub enum Head {
    Forever,
    While(Box<Expr>),
    For(Pattern, Box<Expr>),
}

#[derive(Clone)]
pub struct Arm {
    pub attributes: Vec<Attribute>,
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Default)]
pub struct Block {
    pub target: Option<TargetId>,
    pub unsafety: Option<syn::Token![unsafe]>,
    /// It exists only to end the scope of hidden locals that have been moved, and needs no braces.
    pub transparent: bool,
    pub statements: Vec<Stmt>,
    pub tail: Option<Box<Expr>>,
}

#[derive(Clone)]
pub enum Stmt {
    Let(Box<Let>),
    /// With its semicolon, unless it is block-like and has none.
    Expr(Expr, Option<Span>),
    /// In a suspending block, each piece repeats it: it is a `use` or a `macro_rules!`.
    Item(TokenStream),
    Defer(Expr),
}

#[derive(Clone)]
pub struct Let {
    pub attributes: Vec<Attribute>,
    pub span: Span,
    pub pattern: Pattern,
    pub ty: Option<Type>,
    pub init: Option<Expr>,
    pub otherwise: Option<Expr>,
}

macro_rules! children {
    ($name:ident, $iter:ident $(, $mut:tt)?) => {
        impl Stmt {
            pub fn $name(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                match self {
                    Self::Let(this) => this.init.$iter().chain(&$($mut)? this.otherwise).collect(),
                    Self::Expr(expr, _) | Self::Defer(expr) => vec![expr],
                    Self::Item(_) => Vec::new(),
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

impl Stmt {
    pub fn suspends(&self) -> bool {
        matches!(self, Self::Defer(_)) || self.children().iter().any(|child| child.suspends)
    }

    pub fn of(expr: Expr) -> Self {
        let semicolon = (!expr.is_block_like()).then(Span::call_site);
        Self::Expr(expr, semicolon)
    }
}

impl Expr {
    pub fn new(kind: Kind, span: Span) -> Self {
        let suspends = match &kind {
            Kind::Suspend(_) => true,
            Kind::Block(block) if block.statements.iter().any(Stmt::suspends) => true,
            kind => kind.children().iter().any(|child| child.suspends),
        };
        Self { kind, span, suspends }
    }

    pub fn generated(kind: Kind) -> Self {
        Self::new(kind, Span::call_site())
    }

    pub fn op(
        shape: Shape,
        span: Span,
        operands: Vec<(Access, Expr)>,
        render: impl Fn(&[TokenStream]) -> TokenStream + 'static,
    ) -> Self {
        Self::new(Kind::Op(Op { shape, operands, render: Rc::new(render) }), span)
    }

    /// Generated code that names no local.
    pub fn verbatim(tokens: TokenStream) -> Self {
        Self::op(Shape::Other, Span::call_site(), Vec::new(), move |_| tokens.clone())
    }

    pub fn block(target: Option<TargetId>, statements: Vec<Stmt>) -> Self {
        Self::generated(Kind::Block(Block { target, statements, ..Block::default() }))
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

    /// What this projects from: the `a` of `a.b`, `a[b]`, `*a` and `(a)`.
    pub fn base(&self) -> Option<&Self> {
        let (access, base) = self.as_op()?.operands.first()?;
        (*access == Access::Base).then_some(base)
    }

    /// The end of the chain of bases.
    pub fn root(&self) -> &Self {
        self.base().map_or(self, Self::root)
    }

    pub fn local(&self) -> Option<LocalId> {
        if let Kind::Var(local, _) = self.unparenthesised().kind { Some(local) } else { None }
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
            Kind::Op(op) => op.operands.iter().for_each(|(a, e)| e.each_use(inherit(*a), visit)),
            Kind::Closure(closure) => closure.each_capture(inherit(Access::Value), visit),
            Kind::Let(_, scrutinee) => scrutinee.each_use(inherit(Access::Receiver), visit),
            kind => {
                // A pattern may move from its scrutinee or not, as a method may from its receiver.
                let is_matched = |child: &Self| match kind {
                    Kind::Match { scrutinee, .. } => id(child) == id(&**scrutinee),
                    Kind::Block(block) => block.statements.iter().any(|statement| {
                        matches!(statement, Stmt::Let(this) if this.pattern.single().is_none()
                            && this.init.as_ref().is_some_and(|init| id(init) == id(child)))
                    }),
                    _ => false,
                };
                for child in kind.children() {
                    let matched = child.is_place() && is_matched(child);
                    child.each_use(
                        inherit(if matched { Access::Receiver } else { Access::Value }),
                        visit,
                    );
                }
            }
        }
    }
}

impl Program {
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
