//! Asks rustc about a type that the macro cannot see.
//!
//! Method lookup skips an inherent method whose bounds do not hold, and follows `Deref` to the next
//! level. So each question is a method that several levels answer, the first that applies winning.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Debug;
use core::iter;
use core::marker::PhantomData;
use core::ops::{
    Bound, Deref, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};
use core::panic::{RefUnwindSafe, UnwindSafe};

use super::cursor::{
    AtChar, AtIndex, AtKey, AtKeyMut, AtPiece, AtRun, Counting, CountingInOrder, Holding, InPlace,
    Map, Slice, Stored, Storing, Text,
};
use super::exit::{Exit, Outcome, Success};
use super::held::{self, Passes, Saved};
use super::lending::{Duplicable, Lends, Loan, Named, Slot, WithLoans};
use super::parts::Emptiable;
use super::savable::{Draining, Queue, Savable, Slots};
use super::table::Table;
use super::verdict::{
    Borrowed, CHECKED, CHECKED_AT_BUILD, Discard, Keep, No, SURE, Unprintable, Yes,
};
use crate::script::BoxedScript;

pub struct Probe<T: ?Sized, const LEVEL: u8>(PhantomData<T>);

#[inline(always)]
pub fn probe<T: ?Sized>(_: Option<&T>) -> Probe<T, 0> {
    Probe(PhantomData)
}

macro_rules! levels {
    ($($level:literal)*) => {$(
        impl<T: ?Sized> Deref for Probe<T, $level> {
            type Target = Probe<T, { $level + 1 }>;

            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                &Probe(PhantomData)
            }
        }
    )*};
}
levels!(0 1 2 3 4 5 6 7 8 9 10);

/// Each question, then the answer at each level for the types that it applies to.
macro_rules! questions {
    ($($name:ident { $($level:literal [$($generics:tt)*] $ty:ty => $answer:ty = $value:expr;)* })*) => {$($(
        impl<$($generics)*> Probe<$ty, $level> {
            #[inline(always)]
            pub fn $name(&self) -> $answer {
                $value
            }
        }
    )*)*};
}

