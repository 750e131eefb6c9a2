//! The answers that a [`probe`](super::probe) gives, as types, and what follows from each.

use alloc::format;
use alloc::string::String;
use core::convert::Infallible;
use core::fmt::Debug;
use core::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Yes;
#[derive(Clone, Copy)]
pub struct No;

impl Yes {
    pub fn not(self) -> No {
        No
    }

    pub fn or<V>(self, _: V) -> Yes {
        Yes
    }

    pub fn copy<T: Clone>(self, output: &T) -> Option<T> {
        Some(output.clone())
    }

    pub fn failure<T, E: Debug>(self, output: &Result<T, E>) -> Option<String> {
        output.as_ref().err().map(|error| format!("{error:?}"))
    }
}

impl No {
    pub fn not(self) -> Yes {
        Yes
    }

    pub fn or<V>(self, other: V) -> V {
        other
    }

    pub fn copy<T>(self, _: &T) -> Option<T> {
        None
    }

    pub fn failure<T>(self, _: &T) -> Option<String> {
        None
    }
}

/// A `Result` whose error cannot be printed.
pub struct Unprintable;

impl Unprintable {
    pub fn failure<T, E>(self, output: &Result<T, E>) -> Option<String> {
        output.is_err().then(|| format!("an error of type `{}`", core::any::type_name::<E>()))
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __abilities {
    ($output:ident) => {{
        let _ = $output;
        $crate::__private::Abilities {
            failure: |output| {
                $crate::__private::probe(::core::option::Option::Some(output))
                    .is_result()
                    .failure(output)
            },
            clone: |output| {
                $crate::__private::probe(::core::option::Option::Some(output))
                    .is_clone()
                    .copy(output)
            },
        }
    }};
}

/// A local that is in scope at a suspension, but not used again, has to be kept. If it
/// `IS_BUFFER`, it is kept only for its memory.
pub struct Keep<T, const IS_BUFFER: bool = false>(pub(super) PhantomData<T>);
/// It can be let go of. If `CHECKED`, only as long as it turns out to have no destructor.
pub struct Discard<T, const CHECKED: bool>(pub(super) PhantomData<T>);

/// The slot of a local that was let go of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Nothing;

/// What a method call gives in `keep!` if it does not take its receiver by value.
pub struct Borrowed;

pub trait Unless<V> {
    type Verdict;
    const VERDICT: Self::Verdict;
}

impl<T, const IS_BUFFER: bool> Unless<No> for Keep<T, IS_BUFFER> {
    type Verdict = Self;
    const VERDICT: Self = Self(PhantomData);
}

impl<T, const CHECKED: bool> Unless<No> for Discard<T, CHECKED> {
    type Verdict = Self;
    const VERDICT: Self = Self(PhantomData);
}

impl<T, const IS_BUFFER: bool> Unless<Yes> for Keep<T, IS_BUFFER> {
    type Verdict = Discard<T, false>;
    const VERDICT: Self::Verdict = Discard(PhantomData);
}

impl<T, const CHECKED: bool> Unless<Yes> for Discard<T, CHECKED> {
    type Verdict = Discard<T, false>;
    const VERDICT: Self::Verdict = Discard(PhantomData);
}

impl<T, const IS_BUFFER: bool> Keep<T, IS_BUFFER> {
    #[inline(always)]
    pub fn unless<V>(self, _moved: V) -> <Self as Unless<V>>::Verdict
    where
        Self: Unless<V>,
    {
        <Self as Unless<V>>::VERDICT
    }

    pub fn sample(&self) -> T {
        super::never()
    }

    #[inline(always)]
    pub fn keeps(&self) -> bool {
        true
    }

    #[inline(always)]
    pub fn gate(&self) {}
}

impl<T> Keep<T> {
    #[inline(always)]
    pub fn keep<U>(&self, local: U) -> Option<U> {
        Some(local)
    }

    pub fn nothing<U>(&self) -> Option<U> {
        None
    }
}

impl<T, const CHECKED: bool> Discard<T, CHECKED> {
    #[inline(always)]
    pub fn unless<V>(self, _moved: V) -> <Self as Unless<V>>::Verdict
    where
        Self: Unless<V>,
    {
        <Self as Unless<V>>::VERDICT
    }

    pub fn sample(&self) -> Nothing {
        Nothing
    }

    #[inline(always)]
    pub fn keeps(&self) -> bool {
        const {
            assert!(
                !(CHECKED && core::mem::needs_drop::<T>()),
                "a local that has a destructor, and may borrow the context or another local, is \
                 still in scope at a suspension: `drop` it, or end its block, before that"
            );
        }
        false
    }

    /// The borrow checker skips what follows a call that cannot return. So the local is not used,
    /// and may have been moved, or hold a borrow that has ended.
    pub fn gate(&self) -> Infallible {
        super::never()
    }

    pub fn keep<U>(&self, _: U) -> Nothing {
        Nothing
    }

    #[inline(always)]
    pub fn nothing(&self) -> Nothing {
        Nothing
    }
}

/// A probe for the type of a place, which does not count as a use of it.
#[doc(hidden)]
#[macro_export]
macro_rules! __probe {
    ($place:expr) => {
        $crate::__private::probe('probe: {
            break 'probe ::core::option::Option::None;
            ::core::option::Option::Some(&$place)
        })
    };
}

/// Moves a local into a slot, if its type says that it is still there and has to be kept.
///
/// `retain test`: if its type passes the test, it is a buffer that is not to be freed yet.
/// `unless test`: it has been moved if its type passes the test.
/// `after method(_)`: it has been moved if that is an inherent method that takes `self`. Method
/// lookup prefers such a method to a trait's, and the trait's to any that borrows.
#[doc(hidden)]
#[macro_export]
macro_rules! __keep {
    ($sort:ident $local:expr $(, retain $is_buffer:ident)? $(, unless $test:ident)* $(, after $method:ident($($argument:tt)*))?) => {{
        #[allow(unreachable_code, clippy::used_underscore_binding)]
        let slot = {
            let probe = $crate::__probe!($local);
            let verdict = probe.$sort();
            $(let verdict = probe.$is_buffer().retain(verdict);)?
            let verdict = verdict $(.unless(probe.$test()))*;
            $(let verdict = {
                trait ThisMovesALocalThatIsStillInScopeAtASuspension: ::core::marker::Sized {
                    fn $method(self, $($argument: ()),*) -> $crate::__private::Borrowed { $crate::__private::Borrowed }
                }
                impl<T> ThisMovesALocalThatIsStillInScopeAtASuspension for T {}
                let result = $crate::__probe!(verdict.sample().$method($($crate::__private::any::<$argument>()),*));
                verdict.unless(result.is_borrowed().not())
            };)?
            if verdict.keeps() { verdict.gate(); verdict.keep($local) } else { verdict.nothing() }
        };
        slot
    }};
}

/// Refuses a local that was taken for a reference, and has a destructor.
#[doc(hidden)]
#[macro_export]
macro_rules! __only_borrows {
    ($local:ident) => {
        $crate::__require!(no_guard_from_accessor, $local);
        #[allow(unreachable_code, clippy::used_underscore_binding)]
        $crate::__probe!($local).never().keeps();
    };
}

/// A unit struct or variant, which must have no destructor.
#[doc(hidden)]
#[macro_export]
macro_rules! __no_guard {
    ($unit:expr) => {
        $crate::__private::identity({
            let unit = $unit;
            $crate::__require!(no_unnamed_guard, unit);
            unit
        })
    };
}

/// A call of `panic!` or the like, which must not return.
#[doc(hidden)]
#[macro_export]
macro_rules! __diverges {
    ($call:expr) => {{
        #[allow(unreachable_code, clippy::diverging_sub_expression)]
        let _: $crate::__private::Infallible = $call;
    }};
}

/// Refuses to compile unless the type of a place allows what the macro did with it.
#[doc(hidden)]
#[macro_export]
macro_rules! __require {
    ($requirement:ident, $place:expr) => {
        $crate::__private::types_only! {
            let probe = $crate::__private::probe(::core::option::Option::Some(&$place));
            $crate::__private::holds::$requirement($crate::__require!(@$requirement probe));
        }
    };
    (@outlives_parent $probe:ident) => {
        $probe.is_shared_reference()
    };
    (@no_destructor $probe:ident) => {
        $probe.is_drop().not()
    };
    (@no_guard_from_accessor $probe:ident) => {
        $probe.is_drop().not()
    };
    (@no_unnamed_guard $probe:ident) => {
        $probe.is_drop().not()
    };
    (@not_dereferenced_early $probe:ident) => {
        $crate::__require!(@transparent $probe)
    };
    (@position $probe:ident) => {
        $probe.is_position()
    };
    (@standard_adaptor $probe:ident) => {
        $probe.is_adaptor()
    };
    (@not_read_early $probe:ident) => {
        $probe.is_copy().not()
    };
    (@not_repointed $probe:ident) => {
        $probe.is_reference().not()
    };
    (@primitive_assignment $probe:ident) => {
        $probe.is_scalar()
    };
    (@saved_whole $probe:ident) => {
        $probe.is_inclusive_range().not()
    };
    (@standard $probe:ident) => {
        $probe.peel().peel().peel().is_standard()
    };
    (@transparent $probe:ident) => {{
        let target = $probe.peel().peel().peel();
        target.is_standard().or(target.is_deref().not())
    }};
}

pub mod holds {
    use super::Yes;

