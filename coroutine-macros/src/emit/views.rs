//! Prints what makes a borrow of a local again after a resume, and the checks that allow it.

use super::Emitter;
use crate::flow::{Event, Use};
use crate::layout::{Restore, ScopeId};
use crate::pattern::{self};
use crate::tokens;
use crate::tree::{Check, Expr, Points, View};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use std::rc::Rc;
use syn::Pat;

impl Emitter<'_> {
    /// Borrows again what `view` borrowed, for those of its variables that this piece needs.
    pub(super) fn remake(&mut self, scope: ScopeId, view: &Rc<View>) -> TokenStream {
        let restores = &self.layout.variants[self.piece].restores;
        let is_needed = |name: &Ident| {
            restores.iter().any(|&(other, restore)| {
                let other = self.local(other);
                matches!(restore, Restore::Remade { .. })
                    && other.name == *name
                    && other.view.as_ref().is_some_and(|own| Rc::ptr_eq(own, view))
            })
        };
        let pat = pattern::erased(&view.pattern, |name| {
            !is_needed(&name.ident)
                && (matches!(view.pattern, Pat::Ident(_)) || !pattern::looks_constant(name))
        });
        let (is_name, span) =
            (matches!(pat, Pat::Ident(_)), tokens::near(self.local(scope).name.span()));
        let mut code = TokenStream::new();
        for (check, place) in &view.checks {
            let may_have_moved = *check != Check::Position && self.may_be_repointed(scope, place);
            let place = self.expr(place);
            let requirement = match check {
                Check::Transparent => Some(quote!(transparent)),
                Check::Standard => Some(quote!(standard)),
                Check::Position => Some(quote!(position)),
                Check::Unmoved => None,
            };
            for requirement in
                requirement.into_iter().chain(may_have_moved.then(|| quote!(not_repointed)))
            {
                code.extend(quote_spanned!(span=> co_rt::require!(#requirement, #place);));
            }
        }
        let (source, ty) = (self.expr(&view.source), view.ty.iter());
        let otherwise = (!is_name).then(|| quote!(else { co_rt::never() }));
        quote_spanned!(span=> #code #[allow(irrefutable_let_patterns, unused_mut, unused_parens)] let #pat #(: #ty)* = #source #otherwise;)
    }

    /// If `place` is a reference, whether it could be pointed elsewhere while the view in `scope`,
    /// which borrows through it, is in use. The borrow checker allows that.
    fn may_be_repointed(&self, scope: ScopeId, place: &Expr) -> bool {
        let Some(root) = place.root().local() else { return false };
        let local = &self.program.locals[root];
        if !local.mutable
            && (place.local().is_some()
                || matches!(local.points, Points::Outside | Points::Reference { unique: false }))
        {
            return false;
        }
        let view = &self.graph.scopes[scope];
        let last_use = view.uses.last().copied().unwrap_or(view.nodes.start);
        let is_in_loop = self.graph.nodes[view.nodes.start..last_use]
            .iter()
            .any(|node| node.before.iter().any(|&before| before > last_use));
        let end = if is_in_loop { view.nodes.end } else { last_use };
        (view.nodes.start..end).any(|node| {
            matches!(self.graph.nodes[node].event, Event::Use { local, how, .. } if local == root && !matches!(how, Use::Borrow | Use::Through | Use::Value))
        })
    }
}
