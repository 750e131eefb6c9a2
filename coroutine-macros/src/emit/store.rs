//! Prints what moves locals into a variant.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::Emitter;
use super::state::held;
use crate::analysis::flow::{Event, PieceId, Use};
use crate::ir::Role;
use crate::plan::{Field, Restore, ScopeId};
use crate::syntax::known::{ITERATOR_ADVANCERS, lists};
use crate::syntax::tokens::hygienic;
use crate::syntax::{tokens, types};

impl Emitter<'_> {
    /// Stores the variant of `target`.
    pub(super) fn save(&mut self, exit: usize, target: PieceId) -> TokenStream {
        self.piece = self.graph.nodes[exit].piece;
        let checks = self.range_checks(exit, target);
        let (variant, span) =
            (&self.state.variants[target], tokens::near(self.graph.pieces[target].span));
        let entry = |name: &Ident, value: TokenStream| {
            if *name == value.to_string() { quote!(#value,) } else { quote!(#name: #value,) }
        };
        let child = hygienic("child");
        let child = match self.graph.pieces[target].child_may_borrow {
            true => quote_spanned!(span=> co_rt::lasting_child(#child)),
            false => child.into_token_stream(),
        };
        let mut own: TokenStream = variant
            .child
            .iter()
            .map(|it| entry(&it.name, held(self.function, it, child.clone(), span)))
            .collect();
        let mut residents = TokenStream::new();
        for field @ &Field { ref name, scope, restore, .. } in variant.fields.iter().rev() {
            let value = match (restore, self.layout.at_exits.get(&(exit, scope))) {
                (Restore::Lodged, _) => {
                    let (lends, place) = (self.lodging(target, scope), self.place(scope));
                    quote!(co_rt::when!(#lends, #lends.lodge(#place), #lends.unlent()))
                }
                (Restore::Slot(slot), Some(status)) if status.held == Some(slot) => {
                    let kept = self.keep(scope, slot);
                    match self.lodging(target, scope) {
                        Some(lends) => {
                            quote!(co_rt::when!(#lends.negated(), #kept, co_rt::Default::default()))
                        }
                        None => kept,
                    }
                }
                (Restore::Slot(slot), Some(status)) if status.slots.contains(&slot) => {
                    self.layout.carried[&scope].slots[slot].to_token_stream()
                }
                (Restore::Slot(_), _) => quote!(co_rt::Default::default()),
                _ if self.may_hide_borrow(scope, exit) => {
                    let local = self.shed(scope);
                    quote_spanned!(span=> co_rt::lasting(#local))
                }
                _ => self.shed(scope),
            };
            let is_new = match (restore, self.layout.at_exits.get(&(exit, scope))) {
                (Restore::Slot(slot), Some(status)) => {
                    status.held == Some(slot)
                        || status.slots.contains(&slot) && self.fills_here(scope, slot)
                }
                (Restore::Slot(_), None) => false,
                _ => restore == Restore::Lodged || self.is_set_before(scope, exit, true),
            };
            let span = self.local(scope).name.span();
            let value = if is_new { held(self.function, field, value, span) } else { value };
            if restore == Restore::Resident { &mut residents } else { &mut own }
                .extend(entry(name, value));
        }
        // A view is not saved, but rustc has to see that its source stays borrowed until here.
        let views = self.layout.variants[target]
            .restores
            .iter()
            .rev()
            .filter(|(_, restore)| *restore == Restore::Remade { named: true });
        let views = views.map(|&(scope, _)| self.place(scope));
        let stored = self.layout.relays.stored_for(target);
        let (place, value) =
            match self.state.inner_of(target).filter(|_| self.layout.variants[self.piece].in_place)
            {
                Some(inner) => {
                    let variant = &self.state.variants[stored].name;
                    (hygienic("at"), quote!(#inner::#variant { #own }))
                }
                None => (hygienic("state"), self.state.variant(stored, &residents, &own)),
            };
        let store = tokens::located(quote!(#(co_rt::touch(&#views);)* *#place = #value;), span);
        let loans = self.return_loans(target);
        quote!(#checks #store #loans)
    }

    /// Whether the piece of `exit` gives the local a value, whose type is not known to be a scalar.
    /// With `only_first`, an assignment counts only for a local that was declared with no value.
    fn is_set_before(&self, scope: ScopeId, exit: usize, only_first: bool) -> bool {
        let (graph, own) = (self.graph, &self.graph.scopes[scope]);
        let is_here = |node: usize| graph.nodes[node].piece == graph.nodes[exit].piece;
        let is_declared = is_here(own.nodes.start) && !self.program.parameters.contains(&own.local);
        let is_assigned = |(node, how)| matches!(how, Use::Assign) && is_here(node);
        (is_declared || !(only_first && own.initialised) && self.uses(scope).any(is_assigned))
            && !self.local(scope).ty.as_ref().is_some_and(types::is_scalar)
    }

    /// Whether the present piece fills that slot.
    fn fills_here(&self, scope: ScopeId, slot: usize) -> bool {
        !self.layout.variants[self.piece].restores.contains(&(scope, Restore::Slot(slot)))
    }

    /// Whether the piece of `exit` may have put a borrow that does not last into the local.
    fn may_hide_borrow(&self, scope: ScopeId, exit: usize) -> bool {
        self.graph.scopes[scope].may_hide_borrow && self.is_set_before(scope, exit, false)
    }

    /// Refuses to serialise a `RangeInclusive` that this piece may have used up.
    fn range_checks(&self, exit: usize, target: PieceId) -> TokenStream {
        let advances = |&node: &usize| match self.graph.nodes[node].event {
            _ if node > exit || self.graph.nodes[node].piece != self.piece => false,
            Event::Use { how: Use::Method(name, _), .. } => lists(ITERATOR_ADVANCERS, name),
            Event::Use { how: Use::Mutate | Use::Unclear, whole, .. } => whole,
            _ => false,
        };
        let is_suspect = |field: &&Field| {
            let local = self.local(field.scope);
            self.function.derives("Serialize")
                && local.mutable
                && local.role == Role::User
                && !local.ty.as_ref().is_some_and(types::is_plain)
                && matches!(field.restore, Restore::Saved | Restore::Resident)
                && self.graph.scopes[field.scope].uses.iter().any(advances)
        };
        let check = |field: &Field| {
            let (place, span) = (self.place(field.scope), self.local(field.scope).name.span());
            quote_spanned!(tokens::near(span)=> co_rt::require!(saved_whole, #place);)
        };
        self.state.variants[target].fields.iter().filter(is_suspect).map(check).collect()
    }
}
