//! What a `yield_from!` lends to its child at each resume.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{Expr, LocalId};

/// A child, or a branch of one.
#[derive(Clone)]
pub enum Branch {
    /// It borrows nothing.
    Own,
    /// A combinator, with its branches.
    Group(Vec<Branch>),
    /// The test of a `wait_until!`, and the locals that it needs.
    Condition(Expr, Vec<LocalId>),
    Borrower(Borrower),
}

/// A call with arguments that may borrow. Only rustc knows whether its callee takes loans.
#[derive(Clone)]
pub struct Borrower {
    /// A variable whose type says whether it does.
    pub witness: Ident,
    /// A variable with the type of what the child stores beside its machine.
    pub kept_witness: Ident,
    /// The names of those values.
    pub kept: Vec<Ident>,
    /// One for each argument.
    pub loans: Vec<Loan>,
    pub argument_needs: Vec<LocalId>,
    pub receiver_needs: Vec<LocalId>,
    pub borrows_context: bool,
}

#[derive(Clone)]
pub enum Loan {
    /// Whatever reference the call was given is stored under this name.
    Kept(Ident),
    /// This is evaluated again.
    Argument(Expr),
    /// This closure is made again. The variable has the type of the one in the call.
    Closure(Expr, usize, Ident),
    /// This function or closure is named again.
    Function(Expr),
    /// This place is borrowed again. The flag says that the child keeps a part of the expression.
    Receiver(Expr, bool),
}

impl Borrower {
    pub fn closure_witnesses(&self) -> impl Iterator<Item = &Ident> {
        self.loans.iter().filter_map(|loan| {
            if let Loan::Closure(.., witness) = loan { Some(witness) } else { None }
        })
    }
}

impl Branch {
    /// Those that are no groups, from first to last.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Own => Vec::new(),
            Self::Group(branches) => branches.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    pub fn needs(&self) -> Vec<LocalId> {
        let of_leaf = |leaf: &Self| match leaf {
            Self::Condition(_, needs) => needs.clone(),
            Self::Borrower(call) => [&call.argument_needs[..], &call.receiver_needs].concat(),
            _ => Vec::new(),
        };
        let mut needs: Vec<_> = self.leaves().into_iter().flat_map(of_leaf).collect();
        needs.sort_unstable();
        needs.dedup();
        needs
    }

    /// The locals that are needed whatever the types are.
    pub fn tested(&self) -> Vec<LocalId> {
        let is_condition = |leaf: &&Self| matches!(leaf, Self::Condition(..));
        self.leaves().into_iter().filter(is_condition).flat_map(Self::needs).collect()
    }

    /// The runtime's `Yes` or `No`, for whether `local` is lent, or with `None` anything.
    pub fn lends(&self, local: Option<LocalId>) -> TokenStream {
        let is_among = |needs: &[LocalId]| local.is_none_or(|local| needs.contains(&local));
        let answers = self.leaves().into_iter().filter_map(|leaf| match leaf {
            Self::Borrower(Borrower { witness, argument_needs, receiver_needs, .. }) => {
                let method = match is_among(argument_needs) {
                    true => quote!(lends),
                    false => is_among(receiver_needs).then(|| quote!(lends_receiver))?,
                };
                Some(quote!(co_rt::like!(#witness).#method()))
            }
            _ => is_among(&leaf.needs()).then(|| quote!(co_rt::Yes)),
        });
        answers.reduce(|first, second| quote!(#first.or(#second))).unwrap_or(quote!(co_rt::No))
    }
}
