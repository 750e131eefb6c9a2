//! Races and joins of two or three machines of different types.

use alloc::string::String;
use core::time::Duration;

use super::branch::{Branch, NEXT_TICK, Poll, REGISTERED};
use super::declare::combinator;
use super::joined::{Joined, Joining};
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
        $($index:tt: $poll:ident $branch:ty => $wrap:expr, $unwrap:pat => $value:expr;)*
    })*) => {$(
        combinator! {
            $(#[$doc])*
            pub struct $name<$($generic),*>($(Branch<$branch>),*);
        }

        impl<W, $($generic: Script<W>),*> Script<W> for $name<$($generic),*> {
            type Output = $output;

            #[inline(always)]
            fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, $output> {
                let (mark, mut wants_next_tick) = (frame.context().mark(), false);
                let output = 'race: {
                    $(match self.$index.$poll(world, frame) {
                        Poll::Ready(output) => break 'race $wrap(output),
                        Poll::NextTick => wants_next_tick = true,
                        Poll::Asleep => {}
                    })*
                    if wants_next_tick {
                        return CoroutineState::Yielded(NEXT_TICK);
                    }
                    $(self.$index.report(frame.context_mut());)*
                    return CoroutineState::Yielded(REGISTERED);
                };
                frame.context_mut().withdraw(mark);
                Script::<W>::stop(self, world, frame);
                CoroutineState::Complete(output)
            }

            #[inline(never)]
            fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
                let mut unwind = Unwind::default();
                $(unwind.postpone(|| self.$index.stop(world, frame));)*
                unwind.resume();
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
        0: poll A => Either::First, Either::First(output) => output;
        1: poll B => Either::Second, Either::Second(output) => output;
    }
    /// See [`race3`].
    Race3 "race"<A, B, C> -> Either3<A::Output, B::Output, C::Output> {
        0: poll A => Either3::First, Either3::First(output) => output;
        1: poll B => Either3::Second, Either3::Second(output) => output;
        2: poll C => Either3::Third, Either3::Third(output) => output;
    }
    /// See [`timeout`].
    Timeout "timeout"<A> -> Option<A::Output> {
        0: poll A => Some, Some(output) => output;
        1: poll_limit Wait => |()| None, None => &();
    }
}

/// Runs both until one ends. The other is stopped, and its `defer!`s run, before this returns.
///
/// Branches run first to last, so a tie goes to the first. A [`Wait`] can be a branch.
pub fn race<A, B>(first: A, second: B) -> Race<A, B> {
    Race(Branch::new(first), Branch::new(second))
}

/// A [`race`] of three. For more, nest races or use [`race_all`](crate::race_all).
pub fn race3<A, B, C>(first: A, second: B, third: C) -> Race3<A, B, C> {
    Race3(Branch::new(first), Branch::new(second), Branch::new(third))
}

/// Runs `machine` for at most `limit` of game time, and gives `None` if it had to stop it.
/// A tie goes to `machine`.
#[inline]
pub fn timeout<A>(limit: Duration, machine: A) -> Timeout<A> {
    Timeout(Branch::new(machine), Branch::new(Wait::duration(limit)))
}

macro_rules! joins {
    ($($(#[$doc:meta])* $name:ident, $($index:tt: $machine:ident $output:ident),*;)*) => {$(
        combinator! {
            $(#[$doc])*
            pub struct $name<$($machine, $output),*>($(Joined<$machine, $output>),*);
        }

        impl<W, $($machine: Script<W, Output = $output>, $output),*> Script<W> for $name<$($machine, $output),*> {
            type Output = ($($output),*);

            #[inline]
            fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
                let mut joining = Joining::new(frame);
                $(joining.poll(&mut self.$index, world, frame);)*
                if true $(& self.$index.is_done())* {
                    joining.finish(frame);
                    return CoroutineState::Complete(($(self.$index.take()),*));
                }
                if joining.wants_next_tick() {
                    return CoroutineState::Yielded(NEXT_TICK);
                }
                $(self.$index.report(frame.context_mut());)*
                CoroutineState::Yielded(REGISTERED)
            }

            fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
                let mut unwind = Unwind::default();
                $(unwind.postpone(|| self.$index.stop(world, frame));)*
                unwind.resume();
            }

            fn name(&self) -> &'static str {
                "join"
            }

            fn describe(&self, clocks: &Clocks) -> Call {
                let running = [$(self.$index.describe::<W>(clocks)),*];
                Call { children: running.into_iter().flatten().collect(), ..Call::new("join") }
            }

            fn try_clone(&self) -> Result<Self, NotClone> {
                Ok(Self($(self.$index.try_clone::<W>()?),*))
            }

            fn clone_output(&self, output: &Self::Output) -> Option<Self::Output> {
                Some(($(self.$index.machine().clone_output(&output.$index)?),*))
            }

            fn failure(&self, output: &Self::Output) -> Option<String> {
                None$(.or_else(|| self.$index.machine().failure(&output.$index)))*
            }
        }
    )*};
}

joins! {
    /// See [`join`].
    Join, 0: A X, 1: B Y;
    /// See [`join3`].
    Join3, 0: A X, 1: B Y, 2: C Z;
}

/// Runs both, first to last, until both have ended.
pub fn join<A, X, B, Y>(first: A, second: B) -> Join<A, X, B, Y> {
    Join(Joined::new(first), Joined::new(second))
}

/// A [`join`] of three. For more, nest joins or use [`join_all`](crate::join_all).
pub fn join3<A, X, B, Y, C, Z>(first: A, second: B, third: C) -> Join3<A, X, B, Y, C, Z> {
    Join3(Joined::new(first), Joined::new(second), Joined::new(third))
}
