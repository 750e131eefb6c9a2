//! Prints the names and the declarations of locals.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Pat;

use super::Emitter;
use crate::analysis::flow::{Event, Use};
use crate::ir::pattern::{self, Pattern};
use crate::ir::{Branch, Let, Local, LocalId, Role};
use crate::plan::ScopeId;
use crate::syntax::known::{SCALARS, lists};
use crate::syntax::tokens::{self, hygienic};

impl<'a> Emitter<'a> {
    pub(super) fn local(&self, scope: ScopeId) -> &'a Local {
        &self.program.locals[self.graph.scopes[scope].local]
    }

    pub(super) fn is_in_place(&self, local: LocalId) -> bool {
        self.layout.variants[self.piece].in_place
            && self.layout.residents.iter().any(|&scope| self.graph.scopes[scope].local == local)
    }

    /// Names the local, also where it is shadowed.
    pub(super) fn place(&self, scope: ScopeId) -> TokenStream {
        let name = &self.local(scope).name;
        match self.layout.carried.get(&scope).and_then(|carried| carried.alias.as_ref()) {
            Some(alias) => quote!(#alias!()),
            None if self.is_in_place(self.graph.scopes[scope].local) => quote!((*#name)),
            None => name.to_token_stream(),
        }
    }

    /// `mut name`, with a `mut` of ours, which rustc does not call unused in any one piece.
    pub(super) fn binding(&self, scope: ScopeId) -> TokenStream {
        let (mutability, name) = (self.mutability(scope), &self.local(scope).name);
        quote!(#mutability #name)
    }

    pub(super) fn mutability(&self, scope: ScopeId) -> Option<syn::token::Mut> {
        let Local { name, mutable, .. } = self.local(scope);
        (*mutable || self.layout.emptied.contains(&scope))
            .then(|| syn::Token![mut](tokens::near(name.span())))
    }

    pub(super) fn uses(&self, scope: ScopeId) -> impl Iterator<Item = (usize, Use<'a>)> {
        let graph = self.graph;
        graph.scopes[scope].uses.iter().filter_map(move |&node| match graph.nodes[node].event {
            Event::Use { how, .. } => Some((node, how)),
            _ => None,
        })
    }

    pub(super) fn may_be_mutated(&self, scope: ScopeId) -> bool {
        self.local(scope).closure.is_some()
            || self.local(scope).is_changed_by_child
            || self
                .uses(scope)
                .any(|(_, how)| !matches!(how, Use::Borrow | Use::Value | Use::Through))
    }

    /// Whether `this` only declares a hidden local, which its piece does not use.
    pub(super) fn is_declared_in_vain(&self, this: &Let) -> bool {
        let is_unused = |scope| {
            self.local(scope).role != Role::User
                && self.uses(scope).all(|(node, _)| self.graph.nodes[node].piece != self.piece)
        };
        this.init.is_none() && self.graph.bound[&this.pattern.id].clone().all(is_unused)
    }

    pub(super) fn pattern(&self, pattern: &Pattern) -> TokenStream {
        if self.layout.takes.contains_key(&pattern.id) {
            return pattern::erased(&pattern.pat, |name| pattern.local(&name.ident).is_some())
                .into_token_stream();
        }
        self.binding_pattern(pattern).into_token_stream()
    }

    fn binding_pattern(&self, pattern: &Pattern) -> Pat {
        let scopes = self.graph.bound.get(&pattern.id).cloned().unwrap_or_default();
        let carried: Vec<_> = scopes
            .filter(|scope| {
                self.layout.carried.contains_key(scope) && self.may_be_mutated(*scope)
                    || self.layout.emptied.contains(scope)
            })
            .collect();
        let has_leftovers = matches!(self.layout.splits.get(&pattern.id), Some((_, Some(_))));
        let mut pat = pattern.pat.clone();
        if has_leftovers {
            pattern.name_leftovers(&mut pat);
        }
        pattern::walk(&mut pat, &mut |part| {
            if let Pat::Ident(name) = part
                && name.by_ref.is_none()
                && let Some(&scope) = carried.iter().find(|&&s| self.local(s).name == name.ident)
            {
                name.mutability = self.mutability(scope);
            }
        });
        pat
    }

    /// Binds the names of a pattern that has matched without them. See the runtime's `take!`.
    fn take_parts(&mut self, pattern: &Pattern) -> Option<TokenStream> {
        let place = *self.layout.takes.get(&pattern.id)?;
        let (span, place) = (tokens::near(place.span), self.expr(place));
        let (mut pat, mut bindings, mut names) = (self.binding_pattern(pattern), vec![], vec![]);
        if matches!(pat, Pat::TupleStruct(_)) && pattern.is_total() {
            return Some(
                quote_spanned!(span=> let #pat = co_rt::take!(#place) else { co_rt::never() };),
            );
        }
        pattern::walk(&mut pat, &mut |part| {
            if let Pat::Ident(name) = part
                && pattern.local(&name.ident).is_some()
            {
                bindings.push(name.clone());
                names.push(name.ident.clone());
                name.mutability = None;
            }
        });
        Some(quote_spanned!(span=> let (#(#bindings,)*) = co_rt::take!(#place, #pat, #(#names)*);))
    }

    pub(super) fn after_binding(&mut self, pattern: &Pattern) -> TokenStream {
        let mut code = self.take_parts(pattern).unwrap_or_default();
        if let Some(&(scope, slot)) = self.layout.splits.get(&pattern.id) {
            let (place, opened) = (self.place(scope), hygienic("opened"));
            code.extend(pattern.variant_checks());
            for pat in pattern.opened_types(&opened) {
                code.extend(quote_spanned! {tokens::near(self.local(scope).name.span())=>
                    co_rt::types_only! { if let #pat = #place { co_rt::require!(no_destructor, #opened); } }
                });
            }
            code.extend(slot.map(|slot| self.fill(scope, slot)));
        }
        let mut has_slot = false;
        for scope in self.graph.bound.get(&pattern.id).cloned().unwrap_or_default() {
            // A slot has to drop between the variables on either side of its own.
            if has_slot && !self.local(scope).plain && self.graph.scopes[scope].initialised {
                let (binding, name) = (self.binding(scope), &self.local(scope).name);
                code.extend(quote!(#[allow(unused_variables)] let #binding = #name;));
            }
            has_slot |= self
                .layout
                .carried
                .get(&scope)
                .is_some_and(|carried| !carried.early_slots.is_empty());
            code.extend(self.after_declaration(scope));
        }
        code
    }

    pub(super) fn after_declaration(&self, scope: ScopeId) -> TokenStream {
        let Some(carried) = self.layout.carried.get(&scope) else {
            return self.check_guess(scope).unwrap_or_default();
        };
        let (local, slots) =
            (self.local(scope), carried.early_slots.iter().map(|&slot| &carried.slots[slot]));
        // Keeping it counts as a use, so give rustc another one to warn of.
        let name = &local.name;
        let is_unused =
            local.role == Role::User && local.mentions == 0 && !name.to_string().starts_with('_');
        let unused = is_unused.then(|| quote!({ let #name = 0; }));
        let (alias, tie) = (self.alias(scope), self.tie(scope));
        let check = self.check_guess(scope);
        quote!(#alias #tie #check #unused #(let mut #slots = co_rt::Default::default();)*)
    }

    /// A local that is taken for a reference is let go of at a cut, so it must have no destructor.
    fn check_guess(&self, scope: ScopeId) -> Option<TokenStream> {
        let Local { name, is_guessed, .. } = self.local(scope);
        let span = tokens::near(name.span());
        if self.layout.untraced.contains(&scope) {
            return Some(quote_spanned!(span=> co_rt::require!(moved_in_condition, #name);));
        }
        (*is_guessed && self.graph.is_cut(&self.graph.scopes[scope]))
            .then(|| quote_spanned!(span=> co_rt::only_borrows!(#name);))
    }

    /// Hygiene lets a macro name the variable that was visible where it was defined.
    pub(super) fn alias(&self, scope: ScopeId) -> Option<TokenStream> {
        let (alias, name) =
            (self.layout.carried.get(&scope)?.alias.as_ref()?, &self.local(scope).name);
        Some(quote!(macro_rules! #alias { () => { #name }; }))
    }

    /// A macro that names the frame, if our own code needs that where it is shadowed.
    pub(super) fn frame_alias(&self) -> Option<Ident> {
        let is_shadowed = self.program.locals[self.program.frame?].shadowed;
        (is_shadowed && (self.program.subscribes || self.program.tweens))
            .then(|| hygienic("shadowed_frame_parameter"))
    }

    /// Gives a variable that several pieces declare the same type in all.
    pub(super) fn tie(&self, scope: ScopeId) -> Option<TokenStream> {
        let (local, (result, parameters)) =
            (self.local(scope), self.layout.carried.get(&scope)?.witnesses.split_last()?);
        let name = &local.name;
        Some(match local.view.as_ref().and_then(|view| view.closure_arity()) {
            Some(_) => {
                quote!(co_rt::types_only! { co_rt::same_type(&#result, &#name(#(#parameters),*)); })
            }
            None => quote!(co_rt::types_only! { co_rt::same_type(&#result, &#name); }),
        })
    }

    /// Has rustc confirm the names of the primitive types whose locals some variant leaves out.
    pub(super) fn scalar_checks(&self) -> TokenStream {
        let mut names = BTreeMap::new();
        for &scope in &self.layout.left_out {
            tokens::each_ident(self.local(scope).ty.to_token_stream(), &mut |name| {
                names.extend(lists(SCALARS, name).then(|| (name.to_string(), name.clone())));
            });
        }
        let check = |name: Ident| quote_spanned!(tokens::near(name.span())=> let _: co_rt::standard::Primitive<#name>;);
        names.into_values().map(check).collect()
    }

    pub(super) fn witnesses(&self) -> TokenStream {
        let carried =
            (0..self.graph.scopes.len()).filter_map(|scope| self.layout.carried.get(&scope));
        let witnesses = carried.flat_map(|carried| carried.witnesses.iter().chain(&carried.lodged));
        let recipes = self.program.locals.iter().filter_map(|local| local.recipe.as_ref());
        let recipes = recipes.map(|recipe| &recipe.witness);
        let branches = self.graph.pieces.iter().filter_map(|piece| piece.origin.branch());
        let calls = branches.flat_map(Branch::leaves).flat_map(|leaf| match leaf {
            Branch::Borrower(call) => [&call.witness, &call.kept_witness]
                .into_iter()
                .chain(call.closure_witnesses())
                .collect(),
            _ => Vec::new(),
        });
        let all = witnesses.chain(recipes).chain(calls);
        quote!(#(let #all;)*)
    }
}
