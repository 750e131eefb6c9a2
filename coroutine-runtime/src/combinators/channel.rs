//! Events with a payload.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::declare::combinator;
use crate::collections::fnv::{FNV_START, fnv};
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::ids::Signal;
use crate::inspect::{Call, Clocks, Waiting};
use crate::script::{NotClone, Script};
use crate::wait::{Until, Wait};

/// A signal with a payload, from [`Scheduler::channel`](crate::Scheduler::channel).
///
/// Each event that is sent while a coroutine waits for it is kept until the coroutine takes it with
/// [`receive`](Self::receive), once. To get also those that are sent while it does something else,
/// it can [`subscribe!`](crate::subscribe).
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// #[co::coroutine]
/// fn take_hit(#[context] health: &mut i32, hits: Channel<i32>) {
///     *health -= yield_from!(hits.receive());
/// }
///
/// let (mut scheduler, mut health) = (Scheduler::new(), 10);
/// let hits = scheduler.channel();
/// scheduler.start(&mut health, take_hit(hits));
/// scheduler.send(hits, 3);
/// scheduler.tick(&mut health, Default::default());
/// assert_eq!(health, 7);
/// ```
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent, bound = "")
)]
pub struct Channel<T> {
    signal: Signal,
    #[cfg_attr(feature = "serde", serde(skip))]
    payload: PhantomData<fn(T) -> T>,
}

impl<T> Channel<T> {
    pub(crate) fn new(signal: Signal) -> Self {
        Self { signal, payload: PhantomData }
    }

    pub(crate) fn number(self) -> u64 {
        self.signal.0
    }

    /// The channel that this name always stands for, in any scheduler and in saves. Give each
    /// payload type its own names.
    #[must_use]
    pub fn named(name: &str) -> Self {
        Self::new(Signal(fnv(FNV_START, name.as_bytes()) | 1 << 63))
    }

    /// The next event: `let hit = yield_from!(hits.receive());`.
    #[inline(always)]
    pub fn receive(self) -> Receive<T> {
        Receive { channel: self, held: Held(None) }
    }
}

impl<T> Clone for Channel<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Channel<T> {}

impl<T> PartialEq for Channel<T> {
    fn eq(&self, other: &Self) -> bool {
        self.signal == other.signal
    }
}

impl<T> Eq for Channel<T> {}

impl<T> Hash for Channel<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.signal.hash(hasher);
    }
}

impl<T> fmt::Debug for Channel<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Channel({})", self.signal.0)
    }
}

combinator! {
    /// See [`Channel::receive`].
    pub struct Receive<T> {
        channel: Channel<T>,
        held: Held<T>,
    }
}

/// In a save of format 1, the events that came while a strand was paused are inside its machine.
/// They are boxed, as this is empty in any other case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(clippy::box_collection, reason = "it keeps each waiting machine small")]
struct Held<T>(Option<Box<Vec<T>>>);

#[cfg(feature = "serde")]
impl<T: serde::Serialize> serde::Serialize for Held<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_deref().map_or(&[][..], Vec::as_slice).serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, T: serde::Deserialize<'de>> serde::Deserialize<'de> for Held<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let events = Vec::deserialize(deserializer)?;
        Ok(Self((!events.is_empty()).then(|| Box::new(events))))
    }
}

impl<W, T: Clone + 'static> Script<W> for Receive<T> {
    type Output = T;

    #[inline(always)]
    fn step(&mut self, _: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, T> {
        let (context, channel) = (frame.context_mut(), self.channel.number());
        if self.held.0.is_some() {
            context.restore_events(channel, self.held.0.take());
        }
        match context.receive(channel) {
            Some(event) => {
                // It is empty by now. Saying so spares each caller the code to drop it.
                core::mem::forget(self.held.0.take());
                CoroutineState::Complete(event)
            }
            None => CoroutineState::Yielded(Wait(Until::Event(channel))),
        }
    }

    fn name(&self) -> &'static str {
        "receive"
    }

    fn describe(&self, _: &Clocks) -> Call {
        Call { waiting: Some(Waiting::Event), ..Call::new("receive") }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }

    fn clone_output(&self, event: &T) -> Option<T> {
        Some(event.clone())
    }
}
