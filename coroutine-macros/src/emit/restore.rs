//! Prints what brings locals back out of a variant.

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Pat;

use super::Emitter;
use super::lending::loan_place;
use super::state::is_checked_as_bound;
use crate::analysis::flow::{PieceId, Use};
use crate::ir::{NodeId, Points};
use crate::plan::{Field, Restore, ScopeId};
use crate::syntax::{tokens, types};

impl Emitter<'_> {
    /// How many of a piece's locals its arm binds under their own names. The others get a `let`.
    fn bound_directly(&self, piece: PieceId) -> usize {
        let is_outlasted = self.program.has_lingering_tail && self.graph.pieces[piece].ends;
        let blocks = if is_outlasted { &self.graph.outermost[..1] } else { &self.graph.outermost };
        let is_simple = |&&(scope, restore): &&(ScopeId, Restore)| {
            let carried = self.layout.carried.get(&scope);
            let is_bare = carried
                .is_none_or(|c| c.alias.is_none() && (piece > 0 || c.early_slots.is_empty()));
            let is_early = self.graph.pieces[piece]
                .items
                .first()
                .is_none_or(|(_, node, _)| self.graph.scopes[scope].nodes.start < *node);
            restore.is_field()
                && restore != Restore::Lodged
                && !self.layout.recipes.contains(&scope)
                && blocks.contains(&self.graph.scopes[scope].block)
                && is_bare
                && is_early
        };
        self.layout.variants[piece].restores.iter().take_while(is_simple).count()
    }

    fn restored_binding(&self, piece: PieceId, scope: ScopeId, restore: Restore) -> TokenStream {
        match restore {
            Restore::Slot(slot) | Restore::EmptySlot(slot) => {
                let name = &self.layout.carried[&scope].slots[slot];
                quote!(mut #name)
            }
            // Leave rustc the user's own `mut` of a parameter to warn of.
            _ if piece == 0 && !self.may_be_mutated(scope) => {
                let is_its_own = |pattern: &&Pat| matches!(pattern, Pat::Ident(name) if name.ident == self.local(scope).name && name.by_ref.is_none());
                let own = self
                    .function
                    .parameters
                    .iter()
                    .map(|parameter| &parameter.pattern)
                    .find(is_its_own);
                own.map_or_else(|| self.binding(scope), ToTokens::to_token_stream)
            }
            _ => self.binding(scope),
        }
    }

    /// What holds a field until its block is opened again.
    pub(super) fn waiting_name(field: &Ident) -> Ident {
        quote::format_ident!("saved_{}", field, span = Span::mixed_site())
    }

    /// The patterns for the residents and for the other fields of a piece.
    pub(super) fn field_patterns(&self, piece: PieceId) -> (TokenStream, TokenStream) {
        let (direct, in_place) = (self.bound_directly(piece), self.layout.variants[piece].in_place);
        let (mut residents, mut own) = (TokenStream::new(), TokenStream::new());
        for (index, &Field { ref name, scope, restore, .. }) in
            self.state.variants[piece].fields.iter().enumerate()
        {
            let is_direct = index < direct && !(restore == Restore::Resident && in_place);
            let binding = if is_direct {
                self.restored_binding(piece, scope, restore)
            } else {
                Self::waiting_name(name).into_token_stream()
            };
            let is_shorthand =
                binding.clone().into_iter().last().is_some_and(|last| *name == last.to_string());
            let mut pattern =
                if is_shorthand { quote!(#binding,) } else { quote!(#name: #binding,) };
            if is_direct && self.may_go_unused(piece, scope, restore) {
                pattern = quote!(#[allow(unused_variables)] #pattern);
            }
            if restore == Restore::Resident { &mut residents } else { &mut own }.extend(pattern);
        }
        (residents, own)
    }

    /// Whether `piece` has the local only for the sake of another piece, or of a child.
    fn may_go_unused(&self, piece: PieceId, scope: ScopeId, restore: Restore) -> bool {
        let is_named = |(node, how): (usize, Use)| {
            self.graph.nodes[node].piece == piece && !matches!(how, Use::Through)
        };
        let is_passive =
            matches!(restore, Restore::Resident | Restore::Loan(_)) || self.branch(piece).is_some();
        (piece > 0 || self.local(scope).mentions > 0)
            && is_passive
            && !self.uses(scope).any(is_named)
    }

    pub(super) fn derive_check(
        &mut self,
        field: &Field,
        place: &TokenStream,
        span: Span,
    ) -> Option<TokenStream> {
        let is_due =
            is_checked_as_bound(self.function, field) && self.checked.insert(field.ty.clone());
        is_due.then(|| match field.is_saved_array {
            true => quote_spanned!(span=> co_rt::check_items(&#place, needed_by_derive);),
            false => quote_spanned!(span=> needed_by_derive(&#place);),
        })
    }

    /// Brings back what `piece` needs of the locals and items of one block.
    pub(super) fn restore(&mut self, piece: PieceId, block: NodeId) -> TokenStream {
        self.piece = piece;
        if self.layout.relays.contains(piece) {
            return quote!();
        }
        let (graph, variant, direct) =
            (self.graph, &self.layout.variants[piece], self.bound_directly(piece));
        let mut items =
            graph.pieces[piece].items.iter().filter(|(owner, ..)| *owner == block).peekable();
        let (mut code, mut remade) = (TokenStream::new(), None);
        for (index, &(scope, restore)) in variant.restores.iter().enumerate() {
            if graph.scopes[scope].block != block {
                continue;
            }
            while let Some((.., item)) =
                items.next_if(|(_, node, _)| *node <= graph.scopes[scope].nodes.start)
            {
                item.to_tokens(&mut code);
            }
            let (local, binding) =
                (self.local(scope), self.restored_binding(piece, scope, restore));
            let allow = self
                .may_go_unused(piece, scope, restore)
                .then(|| quote!(#[allow(unused_variables)]));
            let field = self.state.variants[piece].field(scope, restore).cloned();
            match (restore, &local.view) {
                (Restore::Loan(index), _) => {
                    let take = (local.points != Points::Outside).then(|| quote!(.take()));
                    let loan = loan_place(index);
                    code.extend(quote!(#allow let #binding = #loan #take.unwrap();));
                }
                (Restore::Lodged, _) => {
                    let Some(field) = field else { continue };
                    let saved = tokens::respanned(
                        &Self::waiting_name(&field.name),
                        Span::mixed_site().located_at(local.name.span()),
                    );
                    code.extend(self.derive_check(&field, &quote!(#saved), local.name.span()));
                    code.extend(self.unlodge(piece, scope, &saved));
                    continue;
                }
                (Restore::Remade { .. }, Some(view)) => {
                    if remade.replace(Rc::as_ptr(view)) != Some(Rc::as_ptr(view)) {
                        code.extend(self.remake(scope, view));
                    }
                    code.extend(self.tie(scope));
                }
                (Restore::Declared, _) => {
                    let (ty, tie) = (local.ty.iter().map(types::nameable), self.tie(scope));
                    code.extend(quote!(let #binding #(: #ty)*; #tie));
                }
                (Restore::EmptySlot(_), _) => {
                    code.extend(quote!(let #binding = co_rt::Default::default();))
                }
                _ => {
                    let field = field.expect("it is stored");
                    let name = Self::waiting_name(&field.name);
                    if restore == Restore::Resident && variant.in_place {
                        let (local, mutability) = (&local.name, self.mutability(scope));
                        code.extend(
                            quote!(#[allow(unused_variables)] let #local = &#mutability *#name;),
                        );
                    } else if restore == Restore::Saved && self.layout.recipes.contains(&scope) {
                        code.extend(self.derive_check(&field, &quote!(#name), local.name.span()));
                        let value = self.unshed(scope, &name);
                        code.extend(quote!(#allow let #binding = #value;));
                    } else if index >= direct {
                        code.extend(quote!(#allow let #binding = #name;));
                    }
                    let span = local.name.span();
                    let place = match restore {
                        Restore::Slot(slot) => {
                            let slot = &self.layout.carried[&scope].slots[slot];
                            tokens::respanned(slot, slot.span().located_at(span))
                        }
                        _ => local.name.clone(),
                    };
                    let deref = self
                        .is_in_place(graph.scopes[scope].local)
                        .then(|| quote_spanned!(span=> *));
                    code.extend(self.derive_check(&field, &quote!(#deref #place), span));
                }
            }
            let is_late = self.program.late_parameters.contains(&graph.scopes[scope].local);
            code.extend(match restore {
                _ if piece == 0 && is_late => None,
                _ if piece == 0 => Some(self.after_declaration(scope)),
                Restore::Slot(_) | Restore::EmptySlot(_) => None,
                _ => self.alias(scope),
            });
        }
        items.for_each(|(.., item)| item.to_tokens(&mut code));
        code
    }
}