questions! {
    // What becomes of an unused local that cannot hold a borrow of the context or of a local.
    owned {
        0 [T: bounds::Copy] T => Discard<T, SURE> = Discard(PhantomData);
        1 [T: Inert] T => Discard<T, SURE> = Discard(PhantomData);
        2 [T] T => Keep<T> = Keep(PhantomData);
    }
    // Of one that may. Types do not show lifetimes, so from level 2 on this guesses. A wrong `Keep`
    // fails to borrow-check, and a wrong `Discard` fails its check.
    maybe_borrowing {
        0 [T: bounds::Copy] T => Discard<T, SURE> = Discard(PhantomData);
        1 [T: Inert] T => Discard<T, SURE> = Discard(PhantomData);
        2 [T: HasDrop] T => Keep<T> = Keep(PhantomData);
        3 [T: Owning] T => Keep<T> = Keep(PhantomData);
        4 [T: Iterator] T => Discard<T, CHECKED_AT_BUILD> = Discard(PhantomData);
        5 [T: bounds::Clone] T => Keep<T> = Keep(PhantomData);
        6 [T: Borrowing] T => Discard<T, CHECKED> = Discard(PhantomData);
        7 [T: Deref] T => Discard<T, CHECKED> = Discard(PhantomData);
        8 [T: bounds::HoldsNoMut] T => Keep<T> = Keep(PhantomData);
        // It has a `&mut`, or else a cell or a trait object. One that lacks both of these most
        // likely has an `Rc` or a `Box` of those, or is a type parameter.
        9 [T: bounds::Send] T => Discard<T, CHECKED> = Discard(PhantomData);
        10 [T: RefUnwindSafe] T => Discard<T, CHECKED> = Discard(PhantomData);
        11 [T] T => Keep<T> = Keep(PhantomData);
    }
    always {
        0 [T] T => Keep<T> = Keep(PhantomData);
    }
    never {
        0 [T] T => Discard<T, CHECKED> = Discard(PhantomData);
    }
    // The type of a temporary that ends early, or `()` if that cannot matter.
    seen_at_check {
        0 [T: bounds::Copy] T => PhantomData<()> = PhantomData;
        1 [T: Inert] T => PhantomData<()> = PhantomData;
        2 [T: Iterator] T => PhantomData<()> = PhantomData;
        3 [T] T => PhantomData<T> = PhantomData;
    }
    seen_at_build {
        0 [T: bounds::Copy] T => PhantomData<()> = PhantomData;
        1 [T: Inert] T => PhantomData<()> = PhantomData;
        2 [T] T => PhantomData<T> = PhantomData;
    }
    // Whether a part that is moved out leaves an empty one behind.
    is_taken {
        0 [T: Copy] T => No = No;
        1 [T: Emptiable] T => Yes = Yes;
        2 [T] T => No = No;
    }
    // How a loop keeps its place in a part of the machine that it borrows, and in outside data.
    items {
        0 [T: Sequence + ?Sized] &T => AtIndex = AtIndex;
        1 [T: Map<Key: Copy>] &T => AtKey = AtKey;
        2 [T: Map<Key = String>] &T => AtKey = AtKey;
        3 [T: Ordered] &T => CountingInOrder = CountingInOrder;
        4 [T: Map] &T => Counting = Counting;
        5 [T] T => Holding = Holding;
    }
    items_mut {
        0 [T: Sequence + ?Sized] &mut T => AtIndex = AtIndex;
        1 [T: Ordered] &mut T => CountingInOrder = CountingInOrder;
        2 [T: Map] &mut T => Counting = Counting;
        3 [T: Iterator] &mut T => InPlace = InPlace;
        4 [T] T => Holding = Holding;
    }
    each_item_mut {
        0 [T: Sequence + ?Sized] &mut T => AtIndex = AtIndex;
        1 [T: Map<Key: Copy>] &mut T => AtKeyMut = AtKeyMut;
        2 [T: Map<Key = String>] &mut T => AtKeyMut = AtKeyMut;
        3 [T: Ordered] &mut T => CountingInOrder = CountingInOrder;
        4 [T: Map] &mut T => Counting = Counting;
        5 [T: Iterator] &mut T => InPlace = InPlace;
        6 [T] T => Holding = Holding;
    }
    chars {
        0 ['a, T: Text<'a>] T => AtChar = AtChar;
        1 [T] T => Holding = Holding;
    }
    pieces {
        0 ['a, T: Text<'a>] T => AtPiece = AtPiece;
        1 [T] T => Holding = Holding;
    }
    runs {
        0 ['a, T: Slice<'a>] T => AtRun = AtRun;
        1 [T] T => Holding = Holding;
    }
    outside_runs {
        0 ['a, T: Slice<'a>] T => AtRun = AtRun;
        1 [T] T => Storing = Storing;
    }
    outside_items {
        0 [T: Sequence + ?Sized] &T => AtIndex = AtIndex;
        1 [T: Map<Key: Copy>] &T => AtKey = AtKey;
        2 [T: Map<Key = String>] &T => AtKey = AtKey;
        3 [T] T => Storing = Storing;
    }
    outside_chars {
        0 ['a, T: Text<'a>] T => AtChar = AtChar;
        1 [T] T => Storing = Storing;
    }
    outside_pieces {
        0 ['a, T: Text<'a>] T => AtPiece = AtPiece;
        1 [T] T => Storing = Storing;
    }
    // Whether a loop takes a constant again at each step. An array that can be saved is stored.
    is_read_in_place {
        0 [T: Sequence + ?Sized] &T => Yes = Yes;
        1 [T: Saved, const N: usize] [T; N] => No = No;
        2 [T: Copy, const N: usize] [T; N] => Yes = Yes;
        3 [T] T => No = No;
    }
    callee {
        0 [L: Loan, M, const NAME: u32] (&WithLoans<L, M, NAME>, Named<NAME>) => Lends<L, M> = Lends::default();
        1 [T] T => No = No;
    }
    peel {
        0 [T: Pointer] T => Probe<T::Target, 0> = Probe(PhantomData);
        1 [T: ?Sized] T => Probe<T, 0> = Probe(PhantomData);
    }
    // What the step closure of a function with this return type returns.
    exit {
        0 [T: Exit<Output = T>] T => PhantomData<T> = PhantomData;
        1 [T, E] Result<T, E> => PhantomData<Result<Success<T>, E>> = PhantomData;
        2 [T] T => PhantomData<Outcome<T>> = PhantomData;
    }
    can_be_cloned {
        0 [T: held::Clone] T => Passes = Passes;
        1 [T] T => held::NotClone<()> = held::NotClone(());
    }
    is_inclusive_range {
        // A type that has an error matches the first line, and should cause no other.
        0 [] Passes => No = No;
        1 [T] RangeInclusive<T> => Yes = Yes;
        2 [T: ?Sized] T => No = No;
    }
    is_result {
        0 [T, E: Debug] Result<T, E> => Yes = Yes;
        1 [T, E] Result<T, E> => Unprintable = Unprintable;
        2 [T] T => No = No;
    }
}

#[cfg(feature = "serde")]
questions! {
    can_be_saved {
        0 [T: held::Serialize] T => Passes = Passes;
        1 [T] T => held::NotSerialize<()> = held::NotSerialize(());
    }
    can_be_loaded {
        0 [T: held::Deserialize] T => Passes = Passes;
        1 [T] T => held::NotDeserialize<()> = held::NotDeserialize(());
    }
}

