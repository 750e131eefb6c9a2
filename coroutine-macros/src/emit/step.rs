//! Prints the step: the `match` that has an arm for each piece, and the jumps between the arms.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Lifetime;

use super::Emitter;
use super::pieces::as_block;
use super::relays::Relays;
use super::state::Field;
use crate::analysis::flow::{Graph, Origin, PieceId};
use crate::ir::{Branch, Jump, Local};
use crate::plan::{Layout, Restore};
use crate::syntax::tokens::{hygienic, located, returned_name, step_name};
use crate::syntax::types;

/// The form of the `match`. LLVM threads no jump through the head of a loop, so two kinds of body
/// get a form that keeps their usual resume off it.
#[derive(Clone, Copy, PartialEq)]
pub enum Dispatch {
    Plain,
    /// It also matches on whether it is the first round, which LLVM then peels off. With a child,
    /// that would double the code at each level.
    Rounds,
    /// The last piece is a call, and the only suspension. It follows the `match`.
    Wrapper(PieceId),
}

impl Dispatch {
    pub fn of(graph: &Graph, layout: &Layout) -> Self {
        let origins = || graph.pieces.iter().map(|piece| piece.origin);
        let (last, resting) =
            (graph.pieces.len() - 1, origins().filter(|origin| origin.is_resting()).count());
        // LLVM sees through one passing piece by itself, unless the state has two tags.
        let free = usize::from(layout.residents.is_empty());
        // The start is a resting piece too.
        if resting == 2 && graph.pieces[last].origin.is_call() {
            Self::Wrapper(last)
        } else if graph.pieces.len() - resting > free && !origins().any(Origin::is_call) {
            Self::Rounds
        } else {
            Self::Plain
        }
    }
}

fn label(name: &str) -> Lifetime {
    Lifetime::new(name, Span::mixed_site())
}

