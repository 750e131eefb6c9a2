//! Has a call give up the references that it lends, so that the parent stores only the machine.
//!
//! ```text
//! say(mood(), &line)  ⇒  { let call = say(mood(), &line);
//!                          let lends = /* `Lends` if the callee takes loans, and else `No` */;
//!                          let (machine, (kept, _)) = lends.detach(call); lends.script(machine, (kept,)) }
//! ```

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::Lowering;
use crate::ir::{Access, Borrower, Expr, Loan, Shape};
use crate::syntax::tokens::list;
use crate::syntax::tokens::{hygienic, near};

/// What is known of one argument that is lent.
pub struct Lent {
    /// Whether it can be evaluated again, as the runtime's `Yes` or `No`.
    pub is_repeatable: Expr,
    /// Whether it can only be lent, as it would not last.
    pub has_to_be_lent: Expr,
}

/// An argument that has to be lent, so that rustc is to say in our words if it is not.
pub enum Refusal {
    /// A borrow of this local.
    Local(Box<Expr>),
    /// The closure at this index, and whether that is so for a callee that cannot borrow it too.
    Closure(usize, bool, Span),
}

/// What is known of the arguments of one call, each with its index.
#[derive(Default)]
pub struct Findings {
    pub lent: Vec<(usize, Lent)>,
    pub refusals: Vec<Refusal>,
    /// Those that are passed as they are, and could be closures.
    pub others: Vec<usize>,
    /// Those that may be borrows which cannot be taken again, with `Yes` if a copy is then needed.
    pub duplicates: Vec<(usize, Expr)>,
}

impl Lowering<'_> {
    /// `call`, turned into what the parent stores of it.
    pub(super) fn detached(
        &self,
        call: Expr,
        name: &str,
        borrower: &mut Borrower,
        Findings { lent, refusals, others, duplicates }: Findings,
    ) -> Expr {
        let (span, held, hash) =
            (near(call.span), borrower.kept.clone(), crate::syntax::loans::name_hash(name));
        let [made, callee, lends, machine, kept] =
            ["call", "callee", "lends", "machine", "kept"].map(hygienic);
        let slots: Vec<_> = (0..borrower.loans.len())
            .map(|at| format_ident!("slot{at}", span = Span::mixed_site()))
            .collect();
        let (shape, slot_pattern) =
            (list(slots.iter().map(|_| quote!(()))), list(slots.iter().map(|slot| quote!(#slot))));
        let loans = list(borrower.loans.iter().map(|loan| match loan {
            Loan::Kept(name) => quote!(#name),
            _ => quote!(_),
        }));
        let kept_loans = borrower
            .loans
            .iter()
            .filter_map(|loan| if let Loan::Kept(name) = loan { Some(name.clone()) } else { None });
        borrower.kept.splice(0..0, kept_loans.collect::<Vec<_>>());
        let Borrower { witness, kept_witness, kept: all, .. } = borrower.clone();
        let forever = (self.function.takes_loans() && !self.function.is_generic())
            .then(|| quote!(.forever()));
        let store = if self.function.yields.is_some() { quote!(generator) } else { quote!(script) };
        // A closure that is not made again would be lost.
        let others: Vec<_> = others.iter().map(|index| slots[*index].clone()).collect();
        let (mut places, mut closures) = (Vec::new(), TokenStream::new());
        for refusal in refusals {
            match refusal {
                Refusal::Local(place) => places.push(*place),
                Refusal::Closure(index, is_for_all, span) => {
                    let slot = &slots[index];
                    let otherwise =
                        (!is_for_all).then(|| quote!(.or(#slot.is_closure().negated())));
                    closures.extend(quote_spanned! {near(span)=> co_rt::types_only! {
                        let #slot_pattern = co_rt::probe_of!((&#made, co_rt::Named::<#hash>)).callee().slots(#shape);
                        let answer = #slot.is_closure().and(#lends.lends()) #otherwise;
                        co_rt::holds::lent_closure(answer);
                    }});
                }
            }
        }
        let (copied, needs_copy): (Vec<_>, Vec<_>) = duplicates.into_iter().unzip();
        let kept_name = |&index: &usize| match &borrower.loans[index] {
            Loan::Kept(name) => name.clone(),
            _ => unreachable!("it is passed as it is"),
        };
        let copies: Vec<_> = copied.iter().map(kept_name).collect();
        let copied: Vec<_> = copied.iter().map(|&index| slots[index].clone()).collect();
        let is_function = |(loan, _): &(&Loan, _)| matches!(loan, Loan::Function(_));
        let functions = borrower.loans.iter().zip(slots.clone()).filter(is_function);
        let functions: Vec<_> = functions.map(|(_, slot)| slot).collect();
        let slots: Vec<_> = lent.iter().map(|(index, _)| slots[*index].clone()).collect();

        let answers =
            lent.into_iter().flat_map(|(_, lent)| [lent.is_repeatable, lent.has_to_be_lent]);
        let spans: Vec<_> = places.iter().map(|place| place.span).collect();
        let mut operands = vec![(Access::Value, call)];
        operands.extend(
            needs_copy
                .into_iter()
                .chain(answers)
                .chain(places)
                .map(|operand| (Access::None, operand)),
        );
        Expr::op(Shape::Other, span, operands, move |parts| {
            let (call, (needs_copy, rest)) = (&parts[0], parts[1..].split_at(copied.len()));
            let (answers, refusals) = rest.split_at(2 * slots.len());
            let is_copied = copied.iter().zip(needs_copy).map(
                |(slot, is_needed)| quote!(co_rt::probe_of!(#slot).is_duplicable().and(#is_needed)),
            );
            let is_copied: Vec<_> = is_copied.collect();
            let duplicate = (!copies.is_empty()).then(|| {
                quote! {
                    #[allow(unused_variables)]
                    let #slot_pattern = #lends.slots(#shape);
                    #(let #copies = co_rt::like!(#is_copied).duplicate(#copies);)*
                }
            });
            let (repeatable, needed) =
                (answers.iter().step_by(2), answers.iter().skip(1).step_by(2));
            let refusals = refusals.iter().zip(spans).map(|(place, span)| {
                quote_spanned!(near(span)=> co_rt::require!(outlives_parent, #place; if #lends.lends().negated());)
            });
            quote_spanned!(span=> {
                #(let mut #held;)*
                let #made = #call;
                let #lends = co_rt::like!({
                    let #callee = co_rt::probe_of!((&#made, co_rt::Named::<#hash>)).callee();
                    let #slot_pattern = #callee.slots(#shape);
                    let is_owned = co_rt::probe_of!(#callee.machine()).is_unwind_safe();
                    co_rt::No #(.or(#is_copied))* #(.or(#slots.is_loan().and(is_owned.or(#needed))))*
                        #(.and(#slots.is_loan().negated().or(#repeatable)))*
                        #(.and(#others.is_closure().negated()))*
                        #(.and(#functions.is_loan().negated().or(#functions.is_closure())))*
                        .and(#callee)
                });
                #(#refusals)* #closures
                let (#machine, #loans) = #lends #forever.detach(#made, #shape);
                #duplicate
                let #kept = (#(#all,)*);
                co_rt::types_only! { #witness = #lends; #kept_witness = #kept; }
                #lends.#store(#machine, #kept)
            })
        })
    }
}
