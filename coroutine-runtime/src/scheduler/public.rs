//! The scheduler's own calls: ticks, phases and settings.

use alloc::boxed::Box;
use core::fmt;
use core::time::Duration;

use super::driver::Driver;
use crate::context::fields::Context;
use crate::fault::Fault;
use crate::ids::{CoroutineId, Owner, Tags};
use crate::script::Script;
use crate::state::tasks::Handle;
use crate::state::whole::{Settings, State};
use crate::time::{Times, nanos};
use crate::wait::Key;

/// Runs gameplay coroutines in a world `W`.
///
/// Dropping it runs their destructors but not their `defer!`s: see [`shutdown`](Self::shutdown).
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// # use std::time::Duration;
/// #[co::coroutine]
/// fn count(#[context] total: &mut u32) {
///     loop {
///         *total += 1;
///         yield_!();
///     }
/// }
///
/// let (mut scheduler, mut total) = (Scheduler::new(), 0);
/// let counter = scheduler.spawn(count());
/// scheduler.tick(&mut total, Duration::from_millis(16));
/// scheduler.stop(counter);
/// scheduler.tick(&mut total, Duration::from_millis(16));
/// assert_eq!(total, 1);
/// ```
pub struct Scheduler<W> {
    driver: Driver<W>,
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
        Self { driver: Driver::new(State::new(Settings::new(grouped), [0; 3])) }
    }

    pub(super) fn driver(&self) -> &Driver<W> {
        &self.driver
    }

    #[inline(always)]
    pub(super) fn driver_mut(&mut self) -> &mut Driver<W> {
        &mut self.driver
    }

    #[inline(always)]
    pub(super) fn context_mut(&mut self) -> &mut Context {
        self.driver.context_mut()
    }

    pub(super) fn state(&self) -> &State {
        self.driver.context().state()
    }

    /// Adds a coroutine and runs it to its first yield now, as Unity does. The clean-up of any
    /// that have been stopped runs first. Under an owner that is [held](Self::hold), it only spawns.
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
        self.context_mut().begin_call();
        self.driver.run(world, Driver::do_chores);
        let (task, id) = self.driver.add(tags.into(), machine);
        if !self.state().tasks.is_paused(task) {
            self.run_first_step(world, task);
        }
        self.play_ordered_skip(world, false);
        id
    }

    fn run_first_step(&mut self, world: &mut W, task: Handle) {
        let mut task = Some(task);
        self.driver.run(world, |driver, world| {
            task.take().into_iter().for_each(|task| driver.start(world, task));
            driver.do_chores(world);
        });
    }

    /// One frame: advances the clocks by `dt`, then resumes what is due.
    ///
    /// # Panics
    ///
    /// If a coroutine does and no [handler](Self::set_fault_handler) is set. Only that coroutine is
    /// lost. What is left of it is cleaned up in the next call, and those that had not had their
    /// turn have it in the next tick.
    pub fn tick(&mut self, world: &mut W, dt: Duration) {
        self.run_tick(world, [self.game_time(nanos(dt)), nanos(dt), 1], false);
    }

    /// A span of real time under the time scale.
    pub(super) fn game_time(&self, real: u64) -> u64 {
        let scale = self.time_scale();
        // Exact at the usual scale, even where an `f64` could not hold `real`.
        if scale == 1.0 { real } else { (real as f64 * f64::from(scale) + 0.5) as u64 }
    }

    /// A [`tick`](Self::tick) for an engine that scales time itself. The time scale is not used.
    pub fn tick_with(&mut self, world: &mut W, game_dt: Duration, real_dt: Duration) {
        self.run_tick(world, [nanos(game_dt), nanos(real_dt), 1], true);
    }

    fn run_tick(&mut self, world: &mut W, elapsed: Times, is_scaled_by_engine: bool) {
        self.context_mut().state_mut().settings.is_scaled_by_engine = is_scaled_by_engine;
        self.context_mut().begin_tick(elapsed);
        self.driver.run(world, Driver::sweep);
        self.play_ordered_skip(world, false);
    }

    fn run_phase(&mut self, world: &mut W, phase: Key, delta: u64) {
        self.context_mut().begin_phase(phase, delta);
        self.driver.run(world, Driver::sweep);
        self.play_ordered_skip(world, phase == Key::FIXED_UPDATE);
    }

    /// Resumes those that wait for [`Wait::fixed_update`](crate::Wait::fixed_update), with `dt` as
    /// their delta. It advances no clock.
    pub fn fixed_tick(&mut self, world: &mut W, dt: Duration) {
        self.context_mut().state_mut().settings.fixed_delta = nanos(dt);
        self.run_phase(world, Key::FIXED_UPDATE, nanos(dt));
    }

    /// Resumes those that wait for [`Wait::end_of_frame`](crate::Wait::end_of_frame).
    pub fn end_of_frame(&mut self, world: &mut W) {
        self.context_mut().state_mut().settings.end_of_frame_was_called = true;
        self.run_phase(world, Key::END_OF_FRAME, self.state().settings.delta);
    }

    /// Stops every coroutine and runs its clean-up now. Any that a `defer!` spawns never start.
    pub fn shutdown(&mut self, world: &mut W) {
        while !self.is_empty() || !self.state().pending_clean_ups().is_empty() {
            self.context_mut().stop_all();
            self.context_mut().begin_call();
            self.driver.run(world, Driver::do_chores);
        }
        self.context_mut().forget_all_owners();
    }

    /// How many coroutines are running, paused ones too.
    #[must_use]
    pub fn len(&self) -> usize {
        self.state().tasks.len()
    }

    /// Whether no coroutine is running.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The owner of each running coroutine that has one, in no order. An engine needs them after a
    /// [`restore`](Self::restore), to watch its entities again.
    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.state().owners()
    }

    /// Has `handler` told of each panic, which then no longer unwinds out of the tick, and of each
    /// `Err` that a spawned coroutine returns.
    ///
    /// With no handler, an `Err` is printed to standard error. Without the `std` feature, panics
    /// always unwind, and an `Err` with no handler becomes one.
    pub fn set_fault_handler(&mut self, handler: impl FnMut(&mut W, Fault) + 'static) {
        self.driver.set_handler(Box::new(handler));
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
