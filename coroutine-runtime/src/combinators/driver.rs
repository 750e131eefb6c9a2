//! What resumes the branches of a combinator, when a parent has something to lend to them.

use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::script::Script;
use crate::wait::Wait;

/// Steps and stops the machine `M`. For a combinator, it is a tuple with one for each branch.
#[diagnostic::on_unimplemented(
    message = "the branches of `{M}` cannot borrow from their caller, or be a `wait_until!`",
    note = "that works in this library's `race`, `join`, `try_join`, `timeout`, `fixed_step` and `on`"
)]
pub trait Driver<W, M: Script<W>> {
    /// See [`Script::step`].
    fn step(
        &mut self,
        machine: &mut M,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, M::Output>;

    /// See [`Script::stop`].
    fn stop(&mut self, machine: &mut M, world: &mut W, frame: &mut Frame<W>);
}

/// The driver of a machine that owns all that it needs.
#[derive(Clone, Copy)]
pub struct Own;

impl<W, M: Script<W>> Driver<W, M> for Own {
    #[inline(always)]
    fn step(
        &mut self,
        machine: &mut M,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, M::Output> {
        machine.step(world, frame)
    }

    #[inline(always)]
    fn stop(&mut self, machine: &mut M, world: &mut W, frame: &mut Frame<W>) {
        machine.stop(world, frame);
    }
}

/// `step` and `stop` for the `Script<W>` of a combinator, given the driver that lends nothing.
macro_rules! driven_by {
    ($driver:expr) => {
        #[inline(always)]
        fn step(
            &mut self,
            world: &mut W,
            frame: &mut Frame<W>,
        ) -> CoroutineState<Wait, Self::Output> {
            Driver::step(&mut $driver, self, world, frame)
        }

        #[inline]
        fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
            Driver::stop(&mut $driver, self, world, frame);
        }
    };
}
pub(super) use driven_by;
