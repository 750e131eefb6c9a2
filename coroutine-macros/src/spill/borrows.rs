//! Bindings that borrow other locals. A machine moves, so these cannot be saved; each gets a
//! [`View`], the recipe that makes it again after a resume.

use std::rc::Rc;

use quote::quote;
use syn::{Pat, Type};

use super::obligations::{Spelling, check_path, require, spelling};
use super::{Out, Spiller, wrapped};
use crate::pattern::{self, Pattern};
use crate::tree::{Access, Check, Expr, Kind, Let, LocalId, Op, Points, Role, Shape, Stmt, View};
use crate::types;

/// Methods that only borrow a part of a standard type.
const ACCESSORS: &str =
    "as_bytes as_mut as_mut_slice as_ref as_slice as_str trim trim_end trim_start";

fn accessed(expr: &Expr) -> Option<&Expr> {
    match expr.as_op()? {
        Op { shape: Shape::Method { name, .. }, operands, .. }
            if operands.len() == 1 && types::lists(ACCESSORS, name) =>
        {
            Some(&operands[0].1)
        }
        _ => None,
    }
}

/// The expression that `expr` borrows or projects from, if doing so again is harmless.
fn inner(expr: &Expr) -> Option<&Expr> {
    let referent =
        || expr.as_op().filter(|op| op.shape == Shape::Reference).map(|op| &op.operands[0].1);
    expr.base().or_else(referent).or_else(|| accessed(expr))
}

fn steps(expr: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::successors(Some(expr), |expr| inner(expr))
}