/// Standard traits, under names whose error gives the cure. If a type is not yet inferred, rustc
/// takes the first level that may apply, and only later finds that it does not.
pub mod bounds {
    macro_rules! bounds {
        ($($name:ident: $standard:path),*) => {$(
            #[diagnostic::on_unimplemented(
                message = "the type of this value is only inferred after a suspension, at which it is in scope",
                label = "it turns out to be `{Self}`",
                note = "write the type where it is first needed, as in `let mut best: Option<String> = None;`"
            )]
            pub trait $name {}
            #[diagnostic::do_not_recommend]
            impl<T: $standard> $name for T {}
        )*};
    }
    bounds!(Clone: core::clone::Clone, Copy: core::marker::Copy, HoldsNoMut: core::panic::UnwindSafe, Send: core::marker::Send);
}

macro_rules! tests {
    ($($name:ident: [$($generics:tt)*] $ty:ty;)*) => {
        questions!($($name { 0 [$($generics)*] $ty => Yes = Yes; 1 [T: ?Sized] T => No = No; })*);
    };
}

tests! {
    is_adaptor: [T: Adaptor] T;
    is_borrowed: [] Borrowed;
    is_buffer: [T: Buffer] T;
    is_clone: [T: Clone] T;
    is_copy: [T: Copy] T;
    is_deref: [T: Deref + ?Sized] T;
    is_drain: [T: Draining] T;
    is_duplicable: [T: Duplicable + ?Sized] Slot<Option<&T>>;
    is_drop: [T: HasDrop] T;
    is_into_iterator: [T: IntoIterator] T;
    is_iterator: [T: Iterator] T;
    is_map: [T: Map] T;
    is_queueable: [T: Queueable] T;
    is_pointer: [T: Pointer] T;
    is_position: [T: Position] T;
    is_reference: [T: Reference] T;
    is_savable: [T: Savable] T;
    is_scalar: [T: Scalar] T;
    is_scalar_buffer: [T: ScalarBuffer] T;
    is_shared_reference: [T: ?Sized] &T;
    is_standard: [T: Standard + ?Sized] T;
    is_standard_iterator: [T: StandardIterator] T;
    is_inert: [T: Inert] T;
    is_table: [T: Table + ?Sized] T;
    is_stored: [T] Stored<T>;
    is_unwind_safe: [T: UnwindSafe] T;
    is_wrapper: [T: Wrapper] T;
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident: $([$($generics:tt)*] $ty:ty),*;)*) => {$(
        $(#[$doc])*
        pub trait $name {}
        $(#[allow(drop_bounds)] impl<$($generics)*> $name for $ty {})*
    )*};
}

kinds! {
    Adaptor: [A, B] iter::Chain<A, B>, [I] iter::Cloned<I>, [I] iter::Copied<I>, [I] iter::Cycle<I>, [I] iter::Enumerate<I>,
        [I, F] iter::Filter<I, F>, [I, F] iter::FilterMap<I, F>, [I, F] iter::Inspect<I, F>, [I, F] iter::Map<I, F>,
        [I, F] iter::MapWhile<I, F>, [I] iter::Rev<I>, [I] iter::Skip<I>, [I, F] iter::SkipWhile<I, F>,
        [I] iter::StepBy<I>, [T, F] iter::Successors<T, F>, [I] iter::Take<I>, [I, F] iter::TakeWhile<I, F>, [A, B] iter::Zip<A, B>;
    /// It is [`Inert`], and owns memory.
    Buffer: [] String, [T: Buffer] Option<T>, [T: Copy] Vec<T>, [T: Copy] VecDeque<T>;
    /// Such a one that holds no borrow.
    ScalarBuffer: [] String, [T: ScalarBuffer] Option<T>, [T: Scalar + Copy] Vec<T>, [T: Scalar + Copy] VecDeque<T>;
    /// The standard library's own indices.
    Position: [] usize, [] Range<usize>, [] RangeFrom<usize>, [] RangeFull, [] RangeInclusive<usize>,
        [] RangeTo<usize>, [] RangeToInclusive<usize>, [] (Bound<usize>, Bound<usize>);
    HasDrop: [T: Drop] T;
    /// Nothing but the allocator can tell when it is dropped.
    Inert: [T: ?Sized] &mut T, [] String, [T: Inert] Option<T>, [T: Copy] Vec<T>, [T: Copy] VecDeque<T>,
        [T: Copy, const PEEKS: bool] super::queue::Queue<T, PEEKS>;
    /// It has no `Drop` of its own, but holds something that has.
    Owning: [T: HasDrop] Option<T>, [T, const SKIPS: bool] Queue<T, SKIPS>, [T, const N: usize] Slots<T, N>, [W, R] BoxedScript<'_, W, R>, [I: HasDrop] iter::Enumerate<I>, [I: HasDrop, F] iter::Filter<I, F>,
        [I: HasDrop, F] iter::FilterMap<I, F>, [I: HasDrop, F] iter::Map<I, F>, [I: HasDrop + Iterator] iter::Peekable<I>,
        [I: HasDrop] iter::Rev<I>, [I: HasDrop] iter::Skip<I>, [I: HasDrop] iter::Take<I>;
    /// Standard shapes around a `&mut`.
    Borrowing: [T: ?Sized, U] (&mut T, U), [T: ?Sized, U] Option<(U, &mut T)>, [T: ?Sized, E] Result<&mut T, E>,
        [K, V] alloc::collections::btree_map::Entry<'_, K, V>;
    /// Nothing can tell if its items are taken all at once.
    Queueable: [] core::str::Chars<'_>, [] core::str::CharIndices<'_>, [T: Copy] alloc::vec::IntoIter<T>,
        [T: Copy] alloc::collections::vec_deque::IntoIter<T>, [T: Copy, const N: usize] core::array::IntoIter<T, N>,
        [I: Queueable] iter::Enumerate<I>, [I: Queueable + Iterator] iter::Peekable<I>, [I: Queueable] iter::Rev<I>;
    /// A map or a set that has the same order after a load.
    Ordered: [K, V] BTreeMap<K, V>, [K] BTreeSet<K>, [T: Ordered] &T, [T: Ordered] &mut T;
    Reference: [T: ?Sized] &T, [T: ?Sized] &mut T;
    Scalar: [] bool, [] f32, [] f64, [] i8, [] i16, [] i32, [] i64, [] i128, [] isize,
        [] u8, [] u16, [] u32, [] u64, [] u128, [] usize;
    /// Its iterators can skip any number of items at once.
    Sequence: [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T] VecDeque<T>, [] str, [] String,
        [T: Sequence + ?Sized] &T, [T: Sequence + ?Sized] &mut T, [T: Sequence + ?Sized] Box<T>, [T: Sequence + ?Sized] Rc<T>;
    /// Indexing it and its `as_…` methods run no user code.
    Standard: [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T] VecDeque<T>, [] str, [] String, [T] Option<T>, [T, E] Result<T, E>;
    Wrapper: [T] Option<T>, [T, E] Result<T, E>, [T, const N: usize] [T; N];
}

#[cfg(feature = "std")]
impl Standard for std::path::Path {}
#[cfg(feature = "std")]
impl Standard for std::path::PathBuf {}
#[cfg(feature = "std")]
impl<K, V> Borrowing for std::collections::hash_map::Entry<'_, K, V> {}

/// An iterator of the standard library over a [`Sequence`] or a map, which can be made again unseen.
#[diagnostic::on_unimplemented(
    message = "this loop would have to call your method again at each step",
    note = "collect the items before the loop"
)]
pub trait StandardIterator {}

