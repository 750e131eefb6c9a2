//! Closures that last through a suspension: made again, or given what they capture.

use quote::quote;
use syn::Type;

use super::borrows::steps;
use super::operands::dereference;
use super::{Lowering, Out, literal};
use crate::ir::pattern::Pattern;
use crate::ir::{
    Access, Closure, Expr, Kind, LocalId, MacroKind, Points, Requirement, Role, Shape, Stmt,
};
use crate::syntax::known::{PART_CONSUMERS, lists};

impl Lowering<'_> {
    pub(super) fn describe_closure(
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
            checks.extend(paths.map(|path| (Requirement::Unmoved, path.clone())));
        });
        let (mut captures, mut may_own) = (false, closure.by_move);
        closure.each_capture(Access::Value, &mut |captured, access, _| {
            captures = true;
            may_own |=
                matches!(access, Access::Value | Access::Receiver | Access::Base | Access::Opaque)
                    && !self.program.locals[captured].plain;
        });
        let is_remade = if captures {
            !closure.by_move
        } else {
            self.saves() || self.program.locals[local].is_callback
        };
        if is_remade && closure.arity.is_some() && ty.is_none() {
            let mutable = std::mem::take(&mut self.program.locals[local].mutable);
            self.add_view(&[(local, false)], &pattern.pat, None, source, checks);
            self.program.locals[local].mutable = mutable;
        }
        let local = &mut self.program.locals[local];
        (local.points, local.plain) = (Points::Unknown, !(captures && may_own));
        local.closure = Some(closure.by_move);
    }

    /// A closure may consume a local without saying `move`. If it says so, nothing changes for a
    /// local that is `Copy` either, as long as nothing else uses that from here on.
    pub(super) fn let_closure_own(&self, closure: &mut Closure) {
        let (mut may_consume, mut can_own) = (false, !closure.by_move && closure.arity.is_some());
        closure.each_capture(Access::Value, &mut |local, access, place| {
            let local = &self.program.locals[local];
            let is_given = access == Access::Value && place.local().is_some() && !local.plain;
            may_consume |= is_given;
            can_own &= is_given && local.last_mention <= closure.end
                || local.plain && !local.mutable && local.points == Points::Unknown;
        });
        let only_clones =
            self.function.derives.len() == usize::from(self.function.derives("Clone"));
        if may_consume && can_own && only_clones && !closure.head.to_string().starts_with("for") {
            let head = &closure.head;
            (closure.head, closure.by_move) = (quote!(move #head), true);
        }
    }

    /// A `move` closure cannot be saved. If its captures are copies that cannot change, one that
    /// borrows them does the same, and can be made again.
    pub(super) fn let_closure_borrow(&self, out: &mut Out, local: LocalId, closure: &mut Closure) {
        let is_held = self.saves() && self.program.locals[local].outlasts_suspension;
        if !(is_held && closure.by_move && closure.arity.is_some()) {
            return;
        }
        let mut captured = Vec::new();
        closure.each_capture(Access::Value, &mut |local, _, _| captured.push(local));
        captured.sort_unstable();
        captured.dedup();
        let is_fixed = |&local: &LocalId| {
            let local = &self.program.locals[local];
            !local.mutable && local.role != Role::Lent
        };
        if captured.iter().all(is_fixed) {
            let is_copy = |local| Stmt::Require(Requirement::CapturedCopy, self.var(local));
            out.extend(captured.into_iter().map(is_copy));
            closure.remove_move();
        }
    }

    /// A closure that only reads locals gets copies of those that are `Copy`, so that it borrows none.
    pub(super) fn copy_captures(&mut self, argument: &mut Expr) {
        let Kind::Closure(closure) = &mut argument.kind else { return };
        let mut consumed = Vec::new();
        each_consumed_receiver(&closure.body, &mut consumed);
        let (mut read, mut only_reads) = (Vec::new(), !closure.by_move && closure.arity.is_some());
        let has_unknown_macro = closure.body.any(&|e| {
            matches!(e.shape(), Some(Shape::Macro(MacroKind::Unknown | MacroKind::Declaring)))
        });
        closure.each_capture(Access::Value, &mut |id, access, place| {
            let local = &self.program.locals[id];
            let is_written = matches!(access, Access::Write | Access::BorrowMut)
                || local.mutable && (access == Access::Receiver || has_unknown_macro);
            let is_moved = local.plain
                || access == Access::Value && place.local().is_some()
                || consumed.contains(&id);
            only_reads &= !is_written
                && local.role != Role::Lent
                && local.points != Points::Reference { unique: true }
                && (is_moved || access != Access::Opaque && !is_matched(&closure.body, id));
            read.push((id, is_moved));
        });
        if !only_reads || read.is_empty() || closure.head.to_string().starts_with("for") {
            return;
        }
        let moved: Vec<_> =
            read.iter().filter(|(_, is_moved)| *is_moved).map(|(id, _)| *id).collect();
        let mut copied: Vec<_> =
            read.iter().map(|(id, _)| *id).filter(|id| !moved.contains(id)).collect();
        copied.sort_unstable();
        copied.dedup();
        let names: Vec<_> = copied.iter().map(|_| self.function.names.fresh("captured")).collect();
        for (&local, name) in copied.iter().zip(&names) {
            closure.body.substitute(local, &dereference(literal(quote!(#name))));
        }
        let head = &closure.head;
        (closure.head, closure.by_move) = (quote!(move #head), true);
        let mut operands: Vec<_> =
            copied.iter().map(|&local| (Access::Borrow, self.var(local))).collect();
        operands.push((Access::Value, argument.take()));
        *argument = Expr::op(Shape::Other, operands[0].1.span, operands, move |parts| {
            let (closure, locals) = parts.split_last().expect("the closure is last");
            quote!({ #(let #names = co_rt::probe_of!(#locals).is_copy().capture(&#locals);)* #closure })
        });
    }
}

/// Whether a pattern in `code` takes `local` apart, and so may move from it.
pub fn is_matched(code: &Expr, local: LocalId) -> bool {
    code.any(&|e| match &e.kind {
        Kind::Let(_, scrutinee) | Kind::Match { scrutinee, .. } => scrutinee.local() == Some(local),
        _ => false,
    })
}

pub fn each_consumed_receiver(expr: &Expr, found: &mut Vec<LocalId>) {
    if let Some(Shape::Method { name, .. }) = expr.shape()
        && (lists(PART_CONSUMERS, name) || name.to_string().starts_with("into_"))
    {
        found.extend(expr.kind.children()[0].local());
    }
    expr.kind.children().into_iter().for_each(|child| each_consumed_receiver(child, found));
}
