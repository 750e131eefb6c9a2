//! Prints what moves locals into a variant, and what brings them back.

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Pat;

use super::Emitter;
use super::lending::loan_place;
use super::state::{Field, held, is_checked_as_bound};
use crate::flow::{Event, PieceId, Use};
use crate::layout::{Restore, ScopeId};
use crate::pattern::{self, Pattern};
use crate::tokens::hygienic;
use crate::tree::{Branch, Local, LocalId, NodeId, Points, Role, id};
use crate::{tokens, types};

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
    fn binding(&self, scope: ScopeId) -> TokenStream {
        let (mutability, name) = (self.mutability(scope), &self.local(scope).name);
        quote!(#mutability #name)
    }

    fn mutability(&self, scope: ScopeId) -> Option<syn::token::Mut> {
        (self.local(scope).mutable || self.layout.emptied.contains(&scope)).then(Default::default)
    }

    pub(super) fn uses(&self, scope: ScopeId) -> impl Iterator<Item = (usize, Use<'a>)> {
        let graph = self.graph;
        graph.scopes[scope].uses.iter().filter_map(move |&node| match graph.nodes[node].event {
            Event::Use { how, .. } => Some((node, how)),
            _ => None,
        })
    }

    fn may_be_mutated(&self, scope: ScopeId) -> bool {
        self.local(scope).closure.is_some()
            || self
                .uses(scope)
                .any(|(_, how)| !matches!(how, Use::Borrow | Use::Value | Use::Through))
    }

    pub(super) fn pattern(&self, pattern: &Pattern) -> TokenStream {
        if self.layout.takes.contains_key(&id(pattern)) {
            return pattern::erased(&pattern.pat, |name| pattern.local(&name.ident).is_some())
                .into_token_stream();
        }
        self.binding_pattern(pattern).into_token_stream()
    }

    fn binding_pattern(&self, pattern: &Pattern) -> Pat {
        let scopes = self.graph.bound.get(&id(pattern)).cloned().unwrap_or_default();
        let carried: Vec<_> = scopes
            .filter(|scope| {
                self.layout.carried.contains_key(scope) && self.may_be_mutated(*scope)
                    || self.layout.emptied.contains(scope)
            })
            .collect();
        let has_leftovers = matches!(self.layout.splits.get(&id(pattern)), Some((_, Some(_))));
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
        let place = *self.layout.takes.get(&id(pattern))?;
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
        if let Some(&(scope, slot)) = self.layout.splits.get(&id(pattern)) {
            let (place, opened) = (self.place(scope), hygienic("opened"));
            for pat in pattern.opened_types(&opened) {
                code.extend(quote_spanned! {tokens::near(self.local(scope).name.span())=>
                    co_rt::types_only! { if let #pat = #place { co_rt::require!(no_destructor, #opened); } }
                });
            }
            code.extend(slot.map(|slot| self.fill(scope, slot)));
        }
        let mut has_slot = false;
        for scope in self.graph.bound.get(&id(pattern)).cloned().unwrap_or_default() {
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

    fn after_declaration(&self, scope: ScopeId) -> TokenStream {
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
        (*is_guessed && self.graph.is_cut(&self.graph.scopes[scope]))
            .then(|| quote_spanned!(tokens::near(name.span())=> co_rt::only_borrows!(#name);))
    }

    /// Hygiene lets a macro name the variable that was visible where it was defined.
    fn alias(&self, scope: ScopeId) -> Option<TokenStream> {
        let (alias, name) =
            (self.layout.carried.get(&scope)?.alias.as_ref()?, &self.local(scope).name);
        Some(quote!(macro_rules! #alias { () => { #name }; }))
    }

    /// Gives a variable that several pieces declare the same type in all.
    fn tie(&self, scope: ScopeId) -> Option<TokenStream> {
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
                _ => restore == Restore::Lodged || self.is_set_before(scope, exit),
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
        let (place, value) =
            match self.state.inner_of(target).filter(|_| self.layout.variants[self.piece].in_place)
            {
                Some(inner) => {
                    let variant = &variant.name;
                    (hygienic("at"), quote!(#inner::#variant { #own }))
                }
                None => (hygienic("state"), self.state.variant(target, &residents, &own)),
            };
        let store = tokens::located(quote!(#(co_rt::touch(&#views);)* *#place = #value;), span);
        let loans = self.return_loans(target);
        quote!(#checks #store #loans)
    }

    /// Whether the piece of `exit` gives the local a value, whose type is not known to be a scalar.
    fn is_set_before(&self, scope: ScopeId, exit: usize) -> bool {
        let (graph, local) = (self.graph, self.graph.scopes[scope].local);
        let is_here = |node: usize| graph.nodes[node].piece == graph.nodes[exit].piece;
        let is_declared =
            is_here(graph.scopes[scope].nodes.start) && !self.program.parameters.contains(&local);
        let is_assigned = |(node, how)| matches!(how, Use::Assign) && is_here(node);
        (is_declared || !graph.scopes[scope].initialised && self.uses(scope).any(is_assigned))
            && !self.local(scope).ty.as_ref().is_some_and(types::is_scalar)
    }

    /// Whether the present piece fills that slot.
    fn fills_here(&self, scope: ScopeId, slot: usize) -> bool {
        !self.layout.variants[self.piece].restores.contains(&(scope, Restore::Slot(slot)))
    }

    /// Whether that piece may have put a borrow that does not last into the local.
    fn may_hide_borrow(&self, scope: ScopeId, exit: usize) -> bool {
        let is_assigned = |(node, how): (usize, _)| {
            matches!(how, Use::Assign)
                && self.graph.nodes[node].piece == self.graph.nodes[exit].piece
        };
        let local = self.local(scope);
        self.graph.scopes[scope].may_hide_borrow
            && (self.is_set_before(scope, exit) || self.uses(scope).any(is_assigned))
            && !local.ty.as_ref().is_some_and(types::is_scalar)
    }

    /// Refuses to serialise a `RangeInclusive` that this piece may have used up.
    fn range_checks(&self, exit: usize, target: PieceId) -> TokenStream {
        let advances = |&node: &usize| match self.graph.nodes[node].event {
            _ if node > exit || self.graph.nodes[node].piece != self.piece => false,
            Event::Use { how: Use::Method(name, _), .. } => {
                types::lists(types::ITERATOR_ADVANCERS, name)
            }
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

    /// How many of a piece's locals its arm binds under their own names. The others get a `let`.
    fn bound_directly(&self, piece: PieceId) -> usize {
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
                && self.graph.scopes[scope].block == id(&self.program.body)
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
        if self.relays.contains(piece) {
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