macro_rules! standard_iterators {
    ($($(#[$cfg:meta])* $($module:ident)::+, $generics:tt {$($name:ident)*})*) => {$(
        $(#[$cfg])*
        const _: () = {
            use $($module)::+ as module;
            $(standard_iterators!(@ $name $generics);)*
        };
    )*};
    (@ $name:ident [$($generic:ident),*]) => {
        impl<$($generic),*> StandardIterator for module::$name<'_, $($generic),*> {}
    };
}
standard_iterators! {
    core::slice, [T] { Iter IterMut Chunks ChunksMut ChunksExact RChunks Windows }
    alloc::collections::vec_deque, [T] { Iter IterMut }
    alloc::collections::btree_map, [K, V] { Iter IterMut Keys Values ValuesMut }
    alloc::collections::btree_set, [T] { Iter }
    #[cfg(feature = "std")]
    std::collections::hash_map, [K, V] { Iter IterMut Keys Values ValuesMut }
    #[cfg(feature = "std")]
    std::collections::hash_set, [T] { Iter }
}
impl StandardIterator for core::str::Bytes<'_> {}

/// Dereferencing it runs no user code.
pub trait Pointer: Deref {}
impl<T: ?Sized> Pointer for &T {}
impl<T: ?Sized> Pointer for &mut T {}
impl<T: ?Sized> Pointer for Box<T> {}
impl<T: ?Sized> Pointer for Rc<T> {}

#[cfg(target_has_atomic = "ptr")]
mod shared {
    use alloc::sync::Arc;

    impl<T: ?Sized> super::Pointer for Arc<T> {}
    impl<T: super::Sequence + ?Sized> super::Sequence for Arc<T> {}
}