impl Emitter<'_> {
    pub(super) fn step(&mut self) -> TokenStream {
        let is_wrapper = matches!(self.dispatch, Dispatch::Wrapper(_));
        let origins = || self.graph.pieces.iter().map(|piece| piece.origin);
        let has_call = !is_wrapper && origins().any(Origin::is_call);
        let loops = has_call || !origins().all(Origin::is_resting);
        // Taking the whole enum out would copy a wrapper's child once more, if that is a parameter.
        let may_copy_child = is_wrapper
            && self.program.parameters.iter().any(|&local| self.program.locals[local].maybe_large);
        let peeks = has_call || may_copy_child || self.state.inner.is_some();
        if !peeks {
            self.relays = Relays::find(self.graph, self.layout);
        }
        let mut pieces = self.pieces();
        pieces.retain(|(piece, _)| !self.relays.contains(*piece));
        let call = pieces.pop_if(|_| is_wrapper);
        let mut step = self.choice(&pieces, peeks);
        if let Some((piece, code)) = &call {
            step = self.then_call(&step, *piece, code);
        }
        if loops {
            let label = label("'step");
            step = quote!(#label: loop { #step });
        }
        let (input, is_first, witnesses) =
            (hygienic("input"), hygienic("is_first"), self.witnesses());
        let input = self.function.sent().map(|_| quote!(let mut #input = co_rt::Some(#input);));
        let round = (self.dispatch == Dispatch::Rounds).then(|| quote!(let mut #is_first = true;));
        let world = self.world_in_a_local();
        quote!(#input #world #witnesses #round #step)
    }

    /// See the runtime's `ThisResume`.
    fn world_in_a_local(&self) -> Option<TokenStream> {
        let (context, graph) = (self.program.context?, self.graph);
        let Local { name, ty, mutable: false, .. } = &self.program.locals[context] else {
            return None;
        };
        let is_lent = matches!(types::unwrapped(ty.as_ref()?), syn::Type::Reference(it) if it.mutability.is_some() && it.lifetime.is_none());
        let mut stored = self.state.variants.iter().flat_map(|variant| &variant.fields);
        (is_lent
            && stored.any(|field| graph.scopes[field.scope].may_hide_borrow)
            && self.program.locals[context].mentions > 0)
            .then(|| {
                let binding = quote_spanned!(name.span()=> mut #name);
                quote!(let #binding = co_rt::ThisResume(#name); let #name = #name.get();)
            })
    }

    /// The `match`. If it `peeks`, each arm takes its own variant out of the machine.
    fn choice(&mut self, pieces: &[(PieceId, TokenStream)], peeks: bool) -> TokenStream {
        let (state, ended, is_first) = (hygienic("state"), hygienic("ended"), hygienic("is_first"));
        let has_rounds = self.dispatch == Dispatch::Rounds;
        let mut arms = TokenStream::new();
        for (piece, code) in pieces {
            let (pattern, code) = self.entry(*piece, code, peeks);
            let code = as_block(code, Span::call_site());
            arms.extend(quote!(#pattern => #code));
        }
        let scrutinee = match (peeks, has_rounds) {
            (true, true) => quote!(&mut *#state),
            (true, false) => quote!(#state),
            (false, _) => self.take_state(),
        };
        let scrutinee = self.in_round(is_first, scrutinee);
        let (other, end) = (self.in_round(quote!(_), quote!(#ended)), self.end());
        let (function, name) = (self.function.name(), &self.state.name);
        quote! {
            match #scrutinee {
                #arms
                #other => co_rt::resumed_after_end(#function, matches!(#ended, #name::Finished)),
            }
            #end
        }
    }

    /// Pairs `state` with whether it is the first round, if the `match` looks at that.
    fn in_round(&self, is_first: impl ToTokens, state: TokenStream) -> TokenStream {
        if self.dispatch == Dispatch::Rounds { quote!((#is_first, #state)) } else { state }
    }

    /// The form for [`Dispatch::Wrapper`].
    fn then_call(
        &mut self,
        choice: &TokenStream,
        call: PieceId,
        code: &TokenStream,
    ) -> TokenStream {
        let (pattern, code) = self.entry(call, code, true);
        let (state, label, peek, end) =
            (hygienic("state"), label("'call"), self.state.peek(call, None), self.end());
        quote! {
            #label: {
                if let #peek = #state { break #label; }
                co_rt::unlikely();
                #choice
            }
            #[allow(unreachable_code)]
            let #pattern = #state else { co_rt::never() };
            #code #end
        }
    }

    /// Whether the arm of `piece` can be the first that a resume runs.
    fn begins_resume(&self, piece: PieceId) -> bool {
        self.graph.pieces[piece].origin.is_resting() || !self.relays.to(piece).is_empty()
    }

    /// What follows a piece that may run off the end of the body.
    fn end(&self) -> Option<TokenStream> {
        let end =
            if self.function.returns_unit() { quote!(return) } else { quote!(co_rt::never()) };
        self.graph.falls_off.then(|| quote!(#[allow(unreachable_code)] #end;))
    }

    fn take_state(&self) -> TokenStream {
        let (state, name) = (hygienic("state"), &self.state.name);
        quote!(co_rt::replace(#state, #name::Panicked))
    }

    /// The pattern for a piece and its code. If it `peeks`, it is matched while still in the machine.
    fn entry(
        &mut self,
        piece: PieceId,
        code: &TokenStream,
        peeks: bool,
    ) -> (TokenStream, TokenStream) {
        let (state, at, name, input) =
            (hygienic("state"), hygienic("at"), self.state.name.clone(), hygienic("input"));
        let (residents, mut own) = self.field_patterns(piece);
        own.extend(self.state.variants[piece].child.as_ref().map(|_| quote!(..)));
        let is_rare = match self.dispatch {
            Dispatch::Plain => piece == 0 || !self.begins_resume(piece),
            Dispatch::Rounds => piece == 0,
            Dispatch::Wrapper(_) => false,
        };
        let mut first = if is_rare { quote!(co_rt::unlikely();) } else { quote!() };
        let sent = self.function.sent().filter(|_| self.layout.variants[piece].takes_input);
        first.extend(sent.map(|pattern| quote!(let #pattern = #input.take().unwrap();)));
        let whole = self.state.variant(piece, &residents, &own);
        let is_resting = self.graph.pieces[piece].origin.is_resting();
        if !peeks {
            let whole = self.in_round(is_resting, whole);
            let relays = self
                .relays
                .to(piece)
                .iter()
                .map(|&relay| self.in_round(true, self.state.variant(relay, &residents, &own)));
            return (quote!(#whole #(| #relays)*), quote!(#first #code));
        }
        let (poll, mut lenders) = (self.poll(piece), [quote!(), quote!()]);
        for (scope, restore) in self.lenders(piece) {
            if let Some(Field { name, .. }) = self.state.variants[piece].field(scope, restore) {
                let saved = Self::waiting_name(name);
                lenders[usize::from(restore != Restore::Resident)].extend(quote!(#name: #saved,));
            }
        }
        let peek = self.state.peek_with(piece, Some(&hygienic("child")), &lenders[0], &lenders[1]);
        let take = match self.state.inner.as_ref().filter(|_| self.layout.variants[piece].in_place)
        {
            Some(inner) => {
                let variant = &self.state.variants[piece].name;
                quote! {
                    let #name::Running { #residents #at } = #state else { co_rt::never() };
                    let #inner::#variant { #own } = co_rt::replace(#at, #inner::Stepping) else { co_rt::never() };
                }
            }
            None if residents.is_empty() && own.is_empty() => quote!(*#state = #name::Panicked;),
            None => {
                let taken = self.take_state();
                quote!(let #whole = #taken else { co_rt::never() };)
            }
        };
        (self.in_round(is_resting, peek), quote!(#first #poll #take #code))
    }

    /// What a generator passes on of its context.
    fn forwarded_context(&self, span: Span) -> TokenStream {
        let context = self.function.context_name();
        match self.function.context.as_ref().map(|lent| types::unwrapped(&lent.ty)) {
            None => quote_spanned!(span=> ()),
            Some(syn::Type::Reference(syn::TypeReference {
                lifetime: None, mutability, ..
            })) => {
                quote_spanned!(span=> &#mutability *#context)
            }
            Some(_) => quote_spanned!(span=> co_rt::Forward(&#context)),
        }
    }

    /// Resumes the child where it is, and goes on only once that has returned.
    fn poll(&mut self, piece: PieceId) -> Option<TokenStream> {
        let field = self.state.variants[piece].child.clone()?;
        let (child, step, returned) = (
            hygienic("child"),
            step_name(),
            returned_name(&self.function.names, self.graph.pieces[piece].span),
        );
        let span = crate::syntax::tokens::near(self.graph.pieces[piece].span);
        let (context, frame) = (self.function.context_name(), self.function.frame_name());
        let (branch, mut before) = (self.branch(piece), TokenStream::new());
        self.piece = piece;
        before.extend(branch.map(|branch| self.reach_lenders(piece, branch)));
        let call = if self.function.yields.is_some() {
            let context = self.forwarded_context(span);
            let call = located(quote_spanned!(span=> #step.delegate(#child, #context)), span);
            match branch {
                Some(Branch::Borrower(borrower)) => self.delegation(borrower, &call, &context),
                _ => call,
            }
        } else {
            let driver = branch.map(|branch| self.driver(branch, &mut before)).into_iter();
            let call = hygienic(match (branch, self.program.has_defer) {
                (Some(_), _) => "drive",
                (None, true) => "call_unless_stopping",
                (None, false) => "call",
            });
            let arguments =
                [quote!(#child,), quote!(#context, #frame)].map(|part| located(part, span));
            let [first, last] = arguments;
            located(quote!(#step.#call(#first #(#driver,)* #last)), span)
        };
        self.lent.clear();
        let call = if before.is_empty() { call } else { quote!({ #before #call }) };
        let check = self.derive_check(&field, &quote_spanned!(span=> *#child), span);
        let suspend = self.jump(Jump::Stop, None, Span::call_site());
        let is_running = self.program.has_defer.then(|| quote!(&& !#step.is_stopping()));
        Some(quote!(#check let #returned = #call; if #returned.is_none() #is_running { #suspend; }))
    }

    /// Leaves for the next piece without suspending.
    pub(super) fn go_to(&mut self, exit: usize, target: PieceId) -> TokenStream {
        let (save, input) = (self.save(exit, target), hygienic("input"));
        let context = self.function.context_name();
        let input = self.layout.variants[target]
            .takes_input
            .then(|| quote!(#input = co_rt::Some(#context);));
        let (call, step) = (label("'call"), label("'step"));
        let jump = if self.dispatch == Dispatch::Wrapper(target) {
            quote!(break #call)
        } else if self.dispatch == Dispatch::Rounds && self.begins_resume(self.piece) {
            let is_first = hygienic("is_first");
            quote!(#is_first = false; continue #step)
        } else {
            quote!(continue #step)
        };
        quote!(#save #input #jump;)
    }
}
