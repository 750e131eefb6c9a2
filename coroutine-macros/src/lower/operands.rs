//! Suspensions inside expressions: what is evaluated before one waits for it in a hidden local.
//!
//! ```text
//! f(a(), b().c(), yield_from!(d), e)
//!     ⇒  let operand = a(); let mut temporary = b(); let operand2 = temporary.c();
//!        yield_from!(d); f(operand, operand2, returned.unwrap(), e)
//! ```

use quote::{quote, quote_spanned};

use super::obligations::check_path;
use super::{Destination, Lowering, Out, literal, wrapped};
use crate::ir::{
    Access, Block, Expr, Kind, Let, LocalId, Op, Points, Requirement, Role, Shape, Stmt,
};

pub fn reference(unique: bool, place: Expr) -> Expr {
    let (access, mutability) =
        if unique { (Access::BorrowMut, quote!(mut)) } else { (Access::Borrow, quote!()) };
    let span = place.span;
    Expr::op(
        Shape::Reference,
        span,
        vec![(access, place)],
        move |place| quote_spanned!(span=> &#mutability #(#place)*),
    )
}

pub fn dereference(pointer: Expr) -> Expr {
    Expr::op(
        Shape::Deref,
        pointer.span,
        vec![(Access::Base, pointer)],
        |pointer| quote!((* #(#pointer)*)),
    )
}

impl Lowering<'_> {
    /// Runs the suspensions of `expr`, and gives what is left to evaluate. That must be evaluated,
    /// or held, before anything else is.
    pub(super) fn remainder(&mut self, out: &mut Out, expr: Expr) -> Expr {
        self.remainder_at(out, expr, false)
    }

    /// `is_root` if temporaries last just as long as `expr`, as in a tail, an arm or a condition.
    /// Its own operands then drop among them, in reverse order, rather than before them all.
    pub(super) fn remainder_at(&mut self, out: &mut Out, expr: Expr, is_root: bool) -> Expr {
        if !expr.suspends {
            return expr;
        }
        let span = expr.span;
        let kind = match expr.kind {
            Kind::Op(op) => return self.operation(out, op, span, is_root),
            Kind::Suspend(suspension) => {
                let (is_call, returned) = (
                    suspension.is_call,
                    crate::syntax::tokens::returned_name(&self.function.names, span),
                );
                self.suspend(out, suspension, span);
                return if is_call {
                    Expr { span, ..Expr::verbatim(quote_spanned!(span=> #returned.unwrap())) }
                } else {
                    literal(quote!(()))
                };
            }
            Kind::Try(operand) => Kind::Try(Box::new(self.remainder(out, *operand))),
            Kind::Jump(jump, value) => {
                Kind::Jump(jump, value.map(|value| Box::new(self.remainder(out, *value))))
            }
            Kind::Let(..) => {
                self.error(
                    span,
                    "a `let` that suspends has to be the condition of an `if` or a `while`",
                );
                return literal(quote!(true));
            }
            kind => {
                let (local, expr) = (self.reserve(out, None, span), Expr { kind, ..expr });
                match expr.kind {
                    // The temporaries of a scrutinee last as long as the statement.
                    Kind::Match { .. } => self.choice(out, expr, Destination::Local(local)),
                    _ if self.is_old_edition => {
                        self.lingering(out, expr, Destination::Local(local))
                    }
                    _ => self.lower(out, expr, Destination::Local(local)),
                }
                return self.value_of(local);
            }
        };
        Expr::new(kind, span)
    }

    /// The value of a hidden local, as opposed to its place.
    fn value_of(&self, local: LocalId) -> Expr {
        wrapped(Access::Value, self.var(local), |value| quote!(co_rt::identity(#value)))
    }

    fn operation(
        &mut self,
        out: &mut Out,
        mut op: Op,
        span: proc_macro2::Span,
        is_root: bool,
    ) -> Expr {
        let last = op.operands.iter().rposition(|(_, operand)| operand.suspends).unwrap_or(0);
        if op.shape == Shape::CompoundAssign {
            return self.compound_assignment(out, op, span);
        }
        if op.shape == Shape::Assign
            && last == 1
            && matches!(
                op.operands[1].1.shape(),
                Some(Shape::List | Shape::Struct | Shape::Call { .. })
            )
        {
            self.error(span, "cannot suspend on the left of a destructuring assignment: suspend in a `let` before it");
        }
        let (mut guard, mut kept) = (None, None);
        let mentioned: Vec<_> = op.operands[1..].iter().flat_map(|(_, e)| e.locals()).collect();
        for (access, operand) in &mut op.operands[..last] {
            *operand = self.remainder(out, operand.take());
            match access {
                Access::Receiver | Access::Base if operand.is_place() => {
                    if !matches!(op.shape, Shape::Call { .. }) {
                        check_path(*access, operand);
                    }
                    (guard, kept) = self.postpone(out, *access, operand, &mentioned);
                }
                Access::Value
                    if is_root
                        && !self.program.is_plain(operand)
                        && !self.is_timeless(*access, operand) =>
                {
                    self.expose(out, operand);
                    let local = self.temporary(out, operand.take());
                    *operand = self.var(local);
                }
                _ => self.hold(out, *access, operand),
            }
        }
        let operand = &mut op.operands[last].1;
        let is_replaced = operand.is_block_like();
        *operand = self.remainder_at(out, operand.take(), is_root && op.shape == Shape::Paren);
        out.extend(guard.map(|guard| {
            Stmt::of(wrapped(Access::Borrow, guard, |guard| quote!(co_rt::touch(&#guard))))
        }));
        if op.shape == Shape::Paren
            && matches!(operand.shape(), Some(Shape::Other))
            && (is_replaced || operand.kind.children().is_empty())
        {
            return operand.take();
        }
        let call = Expr::new(Kind::Op(op), span);
        let Some(kept) = kept else { return call };
        Expr::op(Shape::Other, span, vec![(Access::Value, call), (Access::Borrow, kept)], |parts| {
            let (call, kept) = (&parts[0], &parts[1]);
            quote!((#call, co_rt::touch(&#kept)).0)
        })
    }

    /// Lets a receiver be evaluated after its arguments instead of before, where nothing can tell.
    /// Gives a borrow that keeps the arguments from changing it, and a place that the call must
    /// not have moved.
    fn postpone(
        &mut self,
        out: &mut Out,
        access: Access,
        place: &mut Expr,
        in_arguments: &[LocalId],
    ) -> (Option<Expr>, Option<Expr>) {
        let Kind::Var(root, _) = place.root().kind else { return (None, None) };
        self.pin(out, place);
        let (local, is_whole) = (&self.program.locals[root], place.local().is_some());
        let (mutable, may_move) = (local.mutable, access == Access::Receiver && !local.plain);
        if local.points == Points::IntoContext {
            if access == Access::Receiver && !is_whole {
                out.push(Stmt::Require(Requirement::NotReadEarly, place.clone()));
            }
            return (None, None);
        }
        out.push(Stmt::Require(Requirement::NotDereferencedEarly, place.clone()));
        let needs_guard = (!is_whole || mutable && access == Access::Receiver)
            && in_arguments.iter().any(|&other| self.needs(&self.var(other)).contains(&root));
        let guard = needs_guard
            .then(|| self.store(out, "receiver", Role::Hidden, reference(false, place.clone())));
        if may_move && mutable && is_whole {
            *place = dereference(reference(true, place.take()));
        }
        (guard.map(|guard| self.var(guard)), (may_move && !mutable).then(|| place.clone()))
    }

    /// With primitive operands the right side runs first, and otherwise the left.
    fn compound_assignment(&mut self, out: &mut Out, mut op: Op, span: proc_macro2::Span) -> Expr {
        let [(_, place), (_, value)] = &mut op.operands[..] else {
            unreachable!("it has two operands")
        };
        let is_stable = |e: &Expr| {
            matches!(e.kind, Kind::Literal(_) | Kind::Path(_))
                || e.local().is_some_and(|l| !self.program.locals[l].mutable)
        };
        let steps = std::iter::successors(Some(&*place), |place| place.base());
        let order_matters = !place.is_place()
            || steps
                .filter_map(Expr::as_op)
                .any(|step| !step.operands[1..].iter().all(|(_, index)| is_stable(index)));
        *value = self.remainder(out, value.take());
        if place.suspends {
            self.hold(out, Access::Value, value);
            *place = self.remainder(out, place.take());
        }
        if order_matters {
            out.push(Stmt::Require(Requirement::PrimitiveAssignment, place.clone()));
        }
        Expr::new(Kind::Op(op), span)
    }

    /// Evaluates `operand` now, and replaces it by something that can be read after a suspension.
    pub(super) fn hold(&mut self, out: &mut Out, access: Access, operand: &mut Expr) {
        self.hold_as(out, "operand", access, operand);
    }

    /// The same, in a local of this name.
    pub(super) fn hold_as(
        &mut self,
        out: &mut Out,
        name: &str,
        access: Access,
        operand: &mut Expr,
    ) {
        if self.is_timeless(access, operand) {
            return check_path(access, operand);
        }
        if access == Access::Value {
            self.expose(out, operand);
            let local = self.store(out, name, Role::Hidden, operand.take());
            *operand = self.var(local);
        } else if operand.is_place() {
            let borrow = reference(access == Access::BorrowMut, operand.take());
            let local = self.store(out, name, Role::Hidden, borrow);
            *operand = dereference(self.var(local));
        } else {
            self.materialise(out, operand);
        }
    }

    /// Whether evaluating `operand` later makes no difference.
    fn is_timeless(&self, access: Access, operand: &Expr) -> bool {
        match &operand.unparenthesised().kind {
            Kind::Literal(_) | Kind::Path(_) => true,
            Kind::Op(op) if op.shape == Shape::Reference => {
                matches!(op.operands[..], [(Access::Borrow, Expr { kind: Kind::Literal(_), .. })])
            }
            // In place it is also sure to get its parameter types from the callee.
            Kind::Closure(closure) => !closure.by_move,
            Kind::Var(local, _) => {
                let local = &self.program.locals[*local];
                local.role == Role::Lent
                    && local.ty.as_ref().is_some_and(|ty| matches!(ty, syn::Type::Reference(_)))
                    || matches!(access, Access::Opaque | Access::None)
                    || !local.mutable && (local.plain || local.role == Role::Hidden)
            }
            _ => false,
        }
    }

    /// Gives the temporary at the root of `place` a name.
    pub(super) fn materialise(&mut self, out: &mut Out, place: &mut Expr) {
        if place.base().is_some()
            && let Kind::Op(step) = &mut place.kind
        {
            self.materialise(out, &mut step.operands[0].1);
            for (access, index) in &mut step.operands[1..] {
                self.hold(out, *access, index);
            }
            if step.shape == Shape::Paren {
                *place = step.operands[0].1.take();
            }
        } else if !place.is_place() {
            self.expose(out, place);
            let local = self.temporary(out, place.take());
            *place = self.var(local);
        }
    }

    fn temporary(&mut self, out: &mut Out, value: Expr) -> LocalId {
        let local = if self.first_waiting(out).is_none() || self.program.is_plain(&value) {
            self.store(out, "temporary", Role::Temporary, value)
        } else {
            let local = self.new_local("temporary", Role::Temporary, value.span);
            self.declare_temporary(out, local);
            out.push(Stmt::of(self.assignment(local, value)));
            local
        };
        out.extend(self.ends_early.then(|| Stmt::Require(Requirement::EndsEarly, self.var(local))));
        local
    }

    /// A temporary outlives the operands that are waiting, so it is declared before them.
    pub(super) fn declare_temporary(&self, out: &mut Out, local: LocalId) {
        let declaration = Stmt::Let(Box::new(Let::new(self.name(local), None, None)));
        out.insert(self.first_waiting(out).unwrap_or(out.len()), declaration);
    }

    fn first_waiting(&self, out: &Out) -> Option<usize> {
        let declared = |statement: &Stmt| match statement {
            Stmt::Let(this) => {
                this.pattern.locals().next().map(|local| &self.program.locals[local])
            }
            _ => None,
        };
        let start = out
            .iter()
            .rposition(|statement| {
                declared(statement).is_some_and(|local| local.role != Role::Hidden && !local.plain)
            })
            .map_or(0, |last| last + 1);
        let waiting = out[start..]
            .iter()
            .position(|statement| declared(statement).is_some_and(|local| !local.plain));
        waiting.map(|waiting| start + waiting)
    }

    fn is_temporary(&self, access: Access, operand: &Expr) -> bool {
        let is_constant = matches!(operand.root().kind, Kind::Literal(_));
        !matches!(access, Access::Value | Access::Opaque | Access::None)
            && !operand.is_place()
            && !is_constant
    }

    /// Whether evaluating `expr` leaves temporaries that last until the end of the statement.
    pub(super) fn has_temporaries(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Op(Op { shape: Shape::Macro(_), .. }) => false,
            Kind::Op(Op { shape: Shape::Paren, operands, .. }) => {
                self.has_temporaries(&operands[0].1)
            }
            Kind::Op(op) => op
                .operands
                .iter()
                .any(|(access, operand)| self.leaves_temporary(op, *access, operand)),
            Kind::Try(operand) => self.has_temporaries(operand),
            Kind::Match { scrutinee, arms } => {
                self.has_temporaries(scrutinee)
                    || self.outlasts_match(scrutinee, arms.iter().map(|arm| &arm.pattern))
            }
            Kind::Let(pattern, scrutinee) => {
                self.has_temporaries(scrutinee)
                    || self.outlasts_match(scrutinee, [pattern].into_iter())
            }
            Kind::If { condition, .. } => {
                self.is_old_edition && condition.has_let() && self.has_temporaries(condition)
            }
            Kind::Block(Block { tail: Some(tail), is_written: true, .. }) => {
                self.is_old_edition && self.has_temporaries(tail)
            }
            _ => false,
        }
    }

    fn leaves_temporary(&self, op: &Op, access: Access, operand: &Expr) -> bool {
        // A plain one needs a name only if the result may point to it.
        let is_harmless = self.program.is_plain(operand.root()) && op.shape != Shape::Reference;
        self.is_temporary(access, operand) && !is_harmless || self.has_temporaries(operand)
    }

    /// Turns the temporaries of `expr` into locals, so that they can outlast a suspension.
    pub(super) fn expose(&mut self, out: &mut Out, expr: &mut Expr) {
        self.check_hidden_temporaries(expr);
        if !self.has_temporaries(expr) {
            return;
        }
        match &mut expr.kind {
            Kind::Try(operand) => self.expose(out, operand),
            Kind::Match { scrutinee, .. } | Kind::Let(_, scrutinee) => {
                self.materialise(out, scrutinee)
            }
            Kind::If { condition, .. } if !self.function.uses_serde() || self.ends_early => {
                self.expose(out, condition)
            }
            Kind::If { .. } | Kind::Block(_) => {
                let local = self.reserve(out, None, expr.span);
                self.lingering(out, expr.take(), Destination::Local(local));
                *expr = self.value_of(local);
            }
            Kind::Op(Op { shape: Shape::Paren, operands, .. }) => {
                self.expose(out, &mut operands[0].1)
            }
            Kind::Op(op) => {
                let last = op
                    .operands
                    .iter()
                    .rposition(|(access, operand)| self.leaves_temporary(op, *access, operand));
                for (index, (access, operand)) in
                    op.operands.iter_mut().enumerate().take(last.map_or(0, |last| last + 1))
                {
                    let is_last = Some(index) == last;
                    match access {
                        _ if self.is_temporary(*access, operand) => self.materialise(out, operand),
                        Access::Value if !is_last => self.hold(out, *access, operand),
                        Access::Value => self.expose(out, operand),
                        _ => self.pin(out, operand),
                    }
                }
            }
            _ => {}
        }
    }
}
