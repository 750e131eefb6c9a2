//! Bindings that borrow other locals. A machine moves, so these cannot be saved; each gets a
//! [`View`](crate::ir::View), the recipe that makes it again after a resume.

use quote::quote;
use syn::{Pat, Type};

use super::obligations::{Spelling, check_constructor, check_path, spelling};
use super::{Lowering, Out, wrapped};
use crate::ir::pattern::{self, Pattern};
use crate::ir::{Access, Expr, Kind, Let, LocalId, Op, Points, Role, Shape, Stmt};
use crate::syntax::known::{ACCESSORS, UNWRAPS, lists};
use crate::syntax::types;

fn accessed(expr: &Expr) -> Option<&Expr> {
    match expr.as_op()? {
        Op { shape: Shape::Method { name, is_lookup, .. }, operands, .. } => {
            let (receiver, arguments) = (&operands[0].1, &operands[1..]);
            let unwraps = lists(UNWRAPS, name)
                && arguments.iter().all(|(_, message)| matches!(message.kind, Kind::Literal(_)))
                && accessed(receiver).is_some();
            let is_accessor = arguments.is_empty() && lists(ACCESSORS, name);
            (*is_lookup || unwraps || is_accessor).then_some(receiver)
        }
        _ => None,
    }
}

fn is_lookup(step: &Expr) -> bool {
    matches!(step.shape(), Some(Shape::Method { is_lookup: true, .. }))
}

/// The expression that `expr` borrows or projects from, if doing so again is harmless.
pub fn inner(expr: &Expr) -> Option<&Expr> {
    let referent =
        || expr.as_op().filter(|op| op.shape == Shape::Reference).map(|op| &op.operands[0].1);
    expr.base().or_else(referent).or_else(|| accessed(expr))
}

pub fn steps(expr: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::successors(Some(expr), |expr| inner(expr))
}

pub fn origin(expr: &Expr) -> &Expr {
    steps(expr).last().unwrap_or(expr)
}

/// In `let _lock = &Lock;` the path makes a temporary, as a call would.
fn make_units_values(init: &mut Expr) {
    if let Kind::Op(Op { shape: Shape::Reference, operands, .. }) = &mut init.kind
        && let [(_, unit)] = &mut operands[..]
        && spelling(unit) == Spelling::Unit
    {
        *unit = wrapped(Access::Value, unit.take(), Clone::clone);
    }
}

/// An expression of constants is promoted to a static only if none of them has a destructor.
fn check_promoted(constants: &mut Expr) {
    check_path(Access::Value, constants);
    constants.kind.children_mut().into_iter().for_each(check_promoted);
}

