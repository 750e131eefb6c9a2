//! The scheduler. Machines lie in a [`pool`] for each function, and all else is in the [`ledger`].

mod batch;
mod bits;
pub(crate) mod clock;
mod compaction;
mod control;
mod extras;
mod frame;
pub(crate) mod lane;
pub(crate) mod ledger;
pub(crate) mod lists;
pub(crate) mod mail;
pub(crate) mod map;
mod pass;
mod places;
pub(crate) mod pool;
mod postponed;
mod resume;
mod snapshot;
mod solo;
mod sweep;
pub(crate) mod task;
pub(crate) mod turn;
pub(crate) mod waiting;
mod wheel;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::fmt;
use core::time::Duration;

pub use frame::Frame;
use lane::Queue;
use ledger::{Books, Ledger};
use pool::Slot;
pub use snapshot::Snapshot;

use crate::wait::nanos;
use crate::{CoroutineId, Fault, Script, Tags};

/// No index.
pub(crate) const NONE: u32 = u32::MAX;

pub(crate) const FNV_START: u64 = 0xcbf2_9ce4_8422_2325;

/// 64-bit FNV-1a, which is the same on every platform and in every release.
pub(crate) fn fnv(hash: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// Implements `Clone` with a `clone_from` that reuses each field's memory, which a derive does not.
macro_rules! reusing_clone {
    ($type:ident { $($field:ident),* }) => {
        impl Clone for $type {
            fn clone(&self) -> Self {
                Self { $($field: Clone::clone(&self.$field)),* }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}
use reusing_clone;

type StepHook<W> = fn(&mut W, &mut Frame<W>);
type Handler<W> = Box<dyn FnMut(&mut W, Fault)>;

/// Runs gameplay coroutines in a world `W`.
///
/// Dropping it runs their destructors but not their `defer!`s: see [`shutdown`](Self::shutdown).
pub struct Scheduler<W> {
    pub(crate) frame: Frame<W>,
    pub(crate) pools: Vec<Slot<W>>,
    /// Where the next spawn looks first.
    last_pool: u16,
    handler: Option<Handler<W>>,
    step_hook: Option<StepHook<W>>,
    /// The coroutine whose panic is unwinding.
    casualty: Option<Fault>,
    batch: batch::Batch,
}

impl<W: 'static> Scheduler<W> {
    /// A scheduler that resumes coroutines in spawn order.
    #[must_use]
    pub fn new() -> Self {
        Self::with_order(false)
    }

    /// One that resumes them function by function, which is faster for crowds. Functions go in the
    /// order in which each was first spawned, and its coroutines in spawn order.
    #[must_use]
    pub fn grouped() -> Self {
        Self::with_order(true)
    }

    fn with_order(grouped: bool) -> Self {
        Self {
            frame: Frame::new(Books::new(grouped, [0; 3])),
            pools: Vec::new(),
            last_pool: 0,
            handler: None,
            step_hook: None,
            casualty: None,

            batch: batch::Batch::default(),
        }
    }

    #[inline(always)]
    fn add<M: Script<W> + 'static>(&mut self, tags: Tags, machine: M) -> CoroutineId {
        let store = match self.pools.get_mut(usize::from(self.last_pool)).and_then(Slot::downcast) {
            Some(store) => store,
            None => {
                self.last_pool = self.frame.ledger.books.pool_of(TypeId::of::<M>(), machine.name());
                pool::slot(&mut self.pools, self.last_pool).store::<M>()
            }
        };
        let (id, _, index) = self.frame.ledger.books.spawn(self.last_pool, tags);
        store.put(index, machine);
        id
    }

    /// Adds a coroutine and runs it to its first yield now, as Unity does.
    pub fn start(&mut self, world: &mut W, machine: impl Script<W> + 'static) -> CoroutineId {
        self.start_as(world, Tags::default(), machine)
    }

    /// [`start`](Self::start) with a name or an owner, as in [`spawn_as`](Self::spawn_as).
    pub fn start_as<'a>(
        &mut self,
        world: &mut W,
        tags: impl Into<Tags<'a>>,
        machine: impl Script<W> + 'static,
    ) -> CoroutineId {
        let id = self.add(tags.into(), machine);
        self.run_first_step(world, id);
        id
    }

    /// One frame: advances the clocks by `dt`, then resumes what is due.
    ///
    /// # Panics
    ///
    /// If a coroutine does and no [handler](Self::set_fault_handler) is set. Only that coroutine is
    /// lost, and those that had not had their turn have it in the next tick.
    pub fn tick(&mut self, world: &mut W, dt: Duration) {
        let (real, scale) = (nanos(dt), self.time_scale());
        // Exact at the usual scale, even where an `f64` could not hold `dt`.
        let game = if scale == 1.0 { real } else { (real as f64 * f64::from(scale) + 0.5) as u64 };
        self.run_tick(world, [game, real, 1]);
    }

    /// A [`tick`](Self::tick) for an engine that scales time itself. The time scale is not used.
    pub fn tick_with(&mut self, world: &mut W, game_dt: Duration, real_dt: Duration) {
        self.run_tick(world, [nanos(game_dt), nanos(real_dt), 1]);
    }

    /// Resumes those that wait for [`Wait::fixed_update`](crate::Wait::fixed_update), with `dt` as
    /// their delta. It advances no clock.
    pub fn fixed_tick(&mut self, world: &mut W, dt: Duration) {
        self.run_phase(world, Queue::FixedUpdate, nanos(dt));
    }

    /// Resumes those that wait for [`Wait::end_of_frame`](crate::Wait::end_of_frame).
    pub fn end_of_frame(&mut self, world: &mut W) {
        self.frame.ledger.books.end_of_frame_was_called = true;
        self.run_phase(world, Queue::EndOfFrame, self.frame.ledger.books.delta);
    }

    /// Stops every coroutine and runs its clean-up now. Any that a `defer!` spawns never start.
    pub fn shutdown(&mut self, world: &mut W) {
        while !self.is_empty() || !self.frame.ledger.books.stopped.is_empty() {
            self.stop_all();
            self.guarded(world, None, |this, world| this.catch_up(world, 0));
        }
        self.compact_all();
    }

    /// How many coroutines are running, paused ones too.
    #[must_use]
    pub fn len(&self) -> usize {
        self.frame.ledger.books.running
    }

    /// Whether no coroutine is running.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Scales game time from the next tick on. At 0, frame and real-time waits go on.
    ///
    /// # Panics
    ///
    /// If `scale` is negative, infinite or NaN.
    pub fn set_time_scale(&mut self, scale: f32) {
        assert!(
            scale >= 0.0 && scale.is_finite(),
            "the time scale has to be finite and not negative, but is {scale}"
        );
        self.frame.ledger.books.time_scale = scale;
    }

    /// The scale of game time, which is 1 at first.
    #[must_use]
    pub fn time_scale(&self) -> f32 {
        self.frame.ledger.books.time_scale
    }

    /// Has `handler` told of each panic, which then no longer unwinds out of the tick, and of each
    /// `Err` that a spawned coroutine returns.
    ///
    /// With no handler, an `Err` is printed to standard error. Without the `std` feature, panics
    /// always unwind, and an `Err` with no handler becomes one.
    pub fn set_fault_handler(&mut self, handler: impl FnMut(&mut W, Fault) + 'static) {
        self.handler = Some(Box::new(handler));
    }

    /// Has `hook` called at least once before and after each step, so that an engine can pass on orders that were
    /// left in its world, such as to stop a despawned entity's coroutines. No coroutine is running
    /// then, so the frame has no [`id`](Frame::id). Coroutines are then resumed one by one, which
    /// is slower for crowds.
    pub fn set_step_hook(&mut self, hook: fn(&mut W, &mut Frame<W>)) {
        self.step_hook = Some(hook);
    }
}

impl<W: 'static> Default for Scheduler<W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W: 'static> fmt::Debug for Scheduler<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler").field("len", &self.len()).finish_non_exhaustive()
    }
}
