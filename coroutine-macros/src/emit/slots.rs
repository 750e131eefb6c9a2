//! Prints what fills and empties the slots of locals that are kept only until they drop.

use super::Emitter;
use crate::analysis::flow::{Edge, Event, Use};
use crate::analysis::ownership::Doubt;
use crate::ir::Expr;
use crate::plan::ScopeId;
use crate::syntax::tokens;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use crate::syntax::known::{ITERATOR_CONSUMERS, WRAPPER_CONSUMERS, lists};

impl Emitter<'_> {
    /// Which of the buffers that only the allocator can miss are kept all the same. Keeping one is a
    /// use of it, which fails if it has been moved unseen or holds a borrow that has ended.
    fn buffer_test(&self, scope: ScopeId) -> Option<TokenStream> {
        let is_whole =
            |node: usize| matches!(self.graph.nodes[node].event, Event::Use { whole: true, .. });
        let is_doubtful =
            self.uses(scope).any(|(node, how)| matches!(how, Use::Unclear) && is_whole(node));
        match (self.program.has_pointers, is_doubtful, self.graph.scopes[scope].may_borrow) {
            _ if self.local(scope).closure.is_some() => None,
            (true, ..) | (false, false, false) => Some(quote!(, retain is_buffer)),
            (false, false, true) => Some(quote!(, retain is_scalar_buffer)),
            (false, true, _) => None,
        }
    }

    /// The value for a slot: the local, if its type says that it is still there and has to be kept.
    pub(super) fn keep(&self, scope: ScopeId, slot: usize) -> TokenStream {
        self.keep_place(scope, slot, &self.place(scope))
    }

    pub(super) fn keep_place(
        &self,
        scope: ScopeId,
        slot: usize,
        place: &TokenStream,
    ) -> TokenStream {
        let span = tokens::near(self.local(scope).name.span());
        // rustc cannot tell a closure's traits until it has checked the whole function.
        let sort = match (self.local(scope).closure, self.graph.scopes[scope].may_borrow) {
            (Some(true), _) => quote!(always),
            (Some(false), _) => quote!(never),
            (None, true) if self.local(scope).holds_borrow => quote!(never),
            (None, true) => quote!(maybe_borrowing),
            (None, false) => quote!(owned),
        };
        let doubt = self.layout.carried[&scope].doubts[slot];
        let retain = self.buffer_test(scope);
        match doubt {
            Doubt::None => quote_spanned!(span=> co_rt::keep!(#sort #place #retain)),
            Doubt::Leftovers(pattern) => {
                let names = pattern.name_leftovers(&mut pattern.pat.clone());
                quote_spanned!(span=> co_rt::keep!(#sort (#(#names,)*)))
            }
            Doubt::Method(method, arity) => {
                let families = [
                    (ITERATOR_CONSUMERS, quote!(is_iterator)),
                    (WRAPPER_CONSUMERS, quote!(is_wrapper)),
                    ("into_iter", quote!(is_into_iterator)),
                ];
                let tests: Vec<_> = families
                    .into_iter()
                    .filter(|(names, _)| lists(names, method))
                    .map(|(_, test)| test)
                    .collect();
                let (method, arguments) = (
                    tokens::respanned(method, tokens::near(method.span())),
                    (0..arity).map(|_| quote!(_)),
                );
                let asked = tests.is_empty().then(|| quote!(, after #method(#(#arguments)*)));
                quote_spanned!(span=> co_rt::keep!(#sort #place #retain #(, unless #tests)* #asked))
            }
        }
    }

    pub(super) fn fill(&self, scope: ScopeId, slot: usize) -> TokenStream {
        let (name, value) = (&self.layout.carried[&scope].slots[slot], self.keep(scope, slot));
        quote!(#name = #value;)
    }

    pub(super) fn fills(&self, edge: Edge) -> Option<TokenStream> {
        let fills = self.layout.fills.get(&(edge, self.piece))?;
        Some(fills.iter().rev().map(|&(scope, slot)| self.fill(scope, slot)).collect())
    }

    /// An assignment drops the old value, which may be in a slot.
    pub(super) fn clears(&self, assignment: &Expr) -> Option<TokenStream> {
        let slots = self
            .layout
            .clears
            .get(&assignment.id)?
            .iter()
            .map(|&(scope, slot)| &self.layout.carried[&scope].slots[slot]);
        Some(quote!(#(#slots = co_rt::Default::default();)*))
    }
}
