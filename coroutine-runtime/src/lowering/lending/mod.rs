//! How a child borrows from its parent, although both move.
//!
//! A function with reference parameters returns them apart from its machine, as [`WithLoans`].
//! A parent stores only the machine, and lends it the references again at each resume. That is
//! sound if the machine's state holds nothing else that borrows, which rustc checks at the call.
//!
//! The loans are a list with an entry for each parameter, `(Option<&str>, ((), ()))` for a `&str`
//! and a value. A closure that the child only calls has an entry too.

mod branches;
mod cast;
mod closures;
mod copies;
mod fields;
mod lender;
mod slots;
mod with_closures;
mod with_loans;

pub use branches::{Condition, until};
pub use cast::Owned;
pub use closures::LentClosure;
pub use copies::Duplicable;
pub use lender::{Lends, Named};
pub use slots::{Loan, Slot};
pub use with_closures::{OwnClosure, generator_with_closures, script_with_closures};
pub use with_loans::{BorrowingGenerator, BorrowingScript, WithLoans};
