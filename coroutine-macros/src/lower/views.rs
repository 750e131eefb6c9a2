//! Gives a binding its [`View`], and lists what has to hold for that to be evaluated again.

use std::rc::Rc;

use quote::quote;
use syn::{Pat, Type};

use super::borrows::{inner, steps};
use super::obligations::all_hold;
use super::{Lowering, Out, wrapped};
use crate::ir::{
    Access, Expr, Local, LocalId, Points, Recipe, Requirement, Role, Shape, Stmt, View,
};

/// The two operands of a check.
fn both(first: &Expr, second: &Expr) -> Expr {
    let both = vec![(Access::None, first.clone()), (Access::None, second.clone())];
    Expr::op(Shape::Other, second.span, both, |both| quote!(#(#both),*))
}

impl Lowering<'_> {
    /// The locals that `expr` mentions, and all that their views need.
    pub(super) fn needs(&self, expr: &Expr) -> Vec<LocalId> {
        let mut needs = expr.locals();
        for Local { view, recipe, .. } in expr.locals().iter().map(|&l| &self.program.locals[l]) {
            let view = view.as_ref().or(recipe.as_ref().map(|recipe| &recipe.view));
            needs.extend(view.iter().flat_map(|view| &view.needs));
        }
        needs.sort_unstable();
        needs.dedup();
        needs
    }

    pub(super) fn view(
        &self,
        pattern: &Pat,
        ty: Option<&Type>,
        source: &Expr,
        checks: Vec<(Requirement, Expr)>,
    ) -> Rc<View> {
        let (pattern, needs) = (pattern.clone(), self.needs(source));
        Rc::new(View { pattern, ty: ty.cloned(), source: source.clone(), checks, needs })
    }

    pub(super) fn add_view(
        &mut self,
        borrows: &[(LocalId, bool)],
        pattern: &Pat,
        ty: Option<&Type>,
        source: &Expr,
        checks: Vec<(Requirement, Expr)>,
    ) {
        let view = self.view(pattern, ty, source, checks);
        for &(local, unique) in borrows {
            let local = &mut self.program.locals[local];
            local.plain |= !local.keeps_slot;
            // One that can be pointed elsewhere is saved as it is.
            if !local.mutable {
                (local.view, local.points) = (Some(view.clone()), Points::Reference { unique });
            }
        }
    }

    /// Has the views that `borrows` are about to get leave the shape of a save as it is.
    pub(super) fn keep_slots(&mut self, borrows: &[(LocalId, bool)]) {
        borrows.iter().for_each(|&(local, _)| self.program.locals[local].keeps_slot = true);
    }

    /// Gives `borrows` the view as a recipe, and has rustc work out whether its checks hold.
    pub(super) fn add_recipe(
        &mut self,
        out: &mut Out,
        borrows: &[(LocalId, bool)],
        view: &Rc<View>,
        keeps_needs: bool,
    ) {
        if view.checks.iter().any(|(check, _)| *check == Requirement::Unchanged) {
            return;
        }
        for &(local, _) in borrows {
            if self.program.locals[local].mutable {
                continue;
            }
            let witness = self.function.names.fresh("is_borrowed_again");
            let recipe = Recipe { view: view.clone(), witness: witness.clone(), keeps_needs };
            self.program.locals[local].recipe = Some(recipe);
            out.push(Stmt::of(wrapped(Access::None, all_hold(&view.checks), move |answer| {
                quote!(co_rt::types_only! { #witness = #answer; })
            })));
        }
    }

    /// What has to hold for `source` to be evaluated again, as a value of the type `ty`.
    pub(super) fn checks(&self, source: &Expr, ty: Option<&Type>) -> Vec<(Requirement, Expr)> {
        let mut checks = Vec::new();
        for (step, base) in steps(source).zip(steps(source).skip(1)) {
            let keys = &step.kind.children()[1..];
            match step.shape() {
                Some(Shape::Field | Shape::Deref) => {
                    checks.push((Requirement::Transparent, base.clone()))
                }
                Some(Shape::Method { .. }) => checks.push((Requirement::Standard, base.clone())),
                Some(Shape::Index) => {
                    let both = both(base, keys[0]);
                    checks.extend([
                        (Requirement::Standard, base.clone()),
                        (Requirement::Position, both),
                    ]);
                }
                _ => {}
            }
            for &key in keys {
                for need in self.needs(key) {
                    let local = &self.program.locals[need];
                    if local.mutable && local.role == Role::User {
                        checks.push((Requirement::Unchanged, self.var(need)));
                    }
                    if local.role != Role::Hidden && local.points != Points::Outside {
                        checks.push((Requirement::FixedKey, both(key, &self.var(need))));
                    }
                }
            }
        }
        // The annotation may coerce through `Deref`.
        checks.extend(
            ty.map(|_| (Requirement::Transparent, inner(source).unwrap_or(source).clone())),
        );
        checks
    }
}
