//! Closures among the arguments of a child. If the callee can borrow one, it is made again at each
//! resume, and reaches the parent's locals where they are in the machine.

use quote::{quote, quote_spanned};

use super::closures::{each_consumed_receiver, is_matched};
use super::{Lowering, literal, wrapped};
use crate::ir::{
    Access, Closure, Expr, Kind, Loan, Local, LocalId, MacroKind, Points, Role, Shape,
};
use crate::syntax::callbacks::MOST_PARAMETERS;
use crate::syntax::tokens::near;

pub struct LentClosure {
    pub loan: Loan,
    pub needs: Vec<LocalId>,
    /// The runtime's `Yes` or `No`, for whether making it again does the same.
    pub is_repeatable: Expr,
    /// The same for whether the machine could not hold it.
    pub has_to_be_lent: Expr,
    /// The call is only given a stand-in, as the closure would not meet the bounds that the
    /// callee's derives add. It has to be lent then.
    pub has_stand_in: bool,
}

/// The runtime's `Yes` or `No`.
fn all_are_copy(places: Vec<Expr>) -> Expr {
    let places = places.into_iter().map(|place| (Access::None, place)).collect();
    Expr::op(
        Shape::Other,
        proc_macro2::Span::call_site(),
        places,
        |places| quote!(co_rt::Yes #(.and(co_rt::probe_of!(#places).is_copy()))*),
    )
}

impl Lowering<'_> {
    /// `None` if `argument` is only ever passed as it is. Otherwise that is changed too.
    /// `beside_loan` says that the call lends something else, which needs this to be lent as well.
    pub(super) fn lend_closure(
        &mut self,
        argument: &mut Expr,
        beside_loan: bool,
    ) -> Option<LentClosure> {
        let again = argument.clone();
        let named = |needs, has_stand_in| LentClosure {
            loan: Loan::Function(again.clone()),
            needs,
            is_repeatable: literal(quote!(co_rt::Yes)),
            has_to_be_lent: literal(quote!(co_rt::Yes)),
            has_stand_in,
        };
        match &again.kind {
            Kind::Closure(closure) => self.lend_literal(argument, closure, beside_loan),
            Kind::Var(local, _) => {
                let Local { view, is_callback, mutable, .. } = &self.program.locals[*local];
                let (arity, has_stand_in) =
                    (view.as_ref()?.closure_arity()?, *is_callback || *mutable);
                if has_stand_in {
                    *argument = self.stand_in(&again, arity);
                }
                Some(named(self.needs(&again), has_stand_in))
            }
            Kind::Path(_)
                if (beside_loan || self.function.uses_serde())
                    && super::obligations::is_function(&again) =>
            {
                Some(named(Vec::new(), false))
            }
            _ => None,
        }
    }

    /// A closure that is never called, after a use of each local that `code` has.
    fn stand_in(&self, code: &Expr, arity: usize) -> Expr {
        let (span, inputs) = (near(code.span), vec![quote!(_); arity]);
        let uses = code.locals().into_iter().map(|local| (Access::Borrow, self.var(local)));
        Expr::op(
            Shape::Other,
            span,
            uses.collect(),
            move |locals| quote_spanned!(span=> { #(co_rt::touch(&#locals);)* |#(#inputs),*| co_rt::any() }),
        )
    }

    fn lend_literal(
        &mut self,
        argument: &mut Expr,
        closure: &Closure,
        beside_loan: bool,
    ) -> Option<LentClosure> {
        let arity = closure.arity.filter(|&arity| arity <= MOST_PARAMETERS)?;
        let (mut consumed, mut captured) = (Vec::new(), Vec::new());
        each_consumed_receiver(&closure.body, &mut consumed);
        let (mut has_stand_in, mut is_changed, mut may_move) = (false, false, false);
        closure.each_capture(Access::Value, &mut |id, access, _| {
            let local = &self.program.locals[id];
            let writes = matches!(access, Access::Write | Access::BorrowMut);
            let is_unique = local.mutable
                || local.role == Role::Lent
                || local.points == Points::Reference { unique: true };
            let may_write = writes || is_unique && access == Access::Receiver;
            is_changed |= may_write;
            has_stand_in |= !closure.by_move
                && (writes || local.is_callback || may_write && self.function.derives("Clone"));
            may_move |= Some(id) == self.program.frame
                || !local.plain && (consumed.contains(&id) || is_matched(&closure.body, id));
            captured.push(id);
        });
        let has_unknown_macro = closure.body.any(&|e| {
            matches!(e.shape(), Some(Shape::Macro(MacroKind::Unknown | MacroKind::Declaring)))
        });
        let is_needed = has_stand_in || self.function.uses_serde();
        let is_stored = !is_needed
            && (has_unknown_macro || !beside_loan && (closure.by_move || captured.is_empty()));
        // Made again, a `move` closure would share its captures, so nothing may be able to change them.
        let has_own_copy =
            closure.by_move && captured.iter().any(|&id| self.program.locals[id].mutable);
        if is_stored || may_move || closure.by_move && is_changed || has_own_copy && !is_needed {
            return None;
        }
        let locals: Vec<_> = captured.iter().map(|&local| self.var(local)).collect();
        let (mut again, mut read) = (closure.clone(), Vec::new());
        self.copy_reads(&mut again.body, Access::Value, &captured, &mut read);
        again.remove_move();
        read.extend(locals.iter().filter(|_| closure.by_move).cloned());
        let is_repeatable =
            if has_own_copy { literal(quote!(co_rt::No)) } else { all_are_copy(read) };
        let has_to_be_lent = match is_needed || is_changed {
            true => literal(quote!(co_rt::Yes)),
            false => wrapped(Access::None, all_are_copy(locals), |all| quote!(#all.negated())),
        };
        let again = Expr::new(Kind::Closure(again), argument.span);
        if has_stand_in {
            *argument = self.stand_in(&again, arity);
            for &local in &captured {
                let local = &mut self.program.locals[local];
                local.is_changed_by_child |= local.mutable;
            }
        }
        self.copy_captures(argument);
        let witness = self.function.names.fresh("type_closure");
        let (loan, needs) =
            (Loan::Closure(again.clone(), arity, witness.clone()), self.needs(&again));
        // An `if` would keep the callee's bounds from giving the closure its signature.
        let label = syn::Lifetime::new("'closure", proc_macro2::Span::mixed_site());
        *argument = wrapped(
            Access::Value,
            argument.take(),
            move |closure| quote!(#label: { co_rt::types_only! { break #label #witness; } #closure }),
        );
        Some(LentClosure { loan, needs, is_repeatable, has_to_be_lent, has_stand_in })
    }

    /// Has each use of a `captured` place by value copy it, and adds that place to `read`.
    fn copy_reads(
        &self,
        code: &mut Expr,
        access: Access,
        captured: &[LocalId],
        read: &mut Vec<Expr>,
    ) {
        let root = code.root().local().filter(|root| captured.contains(root));
        let may_move = |root: LocalId| {
            let local = &self.program.locals[root];
            !local.plain && local.points == Points::Unknown && local.closure.is_none()
        };
        let is_read = access == Access::Value && root.is_some_and(may_move) && code.field_path().1;
        match &mut code.kind {
            _ if is_read => {
                read.push(code.clone());
                *code = wrapped(
                    Access::Borrow,
                    code.take(),
                    |place| quote!(co_rt::probe_of!(#place).is_copy().read(&#place)),
                );
            }
            Kind::Op(op) => {
                for (access, operand) in &mut op.operands {
                    self.copy_reads(operand, *access, captured, read);
                }
            }
            Kind::Closure(inner) => self.copy_reads(&mut inner.body, Access::Value, captured, read),
            kind => {
                for child in kind.children_mut() {
                    self.copy_reads(child, Access::Value, captured, read);
                }
            }
        }
    }
}
