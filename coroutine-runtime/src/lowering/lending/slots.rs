//! The places in a list of loans. Each knows its type, so an argument coerces as it does in a call.

use core::marker::PhantomData;

use super::copies::Shared;
use crate::lowering::never;
use crate::lowering::verdict::{No, Yes};

/// One loan, or a list of them.
pub trait Loan: Default {
    type IsLoan: Default;
    type IsClosure: Default;
    /// What a machine that no parent lends to keeps of it between resumes.
    type Stored;

    fn take(stored: &mut Self::Stored) -> Self;

    fn put_back(&mut self, stored: &mut Self::Stored);

    fn try_clone(_: &Self::Stored) -> Option<Self::Stored> {
        None
    }
}

/// A list of loans.
pub trait Loans: Loan {
    /// A list with a [`Slot`] for each.
    type Slots: Default;
}

impl Loans for () {
    type Slots = ();
}

impl<A: Loan, B: Loans> Loans for (A, B) {
    type Slots = (Slot<A>, B::Slots);
}

impl<A: Loan, B: Loan> Loan for (A, B) {
    type IsLoan = No;
    type IsClosure = No;
    type Stored = (A::Stored, B::Stored);

    #[inline(always)]
    fn take(stored: &mut Self::Stored) -> Self {
        (A::take(&mut stored.0), B::take(&mut stored.1))
    }

    #[inline(always)]
    fn put_back(&mut self, stored: &mut Self::Stored) {
        self.0.put_back(&mut stored.0);
        self.1.put_back(&mut stored.1);
    }

    fn try_clone(stored: &Self::Stored) -> Option<Self::Stored> {
        Some((A::try_clone(&stored.0)?, B::try_clone(&stored.1)?))
    }
}

macro_rules! stored_as_they_are {
    ($([$($generics:tt)*] $ty:ty, $is_loan:ty $(, $copy:ident)?;)*) => {$(
        impl<$($generics)*> Loan for $ty {
            type IsLoan = $is_loan;
            type IsClosure = No;
            type Stored = Self;

            #[inline(always)]
            fn take(stored: &mut Self) -> Self {
                core::mem::take(stored)
            }

            #[inline(always)]
            fn put_back(&mut self, stored: &mut Self) {
                *stored = core::mem::take(self);
            }

            $(fn try_clone($copy: &Self) -> Option<Self> {
                Some(*$copy)
            })?
        }
    )*};
}
stored_as_they_are! {
    [] (), No, nothing;
    [T: ?Sized] Option<&T>, Yes, shared;
    [T: ?Sized] Option<&mut T>, Yes;
}

#[derive(Default)]
pub struct Slot<L>(PhantomData<L>);

impl<L: Loan> Slot<L> {
    #[inline(always)]
    pub fn is_loan(&self) -> L::IsLoan {
        Default::default()
    }

    #[inline(always)]
    pub fn is_closure(&self) -> L::IsClosure {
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
    pub fn reborrow(&self, kept: &'a mut impl Shared<'a, T>) -> Option<&'a T> {
        Shared::get(kept)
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
