//! Machines that a script of a part has spawned, on their way out to the scheduler.
//!
//! The one who spawns knows only the part, and the scheduler only the world. So the machine is boxed,
//! and each `on` that the step returns through puts its key around it.

use alloc::boxed::Box;
use alloc::string::String;

use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{BoxedScript, NotClone, Script};
use crate::state::whole::Location;
use crate::wait::Wait;

/// Stands for the function of them all.
pub(crate) enum Stray {}

/// Its error, if it has one that nobody else has received.
pub(crate) struct Failure(Option<String>);

pub(crate) type StrayScript<W> = BoxedScript<'static, W, Failure>;

/// Gives what its machine returns to the handle, if there is one.
struct Reporting<M>(M);

impl<W: 'static, M: Script<W> + 'static> Script<W> for Reporting<M> {
    type Output = Failure;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        match self.0.step(world, frame) {
            CoroutineState::Yielded(wait) => CoroutineState::Yielded(wait),
            CoroutineState::Complete(output) => {
                let unwanted = frame.context_mut().keep_result(output);
                CoroutineState::Complete(Failure(
                    unwanted.and_then(|output| self.0.failure(&output)),
                ))
            }
        }
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.0.stop(world, frame);
    }

    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.0.describe(clocks)
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        self.0.try_clone().map(Self)
    }

    fn failure(&self, output: &Self::Output) -> Option<String> {
        output.0.clone()
    }
}

/// Leaves a machine in the frame of its part. `None` for one that has ended.
pub(crate) fn leave<W: 'static>(
    frame: &mut Frame<W>,
    location: Location,
    machine: Option<impl Script<W> + 'static>,
) {
    let boxed: Option<StrayScript<W>> = machine.map(|machine| Reporting(machine).boxed());
    frame.strays().push((location, Box::new(boxed)));
}

/// What [`leave`] has left, in a frame for `W`.
pub(crate) fn unpack<W: 'static>(stray: Box<dyn core::any::Any>) -> Option<StrayScript<W>> {
    *stray.downcast().expect("a stray has the world of the frame that holds it")
}
