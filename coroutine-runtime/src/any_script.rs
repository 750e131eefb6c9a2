//! A boxed machine whose return type is forgotten too.

use alloc::string::String;
use core::any::Any;

use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::script::{BoxedScript, NotClone, Script, described_by};
use crate::wait::Wait;

/// Any gameplay coroutine of the world `W`, whatever it returns. It returns that one's error, if any.
///
/// As with [`Script::boxed`], it can be in a snapshot or a save if the machine inside can.
///
/// ```
/// # use coroutine_runtime::{AnyScript, prelude::*};
/// let steps = [AnyScript::new(Wait::frames(2)), AnyScript::new(race(Wait::frames(1), Wait::frames(3)))];
/// Scheduler::<()>::new().spawn(join_all(steps));
/// ```
#[derive(Debug)]
#[must_use = "a coroutine does nothing until it is given to `yield_from!`, `spawn` or `start`"]
pub struct AnyScript<W>(BoxedScript<'static, W, Option<String>>);

impl<W> AnyScript<W> {
    /// Moves `machine` to the heap.
    pub fn new(machine: impl Script<W> + 'static) -> Self {
        Self(Checked { machine }.boxed())
    }
}

impl<W> Script<W> for AnyScript<W> {
    type Output = Option<String>;

    #[inline]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        self.0.step(world, frame)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.0.stop(world, frame);
    }

    described_by!(0: BoxedScript<W, Option<String>>);

    fn try_clone(&self) -> Result<Self, NotClone> {
        self.0.try_clone().map(Self)
    }

    fn clone_output(&self, error: &Self::Output) -> Option<Self::Output> {
        Some(error.clone())
    }

    fn failure(&self, error: &Self::Output) -> Option<String> {
        error.clone()
    }

    fn wrapped(&self) -> Option<&dyn Any>
    where
        Self: 'static,
    {
        self.0.wrapped()
    }
}

/// Turns what a machine returns into its error.
struct Checked<M> {
    machine: M,
}

impl<W, M: Script<W>> Script<W> for Checked<M> {
    type Output = Option<String>;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        match self.machine.step(world, frame) {
            CoroutineState::Yielded(wait) => CoroutineState::Yielded(wait),
            CoroutineState::Complete(output) => {
                CoroutineState::Complete(self.machine.failure(&output))
            }
        }
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.machine.stop(world, frame);
    }

    described_by!(machine: M);

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(Self { machine: self.machine.try_clone()? })
    }

    fn wrapped(&self) -> Option<&dyn Any>
    where
        Self: 'static,
    {
        self.machine.wrapped().or(Some(&self.machine))
    }
}
