//! Prints the step: an arm for each piece, and the jumps between the arms.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Lifetime;

use super::Emitter;
use super::lines::{self, Block, Declares, Line, Lines, Target};
use crate::analysis::flow::PieceId;
use crate::ir::Local;
use crate::plan::{Dispatch, Field, Restore};
use crate::syntax::tokens::{hygienic, step_name};
use crate::syntax::types;

struct Arm {
    pattern: TokenStream,
    guard: Option<TokenStream>,
    lines: Lines,
    /// It may store a variant for another arm to go on from.
    leads_on: bool,
}

impl ToTokens for Arm {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { pattern, guard, lines, .. } = self;
        let guard = guard.iter();
        tokens.extend(quote!(#pattern #(if #guard)* => { #(#lines)* }));
    }
}

fn step_label() -> Lifetime {
    Lifetime::new("'step", Span::mixed_site())
}

impl Emitter<'_> {
    pub(super) fn step(&mut self) -> TokenStream {
        let pieces = self.pieces();
        let leads_on = |code: &Lines| lines::targets(code).contains(&Target::NextArm);
        let goes_on = pieces.iter().any(|(_, code)| leads_on(code));
        let arm = |(piece, code)| {
            let (leads_on, (pattern, mut all)) = (leads_on(&code), self.entry(piece));
            all.extend(code);
            self.finish(piece, &mut all, goes_on);
            let (step, is_guarded) = (step_name(), self.layout.relays.is_guarded(piece));
            Arm {
                pattern,
                guard: is_guarded.then(|| quote!(!#step.is_stopping())),
                lines: all,
                leads_on,
            }
        };
        let arms: Vec<_> = pieces.into_iter().map(arm).collect();
        let step = match self.layout.dispatch {
            Dispatch::Sequence if self.graph.pieces.len() == 2 => self.wrapper(&arms),
            Dispatch::Sequence => self.sequence(&arms),
            _ if goes_on => {
                let (label, choice) = (step_label(), self.choice(&arms));
                quote!(#label: loop { #choice })
            }
            _ => self.choice(&arms),
        };
        let (input, is_first, witnesses) =
            (hygienic("input"), hygienic("is_first"), self.witnesses());
        let input = self.function.sent().map(|_| quote!(let mut #input = co_rt::Some(#input);));
        let round = self.has_rounds().then(|| quote!(let mut #is_first = true;));
        let world = self.world_in_a_local();
        let scalars = self.scalar_checks();
        let frame = self.function.frame_name();
        let alias =
            self.frame_alias().map(|alias| quote!(macro_rules! #alias { () => { #frame }; }));
        quote!(#scalars #alias #input #world #witnesses #round #step)
    }

    fn has_rounds(&self) -> bool {
        self.layout.dispatch == Dispatch::Rounds
    }

    /// Whether the variant is matched while it is in the machine, for its arm to take it out.
    fn peeks(&self) -> bool {
        self.state.inner.is_some() || self.graph.pieces.iter().any(|piece| piece.origin.is_call())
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

    /// Completes the lines of an arm. If any arm `goes_on`, running off the end of this would too.
    ///
    /// In a loop, each `continue` stays. With one way back for all arms, LLVM makes slower code.
    fn finish(&self, piece: PieceId, code: &mut Lines, goes_on: bool) {
        *code = lines::tidied(std::mem::take(code));
        if self.graph.pieces[piece].falls_off && !self.function.returns_unit() {
            code.push(Line::diverging(quote!(#[allow(unreachable_code)] co_rt::never();)));
        } else if self.graph.pieces[piece].falls_off && goes_on {
            lines::append(code, vec![Line::diverging(quote!(return;))]);
        }
        if self.layout.dispatch == Dispatch::Sequence {
            let label = Some((Target::NextArm, step_label()));
            *code = vec![Line::Block(Block { label, ..Block::of(std::mem::take(code)) })];
            *code = lines::tidied(std::mem::take(code));
        }
    }

    /// The form for [`Dispatch::Sequence`]. The arms that lead to no other end it, in a `match`.
    fn sequence(&self, arms: &[Arm]) -> TokenStream {
        let leading = arms.iter().rposition(|arm| arm.leads_on).map_or(0, |last| last + 1);
        let (state, choice) = (hygienic("state"), self.choice(&arms[leading..]));
        let tests = arms[..leading].iter().map(|Arm { pattern, guard, lines, .. }| {
            let guard = guard.iter();
            quote!(if let #pattern = #state #(&& #guard)* { #(#lines)* })
        });
        quote!(#(#tests)* #choice)
    }

    /// The same for a body whose only suspension is a call. LLVM then gets to that with one test.
    fn wrapper(&self, arms: &[Arm]) -> TokenStream {
        let (state, is_calling) = (hygienic("state"), self.state.peek(1, None));
        let (Arm { pattern, lines, .. }, rare) = (&arms[1], self.choice(&arms[..1]));
        quote! {
            if let #is_calling = #state {} else {
                co_rt::unlikely();
                #rare
            }
            #[allow(unreachable_code)]
            let #pattern = #state else { co_rt::never() };
            #(#lines)*
        }
    }

    fn choice(&self, arms: &[Arm]) -> TokenStream {
        let (state, function, name) = (hygienic("state"), self.function.name(), &self.state.name);
        let scrutinee = match (self.peeks(), self.has_rounds()) {
            (true, true) => quote!(&mut *#state),
            (true, false) => quote!(#state),
            (false, _) => self.take_state(),
        };
        let scrutinee = self.in_round(hygienic("is_first"), scrutinee);
        let finished = self.in_round(quote!(_), quote!(#name::Finished));
        quote! {
            match #scrutinee {
                #(#arms)*
                #finished => co_rt::resumed_after(#function, "finished"),
                _ => co_rt::resumed_after(#function, "panicked"),
            }
        }
    }

    /// Pairs `state` with whether it is the first round, if the `match` looks at that.
    fn in_round(&self, is_first: impl ToTokens, state: TokenStream) -> TokenStream {
        if self.has_rounds() { quote!((#is_first, #state)) } else { state }
    }

    /// Whether the arm of `piece` can be the first that a resume runs.
    fn begins_resume(&self, piece: PieceId) -> bool {
        self.graph.pieces[piece].origin.is_resting() || !self.layout.relays.to(piece).is_empty()
    }

    fn take_state(&self) -> TokenStream {
        let (state, name) = (hygienic("state"), &self.state.name);
        quote!(co_rt::replace(#state, #name::Panicked))
    }

    /// The pieces whose variants the arm of `piece` is for.
    fn sources(&self, piece: PieceId) -> impl Iterator<Item = PieceId> {
        let relays = &self.layout.relays;
        relays
            .has_variant(piece)
            .then_some(piece)
            .into_iter()
            .chain(relays.to(piece).iter().copied())
    }

    /// The pattern of an arm, given that of each of its variants.
    fn alternatives(
        &self,
        piece: PieceId,
        pattern: impl Fn(PieceId) -> TokenStream,
    ) -> TokenStream {
        let all = self.sources(piece).map(|source| {
            let is_resting = self.graph.pieces[source].origin.is_resting();
            self.in_round(is_resting, pattern(source))
        });
        quote!(#(#all)|*)
    }

    /// The pattern for a piece, and the lines that its arm begins with.
    fn entry(&mut self, piece: PieceId) -> (TokenStream, Lines) {
        let is_rare = match self.layout.dispatch {
            Dispatch::Plain => piece == 0 || !self.begins_resume(piece),
            Dispatch::Rounds => piece == 0,
            Dispatch::Sequence => piece == 0 && self.graph.pieces.len() > 2,
        };
        let mut first = if is_rare { quote!(co_rt::unlikely();) } else { quote!() };
        let sent = self.function.sent().filter(|_| self.layout.variants[piece].takes_input);
        let input = hygienic("input");
        first.extend(sent.map(|pattern| quote!(let #pattern = #input.take().unwrap();)));
        let (residents, own) = self.field_patterns(piece);
        let pattern = if self.peeks() {
            first.extend(self.poll(piece));
            first.extend(self.take(piece, &residents, &own));
            self.peek(piece)
        } else {
            self.alternatives(piece, |source| self.state.variant(source, &residents, &own))
        };
        (pattern, vec![Line::declaring(Declares::Locals, first)])
    }

    /// The pattern that binds the child of `piece` and what is lent to it, where they are.
    fn peek(&self, piece: PieceId) -> TokenStream {
        let (mut residents, mut own) = (quote!(), quote!());
        for (scope, restore) in self.lenders(piece) {
            if let Some(Field { name, .. }) = self.state.variants[piece].field(scope, restore) {
                let saved = Self::waiting_name(name);
                if restore == Restore::Resident { &mut residents } else { &mut own }
                    .extend(quote!(#name: #saved,));
            }
        }
        let child = hygienic("child");
        self.alternatives(piece, |source| {
            self.state.peek_with(source, (source == piece).then_some(&child), &residents, &own)
        })
    }

    /// Takes the variant out of the machine, and binds its fields to these patterns.
    fn take(&self, piece: PieceId, residents: &TokenStream, own: &TokenStream) -> TokenStream {
        let (state, at, name) = (hygienic("state"), hygienic("at"), &self.state.name);
        let take = |taken: TokenStream, pattern: &dyn Fn(PieceId, TokenStream) -> TokenStream| {
            let all = self.sources(piece).map(|source| {
                let rest = self.state.variants[source].child.as_ref().map(|_| quote!(..));
                pattern(source, quote!(#own #rest))
            });
            match &all.collect::<Vec<_>>()[..] {
                [one] => quote!(let #one = #taken else { co_rt::never() };),
                all => quote!(let (#(#all)|*) = #taken else { co_rt::never() };),
            }
        };
        match self.state.inner.as_ref().filter(|_| self.layout.variants[piece].in_place) {
            Some(inner) => {
                let take = take(quote!(co_rt::replace(#at, #inner::Stepping)), &|source, own| {
                    let variant = &self.state.variants[source].name;
                    quote!(#inner::#variant { #own })
                });
                quote!(let #name::Running { #residents #at } = #state else { co_rt::never() }; #take)
            }
            None if residents.is_empty() && own.is_empty() => quote!(*#state = #name::Panicked;),
            None => {
                take(self.take_state(), &|source, own| self.state.variant(source, residents, &own))
            }
        }
    }

    /// Leaves for the next piece without suspending.
    pub(super) fn go_to(&mut self, exit: usize, target: PieceId) -> Lines {
        let (mut code, context) = (self.save(exit, target), self.function.context_name());
        let (input, is_first, label) = (hygienic("input"), hygienic("is_first"), step_label());
        if self.layout.variants[target].takes_input {
            code.extend(quote!(#input = co_rt::Some(#context);));
        }
        if self.has_rounds() && self.begins_resume(self.piece) {
            code.extend(quote!(#is_first = false;));
        }
        let jump = match self.layout.dispatch {
            Dispatch::Sequence => quote!(break #label;),
            _ => quote!(continue #label;),
        };
        vec![Line::code(code), Line::Jump(Target::NextArm, jump)]
    }
}
