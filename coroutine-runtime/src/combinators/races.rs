//! Races of two or three machines of different types.

use alloc::string::String;
use core::time::Duration;

use super::branch::{Branch, NEXT_TICK, Poll, REGISTERED};
use super::declare::combinator;
use super::driver::{Driver, Own, driven_by};
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{NotClone, Script};
use crate::unwind::Unwind;
use crate::wait::Wait;

/// The winner of a [`race`], with what it returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[allow(missing_docs)]
pub enum Either<A, B> {
    First(A),
    Second(B),
}

/// The winner of a [`race3`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[allow(missing_docs)]
pub enum Either3<A, B, C> {
    First(A),
    Second(B),
    Third(C),
}

macro_rules! races {
    ($($(#[$doc:meta])* $name:ident $label:literal<$($generic:ident),*> -> $output:ty {
        $($index:tt: $driver:ident.$poll:ident $branch:ty => $wrap:expr, $unwrap:pat => $value:expr;)*
    })*) => {$(
        combinator! {
            $(#[$doc])*
            pub struct $name<$($generic),*>($(Branch<$branch>),*);
        }

        impl<W, $($generic: Script<W>,)* $($driver: Driver<W, $branch>),*> Driver<W, $name<$($generic),*>> for ($($driver),*) {
            #[inline(always)]
            fn step(&mut self, race: &mut $name<$($generic),*>, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, $output> {
                let (mark, mut wants_next_tick) = (frame.context().mark(), false);
                let output = 'race: {
                    $(match race.$index.$poll(&mut self.$index, world, frame) {
                        Poll::Ready(output) => break 'race $wrap(output),
                        Poll::NextTick => wants_next_tick = true,
                        Poll::Asleep => {}
                    })*
                    if wants_next_tick {
                        return CoroutineState::Yielded(NEXT_TICK);
                    }
                    $(race.$index.report(frame.context_mut());)*
                    return CoroutineState::Yielded(REGISTERED);
                };
                frame.context_mut().withdraw(mark);
                self.stop(race, world, frame);
                CoroutineState::Complete(output)
            }

            #[inline(never)]
            fn stop(&mut self, race: &mut $name<$($generic),*>, world: &mut W, frame: &mut Frame<W>) {
                let mut unwind = Unwind::default();
                $(unwind.postpone(|| race.$index.stop_by(&mut self.$index, world, frame));)*
                unwind.resume();
            }
        }

        impl<W, $($generic: Script<W>),*> Script<W> for $name<$($generic),*> {
            type Output = $output;

            driven_by!(($((Own, $index).0),*));

            fn outline(outliner: &mut crate::script::Outliner) {
                $($generic::outline(outliner);)*
            }

            fn name(&self) -> &'static str {
                $label
            }

            fn describe(&self, clocks: &Clocks) -> Call {
                Call { children: [$(self.$index.describe::<W>(clocks)),*].into(), ..Call::new($label) }
            }

            #[inline]
            fn try_clone(&self) -> Result<Self, NotClone> {
                Ok(Self($(self.$index.try_clone::<W>()?),*))
            }

            fn clone_output(&self, output: &$output) -> Option<$output> {
                match output {
                    $($unwrap => Script::<W>::clone_output(self.$index.machine(), $value).map($wrap),)*
                }
            }

            fn failure(&self, output: &$output) -> Option<String> {
                match output {
                    $($unwrap => Script::<W>::failure(self.$index.machine(), $value),)*
                }
            }
        }
    )*};
}

races! {
    /// See [`race`].
    Race "race"<A, B> -> Either<A::Output, B::Output> {
        0: D.drive A => Either::First, Either::First(output) => output;
        1: E.drive B => Either::Second, Either::Second(output) => output;
    }
    /// See [`race3`].
    Race3 "race"<A, B, C> -> Either3<A::Output, B::Output, C::Output> {
        0: D.drive A => Either3::First, Either3::First(output) => output;
        1: E.drive B => Either3::Second, Either3::Second(output) => output;
        2: F.drive C => Either3::Third, Either3::Third(output) => output;
    }
    /// See [`timeout`].
    Timeout "timeout"<A> -> Option<A::Output> {
        0: D.drive A => Some, Some(output) => output;
        1: E.drive_limit Wait => |()| None, None => &();
    }
}

/// Runs both until one ends. The other is stopped, and its `defer!`s run, before this returns.
///
/// Branches run first to last, so a tie goes to the first. A [`Wait`] can be a branch.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// #[co::coroutine]
/// fn was_skipped(#[context] key_is_down: &mut bool) -> bool {
///     let end = yield_from!(race(Wait::seconds(30.0), wait_until!(*key_is_down)));
///     end == Either::Second(())
/// }
/// ```
pub fn race<A, B>(first: A, second: B) -> Race<A, B> {
    Race(Branch::new(first), Branch::new(second))
}

/// A [`race`] of three. For more, nest races or use [`race_all`](crate::race_all).
pub fn race3<A, B, C>(first: A, second: B, third: C) -> Race3<A, B, C> {
    Race3(Branch::new(first), Branch::new(second), Branch::new(third))
}

/// Runs `machine` for at most `limit` of game time, and gives `None` if it had to stop it.
/// A tie goes to `machine`.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// # use std::time::Duration;
/// #[co::coroutine]
/// fn ask(answers: Channel<bool>) -> bool {
///     yield_from!(timeout(Duration::from_secs(5), answers.receive())).unwrap_or(false)
/// }
/// ```
#[inline]
pub fn timeout<A>(limit: Duration, machine: A) -> Timeout<A> {
    Timeout(Branch::new(machine), Branch::new(Wait::duration(limit)))
}
