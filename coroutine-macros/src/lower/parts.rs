//! Patterns that take apart what a standard method gives of a local, as in
//! `Some((verb, rest)) = line.split_once(' ')`. The method is called again after a resume.
//!
//! Their bindings keep the slots that they would have otherwise, so no save changes its shape.

use proc_macro2::{Ident, Span};
use quote::quote;
use syn::Pat;

use super::borrows::{borrowing_bindings, origin};
use super::heads::chain;
use super::{Lowering, Out};
use crate::ir::pattern::Pattern;
use crate::ir::{Access, Expr, Kind, LocalId, Op, Points, Recipe, Shape};
use crate::syntax::known::{SLICE_PARTS, TEXT_PARTS, lists};

/// Sets whether the calls in `value` that give parts of a local count as lookups.
fn mark_lookups(value: &mut Expr, of_collection: bool, are_lookups: bool) {
    let Kind::Op(Op { shape, operands, .. }) = &mut value.kind else { return };
    if let Shape::Method { name, is_lookup, .. } = shape {
        let has_literal = matches!(operands[1..], [(_, Expr { kind: Kind::Literal(_), .. })]);
        let is_of_whole = of_collection && operands[0].1.local().is_some();
        if lists(TEXT_PARTS, name) && has_literal || lists(SLICE_PARTS, name) && is_of_whole {
            *is_lookup = are_lookups;
        }
    }
    if let Some((_, receiver)) = operands.first_mut() {
        mark_lookups(receiver, of_collection, are_lookups);
    }
}

/// What `option?` is if it has not returned.
fn unwrapped(option: Expr) -> Expr {
    let name = Ident::new("unwrap", Span::call_site());
    let shape = Shape::Method { name, turbofish: false, is_lookup: false };
    Expr::op(shape, option.span, vec![(Access::Receiver, option)], |it| quote!(#(#it)*.unwrap()))
}

impl Lowering<'_> {
    /// If `patterns` bind such parts of `value`, pins its indices, and gives what makes it again.
    pub(super) fn parts_of(
        &mut self,
        out: &mut Out,
        value: &mut Expr,
        patterns: &[&Pattern],
    ) -> Option<Expr> {
        let mut bound = patterns.iter().flat_map(|it| borrowing_bindings(it, &it.pat, Some(false)));
        bound.next()?;
        let is_tried = matches!(value.kind, Kind::Try(_));
        let call = if is_tried { value.kind.children_mut().swap_remove(0) } else { value };
        let receiver = &chain(call).last()?.1[0].1;
        let (id, is_whole) = (receiver.root().local()?, receiver.local().is_some());
        let (root, mut again) = (&self.program.locals[id], call.clone());
        // The parts of a reference to something outside are stored, as they may outlast that. It can
        // be a field or an item of a local, or be pointed elsewhere.
        let must_be_loaded = self.function.derives("Deserialize");
        let is_own = match root.points {
            Points::Unknown if is_whole => root.is_owned || !root.mutable,
            Points::Unknown => must_be_loaded && !root.mutable,
            _ => {
                root.view.is_some() && is_whole
                    || must_be_loaded && (root.view.is_some() || root.loan.is_some())
            }
        };
        let is_collection = root.is_collection;
        mark_lookups(&mut again, is_collection, true);
        (is_own && origin(&again).local() == Some(id)).then_some(())?;

        self.pin(out, &mut again);
        *call = again.clone();
        mark_lookups(call, is_collection, false);
        Some(if is_tried { unwrapped(again) } else { again })
    }

    /// If `item` is that of a loop over outside data, what `pattern` binds of it is made again with it.
    pub(super) fn describe_parts_of_item(
        &mut self,
        out: &mut Out,
        pattern: &Pattern,
        item: LocalId,
    ) {
        let Some(Recipe { view, keeps_needs, .. }) = self.program.locals[item].recipe.clone()
        else {
            return;
        };
        let mut borrows = borrowing_bindings(pattern, &pattern.pat, Some(false));
        borrows.retain(|&(local, _)| self.program.locals[local].is_needed_by_suspension());
        if matches!(&view.pattern, Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none())
            && pattern.is_unambiguous()
            && !pattern.has_ref()
        {
            let view = self.view(&pattern.pat, None, &view.source, view.checks.clone());
            self.add_recipe(out, &borrows, &view, keeps_needs);
        }
    }

    /// Gives each binding of `pattern` that has no way to be made again yet the view `again`.
    pub(super) fn describe_parts(&mut self, out: &mut Out, pattern: &Pattern, again: &Expr) {
        let mut borrows = borrowing_bindings(pattern, &pattern.pat, self.reference_kind(again));
        borrows.retain(|&(local, _)| {
            let local = &self.program.locals[local];
            local.view.is_none() && local.recipe.is_none()
        });
        let Some(root) = origin(again).local().filter(|_| pattern.is_unambiguous()) else { return };
        let checks = self.checks(again, None);
        if self.program.locals[root].points == Points::Outside {
            let view = self.view(&pattern.pat, None, again, checks);
            return self.add_recipe(out, &borrows, &view, true);
        }
        self.keep_slots(&borrows);
        self.add_view(&borrows, &pattern.pat, None, again, checks);
    }
}