impl Lowering<'_> {
    /// Emits a `let` whose variables may be in scope at a suspension.
    pub(super) fn declare(&mut self, out: &mut Out, mut this: Let) {
        if let Some(init) = &mut this.init {
            let is_guard =
                this.pattern.locals().all(|local| self.program.locals[local].mentions == 0);
            if is_guard || self.reference_kind(init) == Some(true) {
                make_units_values(init);
            }
            self.find_by_position(out, init, &[&this.pattern]);
            let again =
                this.ty.is_none().then(|| self.parts_of(out, init, &[&this.pattern])).flatten();
            self.extend_temporaries(out, init, true);
            if let (Some(local), Kind::Closure(closure)) = (this.pattern.single(), &mut init.kind) {
                self.program.locals[local].is_spent_by_call = !closure.by_move;
                self.let_closure_own(closure);
                self.let_closure_borrow(out, local, closure);
            }
            if this.pattern.has_ref() {
                self.materialise(out, init);
            }
            self.pin_for(out, init, [&this.pattern]);
            self.describe(out, &this.pattern, this.ty.as_ref(), init);
            again.iter().for_each(|again| self.describe_parts(out, &this.pattern, again));
        }
        out.push(Stmt::Let(Box::new(this)));
    }

    /// In `let x = &make();` and `let x = Thing { a: &make() };`, the temporary lives as long as `x`.
    fn extend_temporaries(&mut self, out: &mut Out, expr: &mut Expr, is_first: bool) {
        let is_promoted = |e: &Expr| {
            !e.any(&|e| {
                !matches!(e.kind, Kind::Literal(_) | Kind::Path(_))
                    && !matches!(
                        e.shape(),
                        Some(
                            Shape::List
                                | Shape::Operator
                                | Shape::Reference
                                | Shape::Paren
                                | Shape::Range
                                | Shape::Cast { .. }
                        )
                    )
            })
        };
        match &mut expr.kind {
            Kind::Op(Op { shape: Shape::Reference, operands, .. }) => {
                let (access, mut place) = (operands[0].0, &mut operands[0].1);
                if place.is_place() {
                    return check_path(access, place);
                }
                if access == Access::Borrow && is_promoted(place) {
                    return check_promoted(place);
                }
                place = place.root_mut();
                self.extend_temporaries(out, place, is_first);
                let local = self.new_local("temporary", Role::Temporary, place.span);
                if is_first {
                    self.declare(out, Let::new(self.name(local), None, Some(place.take())));
                    *place = self.var(local);
                    return;
                }
                out.push(Stmt::Let(Box::new(Let::new(self.name(local), None, None))));
                let operands = vec![
                    (Access::Value, self.assignment(local, place.take())),
                    (Access::BorrowMut, self.var(local)),
                ];
                *place = Expr::op(Shape::Other, expr.span, operands, |parts| {
                    let (assignment, local) = (&parts[0], &parts[1]);
                    quote!((*{ #assignment; &mut #local }))
                });
            }
            Kind::Op(Op {
                shape:
                    Shape::List
                    | Shape::Struct
                    | Shape::Paren
                    | Shape::Cast { .. }
                    | Shape::Call { constructor: true, .. },
                operands,
                ..
            }) => {
                let (is_first, declared) = (is_first && operands.len() == 1, out.len());
                operands
                    .iter_mut()
                    .for_each(|(_, operand)| self.extend_temporaries(out, operand, is_first));
                if out.len() > declared {
                    check_constructor(expr);
                }
            }
            Kind::Block(block) => {
                block.tail.iter_mut().for_each(|tail| self.extend_temporaries(out, tail, false))
            }
            Kind::If { then, otherwise, .. } => {
                [then]
                    .into_iter()
                    .chain(otherwise)
                    .for_each(|branch| self.extend_temporaries(out, branch, false));
            }
            Kind::Match { arms, .. } => {
                arms.iter_mut().for_each(|arm| self.extend_temporaries(out, &mut arm.body, false))
            }
            _ => {}
        }
    }

    /// Pins `source` if one of `patterns` will have to match it again.
    pub(super) fn pin_for<'p>(
        &mut self,
        out: &mut Out,
        source: &mut Expr,
        patterns: impl IntoIterator<Item = &'p Pattern>,
    ) {
        let is_own = origin(source).local().is_some_and(|root| self.can_borrow_again(root));
        let is_reference = self.reference_kind(source).is_some();
        if is_own
            && patterns
                .into_iter()
                .any(|pattern| is_reference && !pattern.bindings.is_empty() || pattern.has_ref())
        {
            self.pin(out, source);
        }
    }

    /// Whether borrows of `root` are taken again after a resume, rather than stored or refused.
    pub(super) fn can_borrow_again(&self, root: LocalId) -> bool {
        let root = &self.program.locals[root];
        match root.points {
            Points::Outside => root.loan.is_some() || root.recipe.is_some(),
            points => points != Points::IntoContext,
        }
    }

    /// Evaluates the indices in `place` now, so that it names the same place from here on.
    pub(super) fn pin(&mut self, out: &mut Out, place: &mut Expr) {
        // Format 1 has no keys, and the number in the name of each operand is saved.
        let name = if steps(place).any(is_lookup) { "key" } else { "operand" };
        if inner(place).is_some()
            && let Kind::Op(step) = &mut place.kind
        {
            self.pin(out, &mut step.operands[0].1);
            for (_, index) in &mut step.operands[1..] {
                match &mut index.kind {
                    Kind::Op(range) if range.shape == Shape::Range => {
                        range
                            .operands
                            .iter_mut()
                            .for_each(|(access, bound)| self.hold_as(out, name, *access, bound));
                    }
                    _ => self.hold_as(out, name, Access::Value, index),
                }
            }
        }
    }

    /// `Some(unique)` if `expr` is certainly a reference, or an `Option` of one.
    pub(super) fn reference_kind(&self, expr: &Expr) -> Option<bool> {
        let expr = expr.unparenthesised();
        match (&expr.kind, expr.shape()) {
            (Kind::Op(op), Some(Shape::Reference)) => Some(op.operands[0].0 == Access::BorrowMut),
            (_, Some(Shape::Method { name, .. })) if origin(expr).local().is_some() => {
                match accessed(expr)? {
                    wrapper if lists(UNWRAPS, name) => self.reference_kind(wrapper),
                    _ => Some(name.to_string().contains("_mut")),
                }
            }
            (Kind::Var(local, _), _) => match self.program.locals[*local].points {
                Points::Reference { unique } => Some(unique),
                Points::Outside => Some(false),
                _ => None,
            },
            _ => None,
        }
    }

    /// Records what the syntax tells of the variables that `pattern` binds from `source`.
    pub(super) fn describe(
        &mut self,
        out: &mut Out,
        pattern: &Pattern,
        ty: Option<&Type>,
        source: &Expr,
    ) {
        // rustc takes a name for a constant only if there is one. We go by its case, so check.
        for name in &pattern.constants {
            out.push(Stmt::of(Expr::verbatim(
                quote!({ #[allow(unused_imports)] use #name as _; }),
            )));
        }
        let (source, is_plain) = (
            source.unparenthesised(),
            self.program.is_plain(source) && ty.is_none_or(types::is_plain),
        );
        for local in pattern.locals() {
            self.program.locals[local].plain |= is_plain;
        }
        if ty.is_none() {
            self.describe_elements(out, pattern, source);
        }
        if let Some(local) = pattern.single() {
            self.describe_variable(local, ty, source);
            if let Kind::Closure(_) = source.kind {
                return self.describe_closure(local, pattern, ty, source);
            }
        }

        let kind = self.reference_kind(source);
        let Kind::Var(root, _) = origin(source).kind else { return };
        if kind.is_none() && source.local().is_some() && ty.is_none() {
            self.describe_parts_of_item(out, pattern, root);
        }
        let is_slot_itself = source.shape() == Some(&Shape::Reference)
            && source.kind.children()[0].local().is_some();
        let borrows = borrowing_bindings(pattern, &pattern.pat, kind);
        if steps(source).any(|step| accessed(step).is_some()) || self.is_guessed(root) {
            borrows.iter().for_each(|&(local, _)| self.program.locals[local].is_guessed = true);
        }
        match self.program.locals[root].points {
            points @ (Points::IntoContext | Points::Outside)
                if !is_slot_itself || points == Points::IntoContext =>
            {
                for &(local, _) in &borrows {
                    let local = &mut self.program.locals[local];
                    (local.plain, local.points) =
                        (true, if local.mutable { Points::Unknown } else { points });
                }
                if self.can_borrow_again(root) && pattern.is_unambiguous() {
                    let view = self.view(&pattern.pat, ty, source, self.checks(source, ty));
                    self.add_recipe(out, &borrows, &view, true);
                }
            }
            // `let b = a;` moves a reference that is saved as it is.
            _ if source.local().is_some()
                && pattern.single().is_some()
                && self.program.locals[root].view.is_none() => {}
            _ if pattern.is_unambiguous() => {
                let keeps_slots = steps(source).any(is_lookup)
                    || source.local().is_some() && self.program.locals[root].keeps_slot;
                if keeps_slots && self.function.uses_serde() {
                    self.keep_slots(&borrows);
                }
                self.add_view(&borrows, &pattern.pat, ty, source, self.checks(source, ty));
            }
            _ => {}
        }
    }

    /// The borrows in `let (a, b) = (&x, y);`.
    fn describe_elements(&mut self, out: &mut Out, pattern: &Pattern, source: &Expr) {
        let (Pat::Tuple(tuple), Some(Shape::List)) = (&pattern.pat, source.shape()) else { return };
        let elements = source.kind.children();
        for (pat, element) in
            tuple.elems.iter().zip(&elements).filter(|_| tuple.elems.len() == elements.len())
        {
            // It is made again where its neighbours are in scope, and after they have been evaluated.
            let is_stable = inner(element).is_some_and(|place| {
                steps(place)
                    .flat_map(|step| step.kind.children().into_iter().skip(1))
                    .all(|index| matches!(index.kind, Kind::Literal(_)))
            });
            if let Pat::Ident(name) = pat
                && let Some(local) = pattern.local(&name.ident)
                && element.shape() == Some(&Shape::Reference)
                && is_stable
                && element.locals().iter().all(|&need| !self.program.locals[need].shadowed)
            {
                let bindings = vec![(name.ident.clone(), local)];
                let own = Pattern { bindings, ..Pattern::without_bindings(pat.clone()) };
                self.describe(out, &own, None, element);
            }
        }
    }

    fn is_guessed(&self, local: LocalId) -> bool {
        self.program.locals[local].is_guessed
    }

    fn describe_variable(&mut self, local: LocalId, ty: Option<&Type>, source: &Expr) {
        let is_raw = |expr: &Expr| match expr.as_op() {
            Some(Op { shape: Shape::RawReference, operands, .. }) => operands[0]
                .1
                .root()
                .local()
                .is_some_and(|root| self.program.locals[root].points == Points::Unknown),
            _ => false,
        };
        let points_at_local = is_raw(source)
            || matches!(source.shape(), Some(Shape::Cast { .. })) && source.any(&is_raw);
        let looks_large =
            matches!(
                source.shape(),
                Some(Shape::List | Shape::Struct | Shape::Call { small: false, .. })
            ) || source.local().is_some_and(|moved| self.program.locals[moved].maybe_large);
        let borrows_local = |part: &&Expr| {
            let root = origin(part).local().map(|root| &self.program.locals[root]);
            self.reference_kind(part) == Some(true)
                && root.is_some_and(|root| root.points == Points::Unknown && root.mutable)
        };
        let holds_borrow = source.shape() == Some(&Shape::Struct)
            && source.kind.children().iter().any(borrows_local);
        let local = &mut self.program.locals[local];
        local.holds_borrow = holds_borrow;
        local.maybe_large |= ty.is_none() && looks_large;
        if points_at_local {
            local.points = Points::AtLocal;
        }
    }
}

/// The variables of `pat`, a part of `pattern`, that borrow from the value matched, and whether
/// each does so uniquely. `reference` says the same of that value, if it is a reference.
pub fn borrowing_bindings(
    pattern: &Pattern,
    pat: &Pat,
    reference: Option<bool>,
) -> Vec<(LocalId, bool)> {
    let (mut borrows, mut copies) = (Vec::new(), Vec::new());
    pattern::walk(&mut pat.clone(), &mut |part| match part {
        Pat::Reference(_) => pattern::walk(part, &mut |part| {
            if let Pat::Ident(name) = part {
                copies.push(name.ident.clone());
            }
        }),
        Pat::Ident(name) => {
            let by_default = reference.filter(|_| !copies.contains(&name.ident));
            let unique = name.by_ref.map(|_| name.mutability.is_some()).or(by_default);
            borrows.extend(pattern.local(&name.ident).zip(unique));
        }
        _ => {}
    });
    borrows
}
