//! The answers that a [`probe`](super::probe) gives, as types, and what follows from each.

use alloc::format;
use alloc::string::String;
use core::convert::Infallible;
use core::fmt::Debug;
use core::marker::PhantomData;

#[derive(Clone, Copy, Default)]
pub struct Yes;
#[derive(Clone, Copy, Default)]
pub struct No;

impl Yes {
    #[inline(always)]
    pub fn negated(self) -> No {
        No
    }

    pub fn and<V>(self, other: V) -> V {
        other
    }

    #[inline(always)]
    pub fn holds(self) -> bool {
        true
    }

    #[inline(always)]
    pub fn gate(self) {}

    /// The value of code that is only meant for this answer.
    #[inline(always)]
    pub fn cast<T>(self, value: T) -> T {
        value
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
    #[inline(always)]
    pub fn negated(self) -> Yes {
        Yes
    }

    pub fn and<V>(self, _: V) -> No {
        No
    }

    #[inline(always)]
    pub fn holds(self) -> bool {
        false
    }

    /// The borrow checker skips what follows a call that cannot return.
    pub fn gate(self) -> Infallible {
        super::never()
    }

    pub fn cast<T, U>(self, _: T) -> U {
        super::never()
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
/// It can be let go of, as surely as `CHECK` says.
pub struct Discard<T, const CHECK: u8>(pub(super) PhantomData<T>);

pub const SURE: u8 = 0;
/// Only if it has no destructor, which `cargo check` confirms.
pub const CHECKED: u8 = 1;
/// The same, for a type that may be an `impl Trait`. Only a build sees through that.
pub const CHECKED_AT_BUILD: u8 = 2;

/// rustc refuses a constant that drops a value with a destructor. That error cannot be worded, but
/// it names the type.
#[allow(non_camel_case_types, reason = "it is read as a sentence")]
pub struct This_local_may_borrow_and_has_a_destructor__Drop_it_before_the_suspension<T>(T);

pub const fn dropped<T>(
    _: PhantomData<T>,
) -> This_local_may_borrow_and_has_a_destructor__Drop_it_before_the_suspension<T> {
    panic!("it is only there for its type")
}

/// Refuses the local of a verdict, if that needs it to have no destructor and it has one.
#[doc(hidden)]
#[macro_export]
macro_rules! __check_discarded {
    ($verdict:ident) => {
        $crate::__private::types_only! {
            $crate::__private::same_type(&$verdict.checked(), &const {
                let checked = ::core::marker::PhantomData;
                if false {
                    let _local = $crate::__private::dropped(checked);
                }
                checked
            });
        }
    };
}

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

impl<T, const CHECK: u8> Unless<No> for Discard<T, CHECK> {
    type Verdict = Self;
    const VERDICT: Self = Self(PhantomData);
}

impl<T, const IS_BUFFER: bool> Unless<Yes> for Keep<T, IS_BUFFER> {
    type Verdict = Discard<T, SURE>;
    const VERDICT: Self::Verdict = Discard(PhantomData);
}

impl<T, const CHECK: u8> Unless<Yes> for Discard<T, CHECK> {
    type Verdict = Discard<T, SURE>;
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

    pub fn checked(&self) -> PhantomData<()> {
        PhantomData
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

impl<T, const CHECK: u8> Discard<T, CHECK> {
    #[inline(always)]
    pub fn unless<V>(self, _moved: V) -> <Self as Unless<V>>::Verdict
    where
        Self: Unless<V>,
    {
        <Self as Unless<V>>::VERDICT
    }

    #[inline(always)]
    pub fn keeps(&self) -> bool {
        const {
            assert!(
                !(CHECK != SURE && core::mem::needs_drop::<T>()),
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

macro_rules! discards {
    ($($check:ident: $asked:ty;)*) => {$(
        impl<T> Discard<T, $check> {
            /// What to ask whether a method has moved it.
            pub fn sample(&self) -> $asked {
                super::never()
            }

            pub fn checked(&self) -> PhantomData<$asked> {
                PhantomData
            }
        }
    )*};
}
discards! { SURE: Nothing; CHECKED: T; CHECKED_AT_BUILD: Nothing; }

/// A probe for the type of a place, which does not count as a use of it.
#[doc(hidden)]
#[macro_export]
macro_rules! __probe {
    ($place:expr) => {
        $crate::__private::probe('probe: {
            #[allow(unreachable_code)]
            {
                break 'probe ::core::option::Option::None;
                ::core::option::Option::Some(&$place)
            }
        })
    };
}

/// An answer of the type that an expression has. The expression is neither run nor borrow-checked,
/// so rustc is free to choose the lifetimes in that type.
#[doc(hidden)]
#[macro_export]
macro_rules! __like {
    ($answer:expr) => {
        $crate::__private::sample('like: {
            #[allow(unreachable_code)]
            {
                break 'like ::core::option::Option::None;
                ::core::option::Option::Some($answer)
            }
        })
    };
}

/// Hides what follows from the borrow checker, if the answer is no. Rust 1.88 reports the next
/// branching as unreachable, so there is one here, where that is allowed.
#[doc(hidden)]
#[macro_export]
macro_rules! __gate {
    ($answer:expr) => {
        #[allow(unreachable_code)]
        match $answer.gate() {
            _ => {}
        }
    };
}

/// `if` on an answer. The borrow checker only looks at the branch that is taken.
#[doc(hidden)]
#[macro_export]
macro_rules! __when {
    ($answer:expr, $then:expr, $otherwise:expr) => {{
        let answer = $answer;
        #[allow(unreachable_code)]
        if answer.holds() {
            $crate::__gate!(answer);
            $then
        } else {
            $crate::__gate!(answer.negated());
            $otherwise
        }
    }};
}

#[inline(always)]
pub fn sample<T: Default>(_: Option<T>) -> T {
    T::default()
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
    (@check owned $verdict:ident) => {};
    (@check always $verdict:ident) => {};
    (@check $sort:ident $verdict:ident) => { $crate::__check_discarded!($verdict); };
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
                verdict.unless(result.is_borrowed().negated())
            };)?
            $crate::__keep!(@check $sort verdict);
            if verdict.keeps() { $crate::__gate!(verdict); verdict.keep($local) } else { verdict.nothing() }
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

/// A call that was taken to make a tuple struct or variant, and the pattern that would match that.
#[doc(hidden)]
#[macro_export]
macro_rules! __constructed {
    ($call:expr, $pattern:pat) => {
        match $call {
            value => {
                $crate::__private::types_only! { _ = ::core::matches!(value, $pattern); }
                value
            }
        }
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
