//! Prints what lends a child its loans at each resume.
//!
//! The child is resumed where it is in the enum, so the locals that it borrows are used there too.

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::{Emitter, lent_parameter};
use crate::analysis::flow::PieceId;
use crate::ir::{Borrower, Branch, Loan, LocalId, Points, Recipe};
use crate::plan::{Restore, ScopeId};
use crate::syntax::tokens::list;
use crate::syntax::tokens::{hygienic, near, step_name};

/// The place of the parameter with this index in the step's list of loans.
pub fn loan_place(index: usize) -> TokenStream {
    let (loans, rest) = (hygienic("loans"), vec![syn::Index::from(1); index]);
    quote!(#loans #(.#rest)*.0)
}

fn slot(borrower: &Borrower, index: usize) -> Ident {
    format_ident!("{}_slot{index}", borrower.witness, span = Span::mixed_site())
}

impl<'a> Emitter<'a> {
    pub(super) fn branch(&self, piece: PieceId) -> Option<&'a Branch> {
        self.graph.pieces[piece].origin.branch()
    }

    fn scope_at(&self, piece: PieceId, local: LocalId) -> Option<ScopeId> {
        let cut = self.graph.pieces[piece].cut;
        self.graph
            .scopes
            .iter()
            .position(|scope| scope.local == local && scope.nodes.contains(&cut))
    }

    /// The locals that the call of `piece` needs and cannot make again, with how each is stored.
    pub(super) fn lenders(&self, piece: PieceId) -> Vec<(ScopeId, Restore)> {
        let needs = self.branch(piece).map(Branch::needs).unwrap_or_default();
        let tested = self.branch(piece).map(Branch::tested).unwrap_or_default();
        let is_lender = |&(scope, restore): &(ScopeId, Restore)| {
            let needs = if self.layout.recipes.contains(&scope) { &tested } else { &needs };
            needs.contains(&self.graph.scopes[scope].local)
                && matches!(
                    restore,
                    Restore::Saved | Restore::Resident | Restore::Loan(_) | Restore::Lodged
                )
        };
        self.layout.variants[piece].restores.iter().copied().filter(is_lender).collect()
    }

    /// Names a `&mut` to each of those, and has the printer go through it.
    pub(super) fn reach_lenders(&mut self, piece: PieceId, branch: &Branch) -> TokenStream {
        let mut code: TokenStream =
            self.graph.pieces[piece].items.iter().map(|(.., item)| (*item).clone()).collect();
        let mut lenders = self.lenders(piece);
        lenders.sort_by_key(|&(scope, _)| (self.layout.recipes.contains(&scope), scope));
        for (scope, restore) in lenders {
            let (local, id) = (self.local(scope), self.graph.scopes[scope].local);
            let name = match local.shadowed {
                true => format_ident!("lender{scope}", span = Span::mixed_site()),
                false => local.name.clone(),
            };
            let field = self.state.variants[piece]
                .field(scope, restore)
                .map(|field| Self::waiting_name(&field.name));
            let (lends, value) = (
                branch.lends(Some(id)),
                match local.loan.map(loan_place) {
                    Some(place) => quote!(#place.as_mut().unwrap()),
                    None => quote!(#field),
                },
            );
            code.extend(match (restore, self.layout.carried.get(&scope).and_then(|c| c.lodged.as_ref())) {
                (Restore::Lodged, Some(witness)) => quote! {
                    #[allow(unused_variables)] let #name;
                    co_rt::when!(#lends, #name = #lends.recall(#value, co_rt::probe_of!(&mut #witness)), ());
                },
                _ if self.layout.recipes.contains(&scope) => self.shed_or_stored(scope, &name, &value),
                _ => quote!(#[allow(unused_variables)] let #name = #value;),
            });
            self.lent.insert(id, name);
        }
        code
    }

    /// Names a reference to a local that its recipe makes again, or else to what is `stored` of it.
    fn shed_or_stored(
        &mut self,
        scope: ScopeId,
        name: &Ident,
        stored: &TokenStream,
    ) -> TokenStream {
        let (local, id) = (self.local(scope), self.graph.scopes[scope].local);
        let Recipe { view, witness, .. } = local.recipe.as_ref().expect("it has been shed");
        let views = self.views(&[&view.needs[..], &[id]].concat(), &quote!(co_rt::like!(#witness)));
        let (own, again) = (&local.name, format_ident!("again{scope}", span = Span::mixed_site()));
        quote! {
            let #again;
            let #name = co_rt::unshed!(#witness, &*#stored, { #views #again = #own; &#again });
        }
    }

    /// Makes the views among `needs` again.
    fn views(&mut self, needs: &[LocalId], applies: &TokenStream) -> TokenStream {
        let (mut needs, mut code) = (needs.to_vec(), TokenStream::new());
        needs.retain(|need| !self.lent.contains_key(need));
        let mut scopes: Vec<_> =
            needs.iter().filter_map(|&need| self.scope_at(self.piece, need)).collect();
        scopes.sort_unstable();
        scopes.dedup();
        let view_of = |scope| {
            let local = self.local(scope);
            local
                .view
                .as_ref()
                .or(local.recipe.as_ref().map(|recipe| &recipe.view))
                .map(|view| (scope, local, view))
        };
        let views: Vec<_> = scopes.into_iter().filter_map(view_of).collect();
        for group in views.chunk_by(|a, b| Rc::ptr_eq(a.2, b.2)) {
            let (scope, local, view) = group[0];
            if local.view.is_some() {
                code.extend(self.check_view(scope, view, Some(applies)));
            }
            let is_needed = |name: &Ident| group.iter().any(|(_, local, _)| local.name == *name);
            code.extend(self.bind_again(view, near(local.name.span()), is_needed));
        }
        code
    }

    /// Statements that name `lends` anew, with fresh lifetimes, and its slots.
    fn slots(borrower: &Borrower, from: &Ident) -> TokenStream {
        let (lends, count) = (hygienic("lends"), borrower.loans.len());
        let slots = list((0..count).map(|index| slot(borrower, index)).map(|slot| quote!(#slot)));
        let shape = list((0..count).map(|_| quote!(())));
        quote!(let #lends = co_rt::like!(#from); let #slots = #lends.slots(#shape);)
    }

    /// Names a probe for the type of each closure in the call.
    fn closure_probes(borrower: &Borrower) -> TokenStream {
        let probe = |witness| {
            let name = format_ident!("{witness}_now", span = Span::mixed_site());
            quote!(let #name = co_rt::probe_of!(#witness);)
        };
        borrower.closure_witnesses().map(probe).collect()
    }

    fn receiver(&mut self, borrower: &Borrower) -> Option<TokenStream> {
        let Loan::Receiver(place, _) = borrower.loans.first()? else { return None };
        let (lends, slot) = (hygienic("lends"), slot(borrower, 0));
        let views = self.views(&borrower.receiver_needs, &quote!(#lends.lends_receiver()));
        // A view is made in the macro, so a borrow of it would not get out.
        let is_view = place.local().is_some_and(|local| {
            self.program.locals[local].view.is_some() && !self.lent.contains_key(&local)
        });
        let (span, place) = (near(place.span), self.expr(place));
        let loans = if is_view {
            quote!(#place, #place)
        } else {
            quote_spanned!(span=> &mut #place, &#place)
        };
        Some(quote_spanned!(span=> co_rt::receiver!(#lends.lends(), #slot, { #views } #loans)))
    }

    /// Names `lends` and the list `given` for `resume`. `receiver` has been borrowed already.
    fn give(
        &mut self,
        borrower: &Borrower,
        from: &Ident,
        receiver: Option<&Ident>,
        resume: &TokenStream,
    ) -> TokenStream {
        let (lends, given) = (hygienic("lends"), hygienic("given"));
        let result = hygienic("resumed");
        let views = self.views(&borrower.argument_needs, &quote!(#lends.lends()));
        let mut loans = Vec::new();
        for (index, loan) in borrower.loans.iter().enumerate() {
            let slot = slot(borrower, index);
            loans.push(match (loan, receiver) {
                (Loan::Kept(name), _) => quote!(#slot.reborrow(#name)),
                (Loan::Argument(again), _) => {
                    let (span, again) = (near(again.span), self.expr(again));
                    quote_spanned!(span=> #slot.give(#again))
                }
                (Loan::Closure(again, arity, witness), _) => {
                    let (span, again) = (near(again.span), self.expr(again));
                    let (give, witness) = (
                        format_ident!("give_closure{arity}"),
                        format_ident!("{witness}_now", span = Span::mixed_site()),
                    );
                    quote_spanned!(span=> #slot.#give(&#witness, &mut #again))
                }
                (Loan::Function(again), _) => {
                    let is_unique =
                        again.local().is_some_and(|local| self.program.locals[local].mutable);
                    let borrow =
                        if is_unique || again.local().is_none() { quote!(&mut) } else { quote!(&) };
                    let (span, again) = (near(again.span), self.expr(again));
                    quote_spanned!(span=> #slot.give_function(#borrow #again))
                }
                (Loan::Receiver(..), Some(receiver)) => quote!(#slot.reborrow(&mut #receiver)),
                (Loan::Receiver(..), None) => self.receiver(borrower).unwrap_or_default(),
            });
        }
        let (slots, loans) = (Self::slots(borrower, from), list(loans.into_iter()));
        quote!(#slots #views let #result = match #loans { #given => #resume }; #result)
    }

    /// The runtime's `Driver` for `branch`. It needs the statements that are added to `before`.
    pub(super) fn driver(&mut self, branch: &Branch, before: &mut TokenStream) -> TokenStream {
        let context = lent_parameter(self.function.context.as_ref(), "context");
        let borrower = match branch {
            Branch::Own => return quote!(co_rt::Own),
            Branch::Group(branches) => {
                let drivers: Vec<_> =
                    branches.iter().map(|inner| self.driver(inner, before)).collect();
                let lends = branch.lends(None);
                return quote!(#lends.or_own((#(#drivers,)*)));
            }
            Branch::Condition(test, needs) => {
                let (views, test) = (self.views(needs, &quote!(co_rt::Yes)), self.expr(test));
                let frame = lent_parameter(self.function.frame.as_ref(), "frame");
                return quote!(co_rt::until(|#[allow(unused_variables)] #context, #[allow(unused_variables)] #frame| { #views #test }));
            }
            Branch::Borrower(borrower) => borrower,
        };
        let Borrower { witness, kept_witness, kept, borrows_context, .. } = borrower;
        let [lends, given, machine, world, frame, stops] =
            ["lends", "given", "machine", "world", "lent_frame", "stops"].map(hygienic);
        let own = format_ident!("{witness}_now", span = Span::mixed_site());
        before.extend(quote!(let #own = co_rt::like!(#witness);));
        // In the closure, rustc would take the receiver to be borrowed uniquely.
        let is_early =
            matches!(borrower.loans.first(), Some(Loan::Receiver(_, false))) && !borrows_context;
        let receiver =
            is_early.then(|| format_ident!("{witness}_receiver", span = Span::mixed_site()));
        if let Some(receiver) = &receiver {
            let (slots, loan) = (Self::slots(borrower, &own), self.receiver(borrower));
            before.extend(quote!(let mut #receiver = { #slots #loan };));
        }
        before.extend(Self::closure_probes(borrower));
        let (driver, parameter, resume, world) = match borrows_context {
            true => (quote!(world_driver), context, quote!(resume_apart), None),
            false => (quote!(driver), quote!(#world), quote!(resume), Some(quote!(#world,))),
        };
        let span = near(self.graph.pieces[self.piece].span);
        let resume = crate::syntax::tokens::located(resume, span);
        let resume = quote_spanned!(span=> #lends.#resume(#machine, #given, #world #frame, #stops));
        let give = self.give(borrower, &own, receiver.as_ref(), &resume);
        quote_spanned! {span=>
            co_rt::when!(
                #own.lends(),
                #own.#driver(co_rt::probe_of!(#kept_witness), |#machine, (#(#kept,)*), #[allow(unused_variables)] #parameter, #frame, #stops| {
                    #give
                }),
                #own.lends().own()
            )
        }
    }

    /// In a generator: resumes the child with its loans, or else makes the `ordinary` call.
    pub(super) fn delegation(
        &mut self,
        borrower: &Borrower,
        ordinary: &TokenStream,
        context: &TokenStream,
    ) -> TokenStream {
        let Borrower { witness, kept_witness, kept, borrows_context, .. } = borrower;
        let [lends, given, machine, child] = ["lends", "given", "machine", "child"].map(hygienic);
        let (span, step) = (near(self.graph.pieces[self.piece].span), step_name());
        let context = if *borrows_context { quote!(()) } else { context.clone() };
        let resume =
            quote_spanned!(span=> #lends.delegate(#machine, #given, &mut *#step, #context));
        let (probes, give) =
            (Self::closure_probes(borrower), self.give(borrower, witness, None, &resume));
        quote_spanned! {span=>
            co_rt::when!(co_rt::like!(#witness).lends().negated(), #ordinary, {
                let (#machine, (#(#kept,)*)) = co_rt::like!(#witness).open(#child, co_rt::probe_of!(#kept_witness));
                #probes #give
            })
        }
    }

    /// Whether the local of `scope` is lent in the call of `piece`, if nothing else keeps it there.
    pub(super) fn lodging(&self, piece: PieceId, scope: ScopeId) -> Option<TokenStream> {
        let is_lodged = self.layout.variants[piece].restores.contains(&(scope, Restore::Lodged));
        self.branch(piece)
            .filter(|_| is_lodged)
            .map(|branch| branch.lends(Some(self.graph.scopes[scope].local)))
    }

    /// Gives the lodged locals of `target` their types, and puts back the `&mut` loans that it needs.
    pub(super) fn return_loans(&self, target: PieceId) -> TokenStream {
        let mut code = TokenStream::new();
        for &(scope, restore) in &self.layout.variants[target].restores {
            let (local, place) = (self.local(scope), self.place(scope));
            let loan = local.loan.filter(|_| local.points != Points::Outside).map(loan_place);
            let put_back = loan
                .map(|loan| quote_spanned!(near(local.name.span())=> #loan = co_rt::Some(#place)));
            if let (Restore::Lodged, Some(lends)) = (restore, self.lodging(target, scope)) {
                let witness = &self.layout.carried[&scope].lodged;
                code.extend(quote!(co_rt::types_only! { co_rt::same_type(&#witness, &#place); }));
                code.extend(put_back.map(|put_back| quote!(co_rt::when!(#lends, #put_back, ());)));
            } else if let (Restore::Loan(_), Some(put_back)) = (restore, put_back) {
                code.extend(quote!(#put_back;));
            }
        }
        code
    }

    /// Once the child has returned, a lodged local goes into the slot that it would have had.
    pub(super) fn unlodge(
        &self,
        piece: PieceId,
        scope: ScopeId,
        saved: &Ident,
    ) -> Option<TokenStream> {
        let exit = self.graph.nodes[self.graph.pieces[piece].cut].before[0];
        let slot = self.layout.at_exits.get(&(exit, scope))?.held?;
        let (lends, carried, local) =
            (self.lodging(piece, scope)?, &self.layout.carried[&scope], hygienic("lodged"));
        let (witness, name, kept) =
            (&carried.lodged, &carried.slots[slot], self.keep_place(scope, slot, &quote!(#local)));
        Some(quote! {
            co_rt::when!(#lends, { let #local = #lends.recall(#saved, co_rt::probe_of!(#witness)); #name = #kept; }, ());
        })
    }
}
