//! What a task runs.

use coroutine_runtime::prelude::*;
use coroutine_runtime::{AnyScript, Call, Clocks, FixedStep, NotClone};

/// It gives its error if it fails.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub(super) enum Body<W: 'static> {
    Wait(Wait),
    Machine(AnyScript<W>),
    Stepped(Box<FixedStep<Self>>),
}

impl<W> Script<W> for Body<W> {
    type Output = Option<String>;

    #[inline]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        match self {
            Self::Wait(wait) => match wait.step(world, frame) {
                CoroutineState::Yielded(wait) => CoroutineState::Yielded(wait),
                CoroutineState::Complete(()) => CoroutineState::Complete(None),
            },
            Self::Machine(machine) => machine.step(world, frame),
            Self::Stepped(machine) => machine.step(world, frame),
        }
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        match self {
            Self::Wait(_) => {}
            Self::Machine(machine) => machine.stop(world, frame),
            Self::Stepped(machine) => machine.stop(world, frame),
        }
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        match self {
            Self::Wait(wait) => Script::<W>::describe(wait, clocks),
            Self::Machine(machine) => machine.describe(clocks),
            Self::Stepped(machine) => machine.describe(clocks),
        }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(match self {
            Self::Wait(wait) => Self::Wait(*wait),
            Self::Machine(machine) => Self::Machine(machine.try_clone()?),
            Self::Stepped(machine) => Self::Stepped(Box::new(machine.try_clone()?)),
        })
    }
}
