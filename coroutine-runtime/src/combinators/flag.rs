//! A wait for another thread.

use alloc::sync::Arc;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks, Waiting};
use crate::script::{FrameUse, NotClone, Script};
use crate::wait::Wait;

/// A flag that any thread can set. `yield_from!(flag.clone())` looks at it once a frame until it is.
///
/// Clones share the flag, and so does a snapshot: a restore does not clear it.
#[derive(Clone, Debug, Default)]
pub struct Flag(Arc<AtomicBool>);

impl Flag {
    /// One that is not set.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets it. A coroutine that sees that also sees all that this thread did before.
    pub fn set(&self) {
        self.0.store(true, Ordering::Release);
    }

    /// Whether it has been set.
    #[must_use]
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

impl<W> Script<W> for Flag {
    type Output = ();

    fn step(&mut self, _: &mut W, _: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        if self.is_set() {
            CoroutineState::Complete(())
        } else {
            CoroutineState::Yielded(Wait::next_frame())
        }
    }

    fn frame_use() -> FrameUse {
        FrameUse::Delta
    }

    fn name(&self) -> &'static str {
        "flag"
    }

    fn describe(&self, _: &Clocks) -> Call {
        Call { waiting: Some(Waiting::Condition), ..Call::new("flag") }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }

    fn clone_output(&self, (): &()) -> Option<()> {
        Some(())
    }
}
