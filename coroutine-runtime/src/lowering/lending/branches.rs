//! A `wait_until!` that is a branch, and what a closure that is given to a child captures.

use core::ops::Deref;

use super::cast::Owned;
use crate::combinators::driver::Driver;
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks, Waiting};
use crate::lowering::never;
use crate::lowering::verdict::{No, Yes};
use crate::script::Script;
use crate::wait::Wait;

/// What is stored of the `wait_until!`. Its test stays in the parent, as its driver.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Condition;

impl Owned for Condition {}

impl<W> Script<W> for Condition {
    type Output = ();

    fn step(&mut self, _: &mut W, _: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        never()
    }

    fn name(&self) -> &'static str {
        "wait_until"
    }

    fn describe(&self, _: &Clocks) -> Call {
        Call { waiting: Some(Waiting::Condition), ..Call::new("wait_until") }
    }
}

pub struct Until<F>(F);

#[inline(always)]
pub fn until<W, F: FnMut(&mut W, &mut Frame<W>) -> bool>(test: F) -> Until<F> {
    Until(test)
}

impl<W, F: FnMut(&mut W, &mut Frame<W>) -> bool> Driver<W, Condition> for Until<F> {
    #[inline(always)]
    fn step(
        &mut self,
        _: &mut Condition,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, ()> {
        if !self.0(world, frame) {
            return CoroutineState::Yielded(Wait::next_frame());
        }
        frame.context_mut().note_condition_met();
        CoroutineState::Complete(())
    }

    fn stop(&mut self, _: &mut Condition, _: &mut W, _: &mut Frame<W>) {}
}

/// An expression of constants that is borrowed: itself if it has a destructor, and else a static.
#[doc(hidden)]
#[macro_export]
macro_rules! __constant {
    ($value:expr) => {{
        let is_guard = $crate::__probe!($value).is_drop();
        #[allow(unreachable_code)]
        is_guard.constant(
            || $value,
            || {
                $crate::__gate!(is_guard.negated());
                &$value
            },
        )
    }};
}

/// A value that stands for a reference to it. A closure gets such a copy of a local that it only
/// reads, as nothing can change the local while the child runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Captured<T>(T);

impl<T> Deref for Captured<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl Yes {
    pub fn constant<T, R>(self, value: impl FnOnce() -> T, _: impl FnOnce() -> R) -> Captured<T> {
        Captured(value())
    }

    /// A use of a local by value, in a closure that is made again at each resume.
    #[inline(always)]
    pub fn read<T: Copy>(self, place: &T) -> T {
        *place
    }

    #[inline(always)]
    pub fn capture<T: Copy>(self, local: &T) -> Captured<T> {
        Captured(*local)
    }
}

impl No {
    pub fn constant<T, R>(self, _: impl FnOnce() -> T, promoted: impl FnOnce() -> R) -> R {
        promoted()
    }

    /// That closure is then not lent.
    pub fn read<T>(self, _: &T) -> T {
        crate::lowering::never()
    }

    #[inline(always)]
    pub fn capture<T>(self, local: &T) -> &T {
        local
    }
}
