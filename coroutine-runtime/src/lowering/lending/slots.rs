//! The places in a list of loans. Each knows its type, so an argument coerces as it does in a call.

use core::marker::PhantomData;

use crate::lowering::never;
use crate::lowering::verdict::{No, Yes};

/// A list of loans.
pub trait Loans: Default {
    /// A list with a [`Slot`] for each.
    type Slots: Default;

    fn try_clone(&self) -> Option<Self>;
}

/// One of them.
pub trait Loan: Default {
    type IsLoan: Default;

    fn try_clone(&self) -> Option<Self> {
        None
    }
}

impl Loans for () {
    type Slots = ();

    fn try_clone(&self) -> Option<()> {
        Some(())
    }
}

impl<A: Loan, B: Loans> Loans for (A, B) {
    type Slots = (Slot<A>, B::Slots);

    fn try_clone(&self) -> Option<Self> {
        Some((self.0.try_clone()?, self.1.try_clone()?))
    }
}

impl Loan for () {
    type IsLoan = No;

    fn try_clone(&self) -> Option<()> {
        Some(())
    }
}

impl<T: ?Sized> Loan for Option<&T> {
    type IsLoan = Yes;

    fn try_clone(&self) -> Option<Self> {
        Some(*self)
    }
}

impl<T: ?Sized> Loan for Option<&mut T> {
    type IsLoan = Yes;
}

#[derive(Default)]
pub struct Slot<L>(PhantomData<L>);

impl<L: Loan> Slot<L> {
    #[inline(always)]
    pub fn is_loan(&self) -> L::IsLoan {
        Default::default()
    }
}

/// A parameter that is passed by value takes anything, and keeps nothing.
impl Slot<()> {
    pub fn is_unique(&self) -> No {
        No
    }

    #[inline(always)]
    pub fn give<T>(&self, _: T) {}

    pub fn give_shared<T>(&self, _: T) {}

    pub fn give_unique<T>(&self, _: T) {}

    #[inline(always)]
    pub fn reborrow(&self, (): &mut ()) {}
}

impl<'a, T: ?Sized> Slot<Option<&'a T>> {
    pub fn is_unique(&self) -> No {
        No
    }

    #[inline(always)]
    pub fn give(&self, loan: &'a T) -> Option<&'a T> {
        Some(loan)
    }

    #[inline(always)]
    pub fn give_shared(&self, loan: &'a T) -> Option<&'a T> {
        Some(loan)
    }

    pub fn give_unique<U>(&self, _: U) -> Option<&'a T> {
        never()
    }

    #[inline(always)]
    pub fn reborrow<'k: 'a>(&self, kept: &mut Option<&'k T>) -> Option<&'a T> {
        *kept
    }
}

impl<'a, T: ?Sized> Slot<Option<&'a mut T>> {
    pub fn is_unique(&self) -> Yes {
        Yes
    }

    #[inline(always)]
    pub fn give(&self, loan: &'a mut T) -> Option<&'a mut T> {
        Some(loan)
    }

    pub fn give_shared<U>(&self, _: U) -> Option<&'a mut T> {
        never()
    }

    #[inline(always)]
    pub fn give_unique(&self, loan: &'a mut T) -> Option<&'a mut T> {
        Some(loan)
    }

    #[inline(always)]
    pub fn reborrow(&self, kept: &'a mut Option<&mut T>) -> Option<&'a mut T> {
        kept.as_deref_mut()
    }
}

/// The loan of a method's receiver, which is borrowed in the way that `slot` needs, if at all.
#[doc(hidden)]
#[macro_export]
macro_rules! __receiver {
    ($applies:expr, $slot:ident, { $($before:tt)* } $unique:expr, $shared:expr) => {
        $crate::__private::when!($applies.and($slot.is_loan()), {
            $($before)*
            $crate::__private::when!($slot.is_unique(), $slot.give_unique($unique), $slot.give_shared($shared))
        }, $crate::__private::Default::default())
    };
}
