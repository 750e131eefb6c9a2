//! What generated code needs from a library.

#![allow(missing_docs, reason = "only generated code names these")]

#[cfg(feature = "serde")]
mod array;
mod buffer;
mod code;
pub mod cursor;
mod diagram;
pub mod early;
mod exit;
mod found;
pub mod held;
mod ignored;
mod lasting;
mod lending;
mod machine;
mod parts;
mod probe;
mod queue;
#[cfg(feature = "serde")]
mod reader;
mod recipe;
mod requirement;
pub mod savable;
#[cfg(feature = "serde")]
mod saving;
#[cfg(feature = "serde")]
mod site;
mod subscription;
mod table;
mod tween;
mod verdict;

pub use core::convert::{Infallible, identity};
pub use core::default::Default;
pub use core::iter::{IntoIterator, Iterator};
pub use core::marker::PhantomData as Inferred;
pub use core::mem::replace;
pub use core::ops::ControlFlow;
pub use core::option::Option::{self, None, Some};

#[cfg(feature = "serde")]
pub use array::{LoadArray, SaveArray, check_items};
pub use code::{generator_step, script_step, with_tables};
pub use exit::{Exit, Forward, FromResidual, Outcome, Step, Try, intercept, returns};
pub use found::{address, in_bounds, position};
pub use lasting::{ThisResume, lasting, lasting_child};
pub use lending::{
    BorrowingGenerator, BorrowingScript, Condition, LentClosure, Named, OwnClosure, Owned,
    WithLoans, generator_with_closures, script_with_closures, until,
};
pub use machine::Position::{self, At, Calling, Finished, Panicked, Testing, Tweening};
pub use machine::{Abilities, Broken, State, copy_abilities, generator, script};
pub use probe::probe;
pub use requirement::holds;
#[cfg(feature = "serde")]
pub use serde;
#[cfg(feature = "serde")]
pub(crate) use site::CLEAN_UP_MARK;
#[cfg(feature = "serde")]
pub use site::{find_site, load_state};
pub use subscription::{subscribe, unsubscribe};
pub use tween::Tween;
pub use verdict::{Borrowed, No, Yes, dropped, sample};

pub use crate::combinators::driver::Own;
pub use crate::inspect::Source;
pub use crate::script::{BoxedScript, FrameUse, Outliner};
pub use crate::{
    __abilities as abilities, __constant as constant, __constructed as constructed,
    __diverges as diverges, __emptied as emptied, __held as held, __ignored as ignored,
    __keep as keep, __lengths as lengths, __like as like, __meets as meets, __no_guard as no_guard,
    __only_borrows as only_borrows, __probe as probe_of, __queued as queued,
    __receiver as receiver, __require as require, __require_serde_feature as require_serde_feature,
    __savable as savable, __start as start, __take as take, __types_only as types_only,
    __unshed as unshed, __when as when, Lent, Script, Sent, Shared, Wait,
};

/// The bound that stands for each derive.
pub mod derived {
    pub use core::clone::Clone;
    pub use core::cmp::{Eq, PartialEq};
    pub use core::fmt::Debug;
    pub use core::hash::Hash;

    #[cfg(feature = "serde")]
    pub use serde::{Serialize, de::DeserializeOwned as Deserialize};
}

/// What names have to mean, where the compiler goes by them.
pub mod standard {
    pub struct Primitive<T: IsCopy>(pub T);

    #[diagnostic::on_unimplemented(
        message = "a type with the name of a primitive one is taken to be `Copy`, but this is not",
        note = "call it by another name in this coroutine"
    )]
    pub trait IsCopy {}

    #[diagnostic::do_not_recommend]
    impl<T: Copy> IsCopy for T {}

    pub type None = Option<()>;
    pub type Some = fn(()) -> Option<()>;
    pub type Ok = fn(()) -> Result<(), ()>;
    pub type Err = Ok;
}

/// The macros that the compiler knows by name.
pub mod standard_macros {
    pub use alloc::{format, vec};
    pub use core::{
        assert, assert_eq, assert_ne, cfg, column, concat, debug_assert, debug_assert_eq,
        debug_assert_ne, env, file, format_args, include_bytes, include_str, line, matches,
        module_path, option_env, stringify, write, writeln,
    };
    #[cfg(feature = "std")]
    pub use std::{dbg, eprint, eprintln, print, println};
}

/// Stand-ins for our macros in a body that has an error, so that the editor still understands it.
pub mod inert {
    use crate::{Context, Coroutine, Script};

    pub fn output_of<W, M: Script<W>>(_: M) -> M::Output {
        super::never()
    }

    pub fn return_of<C: for<'a> Context<'a>, M: Coroutine<C>>(_: M) -> M::Return {
        super::never()
    }

    pub use crate::{
        __inert as subscribe, __inert as wait_until, __inert as wait_while, __inert as yield_,
        __inert_call as yield_from, __inert_defer as defer, __inert_tween as tween,
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __inert {
    ($(label = $label:literal)?) => {
        ()
    };
    ($operand:expr $(, $($rest:tt)*)?) => {{
        let _ = $operand;
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __inert_call {
    ([$($output_of:tt)*]) => { $crate::__private::any() };
    ([$($output_of:tt)*] $child:expr $(, $($rest:tt)*)?) => { $($output_of)*($child) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __inert_tween {
    ($length:expr, $block:expr $(, $($rest:tt)*)?) => {{
        _ = $crate::__private::Tween::new($length);
        $crate::__private::Tween::show(0.0, $block)
    }};
    ($($other:tt)*) => {
        ()
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __inert_defer {
    ($($cleanup:tt)*) => { if false { $($cleanup)*; } };
}

#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __require_serde_feature {
    () => {};
}

#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __require_serde_feature {
    () => {
        ::core::compile_error!("to derive `Serialize` or `Deserialize`, turn on the `serde` feature of coroutine-runtime");
    };
}

/// Code that rustc infers types in, but neither borrow-checks nor runs.
#[doc(hidden)]
#[macro_export]
macro_rules! __types_only {
    ($($code:tt)*) => {
        #[allow(unreachable_code)]
        if false {
            $crate::__private::never();
            $($code)*
        }
    };
}

#[cold]
#[inline(never)]
pub fn never() -> ! {
    unreachable!("a coroutine is not in the state that it was saved in")
}

/// Compiles only for a static, or a constant that has nothing to drop.
#[inline(always)]
pub fn promoted<T: ?Sized>(constant: &'static T) -> &'static T {
    constant
}

pub fn any<T>() -> T {
    never()
}

#[inline(always)]
pub fn touch<T: ?Sized>(_: &T) {}

/// Takes the iterator by value, so that one built for this step is gone before the loop's body.
#[inline(always)]
pub fn next<I: Iterator>(mut items: I) -> Option<I::Item> {
    items.next()
}

/// For a closure that can be lent, and a parameter before it. They drop in the other order.
#[inline(always)]
pub fn drop_in_any_order<T, F>(_: &T, _: &F) {
    const {
        assert!(
            !(core::mem::needs_drop::<T>() && core::mem::needs_drop::<F>()),
            "this closure owns a value with a destructor, and so does an earlier parameter: make the closure the first parameter"
        );
    }
}

pub fn same_type<T>(_: &T, _: &T) {}

/// Has LLVM test for the variants that a machine rests in first, rather than use a jump table.
#[cold]
#[inline]
pub fn unlikely() {}

#[cold]
#[inline(never)]
#[track_caller]
pub fn resumed_after(name: &str, end: &str) -> ! {
    panic!("coroutine `{name}` was resumed after it {end}")
}