    macro_rules! requirements {
        ($($function:ident: $name:ident, $message:literal, $cure:literal;)*) => {$(
            #[diagnostic::on_unimplemented(message = $message, label = "not possible across a suspension", note = $cure)]
            pub trait $name {}
            #[diagnostic::do_not_recommend]
            impl $name for Yes {}
            pub fn $function(_: impl $name) {}
        )*};
    }

    requirements! {
        outlives_parent: OutlivesParent,
            "a child cannot borrow a local of its parent, as both move with the machine",
            "pass a clone; or pass it by value and have the child return it; or keep it in the context";
        no_destructor: NoDestructor,
            "this pattern takes apart a value with a destructor, which is still in scope at a later suspension",
            "bind the value to a name, and read its fields from that";
        no_guard_from_accessor: NoGuardFromAccessor,
            "a method with this name is taken to give a reference, but this has a destructor and is in scope at a suspension",
            "put the call in braces";
        no_unnamed_guard: NoUnnamedGuard,
            "this value has a destructor, and would have to last through a suspension",
            "give it a name, in a `let` before this";
        not_dereferenced_early: NotDereferencedEarly,
            "this may run a `Deref` before the suspension that follows it, and could not keep the result",
            "suspend first, in a `let` of its own";
        position: Position,
            "this borrow would have to be made again after the suspension, which would run your `Index` twice",
            "clone the value, or borrow it again yourself after the suspension";
        standard_adaptor: StandardAdaptor,
            "a method with this name is taken for `Iterator`'s in the head of a loop that suspends, but this one is not",
            "put the iterator in a `let` before the loop";
        not_read_early: NotReadEarly,
            "this part of the context may be read before the suspension in the arguments, or after it",
            "suspend first, in a `let` of its own, or copy this into a local before the call";
        not_repointed: NotRepointed,
            "this borrows through a reference that may be changed before the borrow ends",
            "copy the reference into a local that is not `mut`, and borrow through that";
        primitive_assignment: PrimitiveAssignment,
            "this assignment would have to hold its left side across the suspension",
            "suspend first, in a `let` of its own";
        saved_whole: SavedWhole,
            "serde forgets that a `RangeInclusive` has run out, so this one could give its last item again after a load",
            "use a half-open range, or put the range in the head of a `for` loop";
        standard: Standard,
            "this borrow would have to be made again after the suspension, which would run your code twice",
            "clone the value, or borrow it again yourself after the suspension";
        transparent: Transparent,
            "this borrow would have to be made again after the suspension, which would run a `Deref` twice",
            "clone the value, or borrow it again yourself after the suspension";
    }
}
