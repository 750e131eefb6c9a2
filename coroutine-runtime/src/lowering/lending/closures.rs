//! The place of a closure in a list of loans. A parent drops the closure that it has passed, and
//! lends one that is written the same at each resume.

use super::slots::{Loan, Slot};
use crate::lowering::never;
use crate::lowering::probe::Probe;
use crate::lowering::verdict::{No, Yes};

/// The entry for a closure in a list of loans. `R` is a reference to a `dyn Fn` or a `dyn FnMut`.
pub struct LentClosure<R>(pub Option<R>);

impl<R> Default for LentClosure<R> {
    #[inline(always)]
    fn default() -> Self {
        Self(None)
    }
}

/// It only exists during a resume. Kept for longer, it would stop the machine from being `Send`.
impl<R> Loan for LentClosure<R> {
    type IsLoan = Yes;
    type IsClosure = Yes;
    type Stored = ();

    #[inline(always)]
    fn take((): &mut ()) -> Self {
        Self(None)
    }

    #[inline(always)]
    fn put_back(&mut self, (): &mut ()) {}

    fn try_clone((): &()) -> Option<()> {
        Some(())
    }
}

impl<R> Slot<LentClosure<R>> {
    pub fn is_unique(&self) -> No {
        No
    }

    #[inline(always)]
    pub fn give(&self, closure: R) -> LentClosure<R> {
        LentClosure(Some(closure))
    }

    #[inline(always)]
    pub fn give_function(&self, function: R) -> LentClosure<R> {
        LentClosure(Some(function))
    }

    pub fn give_shared<T>(&self, _: T) -> LentClosure<R> {
        never()
    }

    pub fn give_unique<T>(&self, _: T) -> LentClosure<R> {
        never()
    }

    pub fn reborrow<T>(&self, _: T) -> LentClosure<R> {
        never()
    }
}

/// For each number of parameters, the method that is given a closure again. Where that is not lent,
/// it takes the types of its parameters from the one in the call.
macro_rules! arities {
    ($($method:ident($($parameter:ident)*))*) => {
        impl<R> Slot<LentClosure<R>> {
            $(#[inline(always)]
            pub fn $method<F>(&self, _: &Probe<F, 0>, closure: R) -> LentClosure<R> {
                LentClosure(Some(closure))
            })*
        }

        arities!(@unlent [] (), $($method($($parameter)*))*);
        arities!(@unlent [T] Option<T>, $($method($($parameter)*))*);
    };
    (@unlent [$($generic:ident)?] $entry:ty, $($method:ident($($parameter:ident)*))*) => {
        impl$(<$generic>)? Slot<$entry> {
            $(pub fn $method<F, G, $($parameter,)* R>(&self, _: &Probe<F, 0>, _: &mut G) -> $entry
            where
                F: FnOnce($($parameter),*) -> R,
                G: FnOnce($($parameter),*) -> R,
            {
                Default::default()
            })*

            pub fn give_function<F>(&self, _: F) -> $entry {
                Default::default()
            }
        }
    };
}
arities! {
    give_closure0() give_closure1(A) give_closure2(A B) give_closure3(A B C) give_closure4(A B C D)
    give_closure5(A B C D E) give_closure6(A B C D E H)
}
