//! Coroutines that go back to an earlier point if a patch has made their saved state useless.

use alloc::format;
use alloc::string::String;
use core::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::digest::Digest;
use super::text;
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{NotClone, Outliner, Script};
use crate::wait::{Until, Wait};

/// See [`recoverable`].
#[derive(Clone, Debug)]
#[must_use = "a coroutine does nothing until it is given to `spawn` or `start`"]
pub struct Recoverable<M> {
    machine: M,
    checkpoint: Option<M>,
    start: M,
}

/// Runs `machine`, and keeps copies of it as it was at its last [`checkpoint`] and at its start.
///
/// Spawn it, and register its function with [`add_recoverable`](crate::Registry::add_recoverable).
/// If its saved state is refused, a lenient load goes on from the later copy that still fits.
pub fn recoverable<M: Clone>(machine: M) -> Recoverable<M> {
    Recoverable { start: machine.clone(), checkpoint: None, machine }
}

impl<W, M: Script<W> + Clone> Script<W> for Recoverable<M> {
    type Output = M::Output;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, M::Output> {
        frame.take_checkpoint();
        let state = self.machine.step(world, frame);
        // A combinator yields another kind of wait. Its branches could not go on without theirs.
        if frame.take_checkpoint()
            && matches!(state, CoroutineState::Yielded(Wait(Until::NextFrame)))
        {
            self.checkpoint = Some(self.machine.clone());
        }
        state
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.machine.stop(world, frame);
    }

    fn name(&self) -> &'static str {
        self.machine.name()
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.machine.describe(clocks)
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }

    fn clone_output(&self, output: &M::Output) -> Option<M::Output> {
        self.machine.clone_output(output)
    }

    fn failure(&self, output: &M::Output) -> Option<String> {
        self.machine.failure(output)
    }

    fn outline(outliner: &mut Outliner<'_>) {
        M::outline(outliner);
    }
}

/// Each copy is a line of its own, so that one can be read although another cannot.
impl<M: Clone + Serialize + DeserializeOwned + 'static> Recoverable<M> {
    pub(super) fn write(this: &dyn Any) -> Result<String, String> {
        let Self { machine, checkpoint, start } = text::typed(this);
        let [machine, start] = [machine, start].map(|copy| text::write::<M>(copy));
        let checkpoint = checkpoint.as_ref().map(|copy| text::write::<M>(copy)).transpose()?;
        Ok(format!("{}\n{}\n{}", machine?, checkpoint.unwrap_or_default(), start?))
    }

    pub(super) fn digest(this: &dyn Any) -> Result<Digest, String> {
        let Self { machine, checkpoint, start } = text::typed(this);
        Digest::of(&(machine, checkpoint, start)).map_err(|error| format!("{error}"))
    }

    /// It goes on from line `first`. An earlier copy that no longer fits gives way to a later one.
    pub(super) fn read(lines: &str, first: usize) -> Result<Self, String> {
        let line = |index| {
            text::read::<M>(lines.split('\n').nth(index).unwrap_or_default()).map(|copy| *copy)
        };
        let machine = line(first)?;
        let checkpoint = line(1).ok().filter(|_| first < 2);
        let start = line(2).unwrap_or_else(|_| checkpoint.as_ref().unwrap_or(&machine).clone());
        Ok(Self { machine, checkpoint, start })
    }
}

/// See [`checkpoint`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
#[must_use = "a coroutine does nothing until it is given to `yield_from!`"]
pub struct Checkpoint {
    is_reached: bool,
}

/// Waits for the next frame, and is the point that a [`recoverable`] coroutine goes back to.
///
/// Give its `yield_from!` a label. Inside a race or a join, it is only a wait.
pub fn checkpoint() -> Checkpoint {
    Checkpoint { is_reached: false }
}

impl<W> Script<W> for Checkpoint {
    type Output = ();

    fn step(&mut self, _: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        if core::mem::replace(&mut self.is_reached, true) {
            return CoroutineState::Complete(());
        }
        frame.reach_checkpoint();
        CoroutineState::Yielded(Wait::next_frame())
    }

    fn name(&self) -> &'static str {
        "checkpoint"
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }
}