fn origin(expr: &Expr) -> &Expr {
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

impl Spiller<'_> {
    /// Emits a `let` whose variables may be in scope at a suspension.
    pub(super) fn declare(&mut self, out: &mut Out, mut this: Let) {
        if let Some(init) = &mut this.init {
            let is_guard = this.pattern.locals().all(|local| !self.program.locals[local].mentioned);
            if is_guard || self.reference_kind(init) == Some(true) {
                make_units_values(init);
            }
            self.extend_temporaries(out, init, true);
            if this.pattern.has_ref() {
                self.materialise(out, init);
            }
            self.pin_for(out, init, [&this.pattern]);
            self.describe(out, &this.pattern, this.ty.as_ref(), init);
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
                while place.base().is_some() {
                    place = place.kind.children_mut().swap_remove(0);
                }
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
                let is_first = is_first && operands.len() == 1;
                operands
                    .iter_mut()
                    .for_each(|(_, operand)| self.extend_temporaries(out, operand, is_first));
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
        let is_own = origin(source).local().is_some_and(|root| {
            !matches!(self.program.locals[root].points, Points::Outside | Points::IntoContext)
        });
        let is_reference = self.reference_kind(source).is_some();
        if is_own
            && patterns
                .into_iter()
                .any(|pattern| is_reference && !pattern.bindings.is_empty() || pattern.has_ref())
        {
            self.pin(out, source);
        }
    }

    /// Evaluates the indices in `place` now, so that it names the same place from here on.
    pub(super) fn pin(&mut self, out: &mut Out, place: &mut Expr) {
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
                            .for_each(|(access, bound)| self.hold(out, *access, bound));
                    }
                    _ => self.hold(out, Access::Value, index),
                }
            }
        }
    }

    /// `Some(unique)` if `expr` is certainly a reference, or an `Option` of one.
    pub(super) fn reference_kind(&self, expr: &Expr) -> Option<bool> {
        let expr = expr.unparenthesised();
        match (&expr.kind, expr.shape()) {
            (Kind::Op(op), Some(Shape::Reference)) => Some(op.operands[0].0 == Access::BorrowMut),
            (_, Some(Shape::Method { name, .. }))
                if accessed(expr).is_some() && origin(expr).local().is_some() =>
            {
                Some(name.to_string().starts_with("as_mut"))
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
        if let Some(local) = pattern.single() {
            self.describe_variable(local, ty, source);
            if let Kind::Closure(_) = source.kind {
                return self.describe_closure(local, pattern, ty, source);
            }
        }

        let kind = self.reference_kind(source);
        let Kind::Var(root, _) = origin(source).kind else { return };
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
                for (local, _) in borrows {
                    let local = &mut self.program.locals[local];
                    (local.plain, local.points) =
                        (true, if local.mutable { Points::Unknown } else { points });
                }
            }
            // `let b = a;` moves a reference that is saved as it is.
            _ if source.local().is_some()
                && pattern.single().is_some()
                && self.program.locals[root].view.is_none() => {}
            _ if pattern.is_unambiguous() => {
                let mut checks = checks(source);
                // The annotation may coerce through `Deref`.
                let referent = inner(source).filter(|_| ty.is_some()).or(ty.and(Some(source)));
                checks.extend(referent.map(|referent| (Check::Transparent, referent.clone())));
                self.add_view(&borrows, &pattern.pat, ty, source, checks);
            }
            _ => {}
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
        let local = &mut self.program.locals[local];
        local.maybe_large |= ty.is_none() && looks_large;
        if points_at_local {
            local.points = Points::AtLocal;
        }
    }

    fn describe_closure(
        &mut self,
        local: LocalId,
        pattern: &Pattern,
        ty: Option<&Type>,
        source: &Expr,
    ) {
        let Kind::Closure(closure) = &source.kind else { return };
        let mut checks = Vec::new();
        closure.each_capture(Access::Value, &mut |_, access, place| {
            let is_field_path =
                |step: &&Expr| steps(step).all(|step| step.shape() != Some(&Shape::Index));
            let paths =
                steps(place).filter(is_field_path).skip(usize::from(access == Access::Write));
            checks.extend(paths.map(|path| (Check::Unmoved, path.clone())));
        });
        let (mut captures, mut may_own) = (false, closure.by_move);
        closure.each_capture(Access::Value, &mut |captured, access, _| {
            captures = true;
            may_own |=
                matches!(access, Access::Value | Access::Receiver | Access::Base | Access::Opaque)
                    && !self.program.locals[captured].plain;
        });
        if captures && !closure.by_move && closure.arity.is_some() && ty.is_none() {
            let mutable = std::mem::take(&mut self.program.locals[local].mutable);
            self.add_view(&[(local, false)], &pattern.pat, None, source, checks);
            self.program.locals[local].mutable = mutable;
        }
        let local = &mut self.program.locals[local];
        (local.points, local.plain) = (Points::Unknown, !(captures && may_own));
        local.closure = Some(closure.by_move);
    }

    pub(super) fn add_view(
        &mut self,
        borrows: &[(LocalId, bool)],
        pattern: &Pat,
        ty: Option<&Type>,
        source: &Expr,
        checks: Vec<(Check, Expr)>,
    ) {
        let mut needs = Vec::new();
        source.each_use(Access::Value, &mut |local, _, _| {
            needs.push(local);
            needs.extend(self.program.locals[local].view.iter().flat_map(|view| &view.needs));
        });
        needs.sort_unstable();
        needs.dedup();
        let view = Rc::new(View {
            pattern: pattern.clone(),
            ty: ty.cloned(),
            source: source.clone(),
            checks,
            needs,
        });
        for &(local, unique) in borrows {
            let local = &mut self.program.locals[local];
            local.plain = true;
            // One that can be pointed elsewhere is saved as it is.
            if !local.mutable {
                (local.view, local.points) = (Some(view.clone()), Points::Reference { unique });
            }
        }
    }

    /// Has rustc explain, in our words, that a child cannot take `&local` from its parent.
    pub(super) fn check_child(&mut self, out: &mut Out, child: &Expr) {
        let Some(Op { shape: Shape::Call { .. } | Shape::Method { .. }, operands, .. }) =
            child.as_op()
        else {
            return;
        };
        for (_, argument) in &operands[1..] {
            if let Some(Op { shape: Shape::Reference, operands, .. }) = argument.as_op()
                && let Some(local) = operands[0].1.root().local()
                && self.program.locals[local].points == Points::Unknown
                && operands[0].1.local().is_some()
            {
                out.push(require(quote!(outlives_parent), &operands[0].1));
            }
        }
    }
}

pub fn checks(source: &Expr) -> Vec<(Check, Expr)> {
    let check = |step: &Expr| match step.shape()? {
        Shape::Field | Shape::Deref => Some((Check::Transparent, inner(step)?.clone())),
        Shape::Index | Shape::Method { .. } => Some((Check::Standard, inner(step)?.clone())),
        _ => None,
    };
    let indices = steps(source).filter(|step| step.shape() == Some(&Shape::Index));
    let positions = indices.map(|step| (Check::Position, step.kind.children()[1].clone()));
    steps(source).filter_map(check).chain(positions).collect()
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
