//! Has rustc warn of a `Result` that is ignored inside what a combinator returns.

use alloc::vec::Vec;

use super::probe::Probe;
use crate::combinators::{Either, Either3};

#[doc(hidden)]
#[macro_export]
macro_rules! __ignored {
    ($output:expr) => {
        match $output {
            output => $crate::__probe!(output).ignore(output),
        }
    };
}

#[must_use = "a branch returns a `Result`, which may be an `Err` that should be handled"]
pub struct ResultOfBranch<T>(T);

pub trait Fallible {}
impl<T, E> Fallible for Result<T, E> {}
impl<T: Fallible> Fallible for Option<T> {}
impl<T: Fallible> Fallible for Vec<T> {}
impl<T: Fallible> Fallible for (usize, T) {}
impl<A: Fallible, B> Fallible for Either<A, B> {}
impl<A: Fallible, B, C> Fallible for Either3<A, B, C> {}

macro_rules! fallible {
    ($($level:literal [$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Probe<$ty, $level> {
            #[inline(always)]
            pub fn ignore(&self, output: $ty) -> ResultOfBranch<$ty> {
                ResultOfBranch(output)
            }
        }
    )*};
}

fallible! {
    0 [T: Fallible] T;
    1 [A, B: Fallible] Either<A, B>;
    2 [A, B: Fallible] Option<Either<A, B>>;
    3 [A, B: Fallible, C] Either3<A, B, C>;
    4 [A, B, C: Fallible] Either3<A, B, C>;
}

impl<T> Probe<T, 5> {
    #[inline(always)]
    pub fn ignore(&self, output: T) -> T {
        output
    }
}
