//! Joins of two or three machines of different types.

use alloc::string::String;

use super::branch::{NEXT_TICK, REGISTERED};
use super::declare::combinator;
use super::driver::{Driver, Own, driven_by};
use super::joined::{Joined, Joining};
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{NotClone, Script};
use crate::unwind::Unwind;
use crate::wait::Wait;

macro_rules! joins {
    ($($(#[$doc:meta])* $name:ident, $($index:tt: $driver:ident $machine:ident $output:ident),*;)*) => {$(
        combinator! {
            $(#[$doc])*
            pub struct $name<$($machine, $output),*>($(Joined<$machine, $output>),*);
        }

        impl<W, $($machine: Script<W, Output = $output>, $output, $driver: Driver<W, $machine>),*> Driver<W, $name<$($machine, $output),*>> for ($($driver),*) {
            #[inline]
            fn step(&mut self, join: &mut $name<$($machine, $output),*>, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, ($($output),*)> {
                let mut joining = Joining::new(frame);
                $(joining.poll(&mut join.$index, &mut self.$index, world, frame);)*
                if true $(& join.$index.is_done())* {
                    joining.finish(frame);
                    return CoroutineState::Complete(($(join.$index.take()),*));
                }
                if joining.wants_next_tick() {
                    return CoroutineState::Yielded(NEXT_TICK);
                }
                $(join.$index.report(frame.context_mut());)*
                CoroutineState::Yielded(REGISTERED)
            }

            fn stop(&mut self, join: &mut $name<$($machine, $output),*>, world: &mut W, frame: &mut Frame<W>) {
                let mut unwind = Unwind::default();
                $(unwind.postpone(|| join.$index.stop(&mut self.$index, world, frame));)*
                unwind.resume();
            }
        }

        impl<W, $($machine: Script<W, Output = $output>, $output),*> Script<W> for $name<$($machine, $output),*> {
            type Output = ($($output),*);

            driven_by!(($((Own, $index).0),*));

            fn outline(outliner: &mut crate::script::Outliner) {
                $($machine::outline(outliner);)*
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
    Join, 0: D A X, 1: E B Y;
    /// See [`join3`].
    Join3, 0: D A X, 1: E B Y, 2: F C Z;
}

/// Runs both, first to last, until both have ended.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// #[co::coroutine]
/// fn roll(frames: u32) -> u32 {
///     yield_!(Wait::frames(frames));
///     frames
/// }
///
/// #[co::coroutine]
/// fn roll_two() -> u32 {
///     let (first, second) = yield_from!(join(roll(2), roll(5)));
///     first + second
/// }
/// ```
pub fn join<A, X, B, Y>(first: A, second: B) -> Join<A, X, B, Y> {
    Join(Joined::new(first), Joined::new(second))
}

/// A [`join`] of three. For more, nest joins or use [`join_all`](crate::join_all).
pub fn join3<A, X, B, Y, C, Z>(first: A, second: B, third: C) -> Join3<A, X, B, Y, C, Z> {
    Join3(Joined::new(first), Joined::new(second), Joined::new(third))
}

combinator! {
    /// See [`try_join`].
    pub struct TryJoin<A, X, B, Y, E>(Join<A, Result<X, E>, B, Result<Y, E>>);
}

/// A [`join`] of two that can fail. It ends at the first `Err`, and stops the other.
pub fn try_join<A, X, B, Y, E>(first: A, second: B) -> TryJoin<A, X, B, Y, E> {
    TryJoin(join(first, second))
}

impl<W, A, X, B, Y, E, D, F> Driver<W, TryJoin<A, X, B, Y, E>> for (D, F)
where
    A: Script<W, Output = Result<X, E>>,
    B: Script<W, Output = Result<Y, E>>,
    D: Driver<W, A>,
    F: Driver<W, B>,
{
    fn step(
        &mut self,
        TryJoin(join): &mut TryJoin<A, X, B, Y, E>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, Result<(X, Y), E>> {
        let (mark, mut joining) = (frame.context().mark(), Joining::new(frame));
        joining.poll(&mut join.0, &mut self.0, world, frame);
        let first_failed = join.0.output().is_some_and(Result::is_err);
        if !first_failed {
            joining.poll(&mut join.1, &mut self.1, world, frame);
        }
        let second_failed = join.1.output().is_some_and(Result::is_err);
        if !(first_failed || second_failed || join.0.is_done() && join.1.is_done()) {
            if joining.wants_next_tick() {
                return CoroutineState::Yielded(NEXT_TICK);
            }
            join.0.report(frame.context_mut());
            join.1.report(frame.context_mut());
            return CoroutineState::Yielded(REGISTERED);
        }
        joining.finish(frame);
        frame.context_mut().withdraw(mark);
        self.stop(join, world, frame);
        CoroutineState::Complete(if second_failed {
            join.1.take().and_then(|second| Ok((join.0.take()?, second)))
        } else {
            join.0.take().and_then(|first| Ok((first, join.1.take()?)))
        })
    }

    fn stop(
        &mut self,
        TryJoin(join): &mut TryJoin<A, X, B, Y, E>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) {
        self.stop(join, world, frame);
    }
}

impl<W, A, X, B, Y, E> Script<W> for TryJoin<A, X, B, Y, E>
where
    A: Script<W, Output = Result<X, E>>,
    B: Script<W, Output = Result<Y, E>>,
{
    type Output = Result<(X, Y), E>;

    driven_by!((Own, Own));

    fn outline(outliner: &mut crate::script::Outliner) {
        A::outline(outliner);
        B::outline(outliner);
    }

    fn name(&self) -> &'static str {
        "join"
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.0.describe(clocks)
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        self.0.try_clone().map(Self)
    }

    fn failure(&self, output: &Self::Output) -> Option<String> {
        output
            .is_err()
            .then(|| alloc::format!("an error of type `{}`", core::any::type_name::<E>()))
    }
}
