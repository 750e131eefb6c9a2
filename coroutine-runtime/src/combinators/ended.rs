//! Waiting for another coroutine's end.

use super::declare::combinator;
use crate::fault::Ending;
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::ids::CoroutineId;
use crate::inspect::{Call, Clocks, Waiting};
use crate::script::{NotClone, Script};
use crate::wait::Wait;

combinator! {
    /// See [`ended`].
    pub struct Ended {
        id: CoroutineId,
        /// Kept if it could not go on when it found out.
        ending: Option<Ending>,
    }
}

/// Waits until a coroutine has ended, and tells how. If it already has, this costs no frame.
pub fn ended(id: CoroutineId) -> Ended {
    Ended { id, ending: None }
}

impl<W> Script<W> for Ended {
    type Output = Ending;

    fn step(&mut self, _: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Ending> {
        self.ending = self.ending.or_else(|| frame.context().ending_of(self.id));
        match self.ending {
            Some(ending) if !frame.is_held() => CoroutineState::Complete(ending),
            _ => CoroutineState::Yielded(Wait::finished(self.id)),
        }
    }

    fn name(&self) -> &'static str {
        "ended"
    }

    fn describe(&self, _: &Clocks) -> Call {
        Call { waiting: Some(Waiting::Finished(self.id)), ..Call::new("ended") }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }

    fn clone_output(&self, ending: &Ending) -> Option<Ending> {
        Some(*ending)
    }
}
