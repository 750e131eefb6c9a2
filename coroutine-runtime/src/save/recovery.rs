//! Coroutines that go back to an earlier point if a patch has made their saved state useless.

use alloc::boxed::Box;
use alloc::string::String;
use core::any::Any;

use serde::Serialize;

use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::notation::{Coder, Context, Digest, boxed, typed};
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

    fn outline(outliner: &mut Outliner) {
        M::outline(outliner);
    }
}

/// Takes a [`Recoverable`] apart and puts it together. Each copy of its machine is a line of its
/// own, so that one can be read although another cannot.
#[derive(Clone, Copy)]
pub(super) struct Copies {
    split: fn(&dyn Any) -> [Option<&dyn Any>; 3],
    join: fn(Value, Option<Value>, Option<Value>) -> Value,
}

type Value = Box<dyn Any>;

impl Copies {
    pub fn of<M: Clone + 'static>() -> Self {
        Self {
            split: |this| {
                let Recoverable::<M> { machine, checkpoint, start } = typed(this);
                [Some(machine), checkpoint.as_ref(), Some(start)].map(|copy| Some(copy? as _))
            },
            // An earlier copy that no longer fits gives way to a later one.
            join: |machine, checkpoint, start| {
                let (machine, own) = (*boxed::<M>(machine), |copy| *boxed::<M>(copy));
                let checkpoint = checkpoint.map(own);
                let start =
                    start.map_or_else(|| checkpoint.as_ref().unwrap_or(&machine).clone(), own);
                Box::new(Recoverable { machine, checkpoint, start })
            },
        }
    }

    pub fn write(
        &self,
        this: &dyn Any,
        coder: &Coder,
        context: &Context,
    ) -> Result<String, String> {
        let line = |copy: Option<_>| copy.map_or(Ok(String::new()), |it| coder.write(it, context));
        let [machine, checkpoint, start] = (self.split)(this).map(line);
        Ok([machine?, checkpoint?, start?].join("\n"))
    }

    pub fn digest(
        &self,
        this: &dyn Any,
        all: Digest,
        coder: &Coder,
        context: &Context,
    ) -> Result<Digest, String> {
        (self.split)(this)
            .into_iter()
            .flatten()
            .try_fold(all, |all, it| coder.digest(it, all, context))
    }

    /// It goes on from line `first`.
    pub fn read(
        &self,
        lines: &str,
        first: usize,
        coder: &Coder,
        context: &Context,
    ) -> Result<Value, String> {
        let line = |index| coder.read(lines.split('\n').nth(index).unwrap_or_default(), context);
        Ok((self.join)(line(first)?, line(1).ok().filter(|_| first < 2), line(2).ok()))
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
