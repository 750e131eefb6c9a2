//! A coroutine's id together with the type of what it returns.

use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use crate::fault::Ending;
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::ids::CoroutineId;
use crate::inspect::{Call, Clocks, Waiting};
use crate::script::{NotClone, Script};
use crate::state::results::Claimant;
use crate::wait::Wait;

/// The way to what a spawned coroutine returns. See
/// [`Scheduler::spawn_for_result`](crate::Scheduler::spawn_for_result).
///
/// `yield_from!(handle)` waits for the value, or tells how the coroutine ended without one. The
/// value can be taken once; a copy of the handle that asks later is told `Forgotten`.
///
/// Dropping it does not stop the coroutine. Once no copy is left, the result is dropped too, unless
/// the game has serialised or loaded a copy: that result is kept until it is taken.
#[must_use = "with no use for the result, call `spawn`"]
pub struct ResultHandle<T> {
    id: CoroutineId,
    /// `None` after a load.
    claimant: Option<Claimant>,
    result: PhantomData<fn() -> T>,
}

impl<T> ResultHandle<T> {
    pub(crate) fn new(id: CoroutineId, claimant: Option<Claimant>) -> Self {
        Self { id, claimant, result: PhantomData }
    }

    /// The coroutine, to stop or pause it.
    #[must_use]
    pub fn id(&self) -> CoroutineId {
        self.id
    }
}

impl<W, T: Clone + 'static> Script<W> for ResultHandle<T> {
    type Output = Result<T, Ending>;

    fn step(&mut self, _: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        let result = (!frame.is_held()).then(|| frame.context_mut().take_result(self.id)).flatten();
        result.map_or(CoroutineState::Yielded(Wait::finished(self.id)), CoroutineState::Complete)
    }

    fn name(&self) -> &'static str {
        "result"
    }

    fn describe(&self, _: &Clocks) -> Call {
        Call { waiting: Some(Waiting::Finished(self.id)), ..Call::new("result") }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }

    fn clone_output(&self, output: &Self::Output) -> Option<Self::Output> {
        Some(output.clone())
    }
}

impl<T> Clone for ResultHandle<T> {
    fn clone(&self) -> Self {
        Self::new(self.id, self.claimant.clone())
    }
}

impl<T> fmt::Debug for ResultHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ResultHandle").field(&self.id).finish()
    }
}

impl<T> PartialEq for ResultHandle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for ResultHandle<T> {}

impl<T> Hash for ResultHandle<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

#[cfg(feature = "serde")]
impl<T> serde::Serialize for ResultHandle<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.claimant.iter().for_each(Claimant::pin);
        self.id.serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, T> serde::Deserialize<'de> for ResultHandle<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        CoroutineId::deserialize(deserializer).map(|id| Self::new(id, None))
    }
}
