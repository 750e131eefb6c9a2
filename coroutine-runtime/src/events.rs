//! Waits that give a value, or that come from another thread.

use alloc::vec::Vec;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use crate::combinators::{REGISTERED, combinator};
use crate::scheduler::map::{Key, Topic};
use crate::scheduler::waiting::Armed;
use crate::scheduler::{FNV_START, fnv};
use crate::{
    Call, Clocks, CoroutineId, CoroutineState, Ending, Frame, NotClone, Script, Signal, Wait,
    Waiting,
};

/// A signal with a payload, from [`Scheduler::channel`](crate::Scheduler::channel).
///
/// A coroutine gets each event that is sent while it waits, once. If several come before its next
/// resume, each further [`receive`](Self::receive) in that resume returns at once with the next.
/// An event that is sent while it waits for something else is not kept for it.
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent, bound = "")
)]
pub struct Channel<T> {
    pub(crate) signal: Signal,
    #[cfg_attr(feature = "serde", serde(skip))]
    payload: PhantomData<fn(T) -> T>,
}

impl<T> Channel<T> {
    pub(crate) fn new(signal: Signal) -> Self {
        Self { signal, payload: PhantomData }
    }

    /// The channel that this name always stands for, in any scheduler and in saves. Give each
    /// payload type its own names.
    #[must_use]
    pub fn named(name: &str) -> Self {
        Self::new(Signal(fnv(FNV_START, name.as_bytes()) | 1 << 63))
    }

    /// The next event: `let hit = yield_from!(hits.receive());`.
    pub fn receive(self) -> Receive<T> {
        Receive { channel: self, held: Vec::new() }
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
        /// What came while it was in a paused strand.
        held: Vec<T>,
    }

    /// See [`ended`].
    pub struct Ended {
        id: CoroutineId,
        ending: Option<Ending>,
    }
}

impl<W, T: Clone + 'static> Script<W> for Receive<T> {
    type Output = T;

    fn step(&mut self, _: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, T> {
        let channel = self.channel.signal.0;
        if frame.is_held() {
            self.held.extend(core::iter::from_fn(|| frame.ledger.receive(channel)));
        } else {
            if !self.held.is_empty() {
                frame.ledger.put_back(channel, self.held.drain(..));
            }
            if let Some(event) = frame.ledger.receive(channel) {
                return CoroutineState::Complete(event);
            }
        }
        frame.ledger.await_also(Armed::Key(Key(Topic::Channel, channel)));
        CoroutineState::Yielded(REGISTERED)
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

/// Waits until a coroutine has ended, and tells how. If it already has, this costs no frame.
pub fn ended(id: CoroutineId) -> Ended {
    Ended { id, ending: None }
}

impl<W> Script<W> for Ended {
    type Output = Ending;

    fn step(&mut self, _: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Ending> {
        let (is_held, ledger) = (frame.is_held(), &mut frame.ledger);
        if let Some(key) = ledger.watch(self.id) {
            ledger.await_also(Armed::Key(key));
        } else {
            let heard = ledger.turn.has_fired(Key(Topic::Finished, self.id.0));
            let ending = *self
                .ending
                .get_or_insert_with(|| heard.unwrap_or_else(|| ledger.books.ending(self.id)));
            if !is_held {
                return CoroutineState::Complete(ending);
            }
        }
        CoroutineState::Yielded(REGISTERED)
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

#[cfg(target_has_atomic = "ptr")]
pub use flag::Flag;

#[cfg(target_has_atomic = "ptr")]
mod flag {
    use alloc::sync::Arc;
    use core::sync::atomic::{AtomicBool, Ordering};

    use crate::{CoroutineState, Frame, NotClone, Script, Wait};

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

        fn uses_frame() -> bool {
            false
        }

        fn name(&self) -> &'static str {
            "flag"
        }

        fn try_clone(&self) -> Result<Self, NotClone> {
            Ok(self.clone())
        }

        fn clone_output(&self, (): &()) -> Option<()> {
            Some(())
        }
    }
}
