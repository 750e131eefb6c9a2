//! Gives a machine the lifetimes of other loans.
//!
//! A machine's type is opaque, and names the lifetimes of its loans whether or not its state holds
//! on to them. Only auto traits can see through that type. So on a machine that takes loans:
//!
//! - `RefUnwindSafe` holds only if the state is `'static`, which the borrow checker enforces.
//! - `UnwindSafe` holds if the state is [`Owned`], which a probe can ask without risking an error.

use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::vec::{self, Vec};
use core::mem::ManuallyDrop;
use core::ops::{Range, RangeFrom, RangeInclusive};
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::time::Duration;

use crate::lowering::buffer::Retained;
use crate::lowering::code::Code;
use crate::lowering::cursor::{CharPosition, Keys, PiecePosition, Position, RunPosition, Stride};
use crate::lowering::machine::{Machine, Position as At, State};
use crate::lowering::savable::{Inclusive, Queue};
use crate::lowering::verdict::Nothing;
use crate::wait::Wait;

/// A generated machine that takes the loans `L`. No other crate can name this trait.
pub trait Takes<L> {
    fn is_finished(&self) -> bool;

    #[inline(always)]
    fn drop_closures(&mut self) {}

    #[inline(always)]
    fn has_closures(&self) -> bool {
        false
    }
}

impl<F: Code<State: State<W>>, G, W> Takes<F::Loans> for Machine<F, G, W> {
    #[inline(always)]
    fn is_finished(&self) -> bool {
        matches!(self.at(), At::Finished)
    }
}

/// Implemented for a list of loans, if the state `S` keeps no borrow.
pub trait ChildKeepsNoBorrowAcrossAYield<S> {}
impl<S: RefUnwindSafe> ChildKeepsNoBorrowAcrossAYield<S> for () {}
impl<A, B, S: 'static> ChildKeepsNoBorrowAcrossAYield<S> for (A, B) {}
impl<F: Code<Loans: ChildKeepsNoBorrowAcrossAYield<F::State>>, G, W> RefUnwindSafe
    for Machine<F, G, W>
{
}

pub trait PlainlyKeepsNone<S> {}
impl<S: UnwindSafe> PlainlyKeepsNone<S> for () {}
impl<A, B, S: Owned> PlainlyKeepsNone<S> for (A, B) {}
impl<F: Code<Loans: PlainlyKeepsNone<F::State>>, G, W> UnwindSafe for Machine<F, G, W> {}

/// A type that is known to hold no borrow. Nothing unsafe relies on it.
pub trait Owned {}

macro_rules! owned {
    ($($ty:ty),*; $($wrapper:ty),*) => {
        $(impl Owned for $ty {})*
        $(impl<T: Owned> Owned for $wrapper {})*
    };
}
owned! {
    bool, char, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, (), String,
    Duration, Wait, Nothing, Position, CharPosition, PiecePosition, RunPosition, Stride;
    Option<T>, Vec<T>, VecDeque<T>, vec::IntoIter<T>, Range<T>, RangeFrom<T>, RangeInclusive<T>, (T,),
    Inclusive<T>, Keys<T>, Queue<T, false>, Queue<T, true>, Retained<T>
}
impl<T: Owned, const N: usize> Owned for [T; N] {}
impl<A: Owned, B: Owned> Owned for (A, B) {}
impl<A: Owned, B: Owned, C: Owned> Owned for (A, B, C) {}

/// A machine that takes loans, and whose state is `'static`.
pub trait Detached<L>: Takes<L> + RefUnwindSafe {}
impl<A, B, M: Takes<(A, B)> + RefUnwindSafe> Detached<(A, B)> for M {}

/// `machine`, under a type that differs in its lifetimes at most.
#[inline(always)]
pub(super) fn relend<K, L, A: Detached<K>, B: Detached<L>>(machine: &mut A) -> &mut B {
    assert!(typeid::of::<A>() == typeid::of::<B>() && !machine.has_closures());
    #[allow(unsafe_code)]
    // SAFETY: Both are the same `Machine` but for lifetimes. Its code captures nothing, and it has
    // no closure of its caller's and never gets one, so its only data is its state.
    // That is `'static` in both, so it is of one type.
    unsafe {
        &mut *core::ptr::from_mut(machine).cast()
    }
}

/// The same by value.
#[inline(always)]
pub(super) fn detach<K, L, A: Detached<K>, B: Detached<L>>(mut machine: A) -> B {
    machine.drop_closures();
    let mut machine = ManuallyDrop::new(machine);
    #[allow(unsafe_code)]
    // SAFETY: The original is neither used nor dropped again.
    unsafe {
        core::ptr::read(relend::<K, L, A, B>(&mut machine))
    }
}
