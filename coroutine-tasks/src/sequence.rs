//! A builder for straight sequences. Each call nests the type, so the whole lies inline.

use std::marker::PhantomData;

use coroutine_runtime::{
    Call, Clocks, CoroutineState, Flag, Frame, NotClone, Script, Signal, Wait, Waiting,
};

/// Steps that run one after another. Those that do not wait run in one tick.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// # use coroutine_tasks::Sequence;
/// let blink = Sequence::new()
///     .then(|lit: &mut bool| *lit = !*lit)
///     .wait_seconds(0.5)
///     .repeat(6);
/// Scheduler::new().spawn_named("blink", blink);
/// ```
#[must_use = "a sequence does nothing until it is given to `yield_from!`, `spawn` or `start`"]
pub struct Sequence<W, S = ()>(S, PhantomData<fn(&mut W)>);

impl<W, S> std::fmt::Debug for Sequence<W, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sequence").finish_non_exhaustive()
    }
}

/// The steps of a [`Sequence`]. Once they have ended, they are ready to run again.
pub trait Steps<W> {
    /// Goes on, and gives what to wait for, or `None` at the end.
    fn advance(&mut self, world: &mut W, frame: &mut Frame<W>) -> Option<Wait>;

    /// As [`Script::stop`].
    fn stop(&mut self, _world: &mut W, _frame: &mut Frame<W>) {}

    /// The coroutine that is being run, for the inspector.
    fn child(&self, _clocks: &Clocks) -> Option<Call> {
        None
    }
}

impl<W> Sequence<W> {
    /// A sequence of no steps.
    pub fn new() -> Self {
        Self((), PhantomData)
    }
}

impl<W> Default for Sequence<W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W, S: Steps<W>> Sequence<W, S> {
    fn and<N>(self, next: N) -> Sequence<W, Then<S, N>> {
        Sequence(Then { first: self.0, second: next, is_at_second: false }, PhantomData)
    }

    /// Does something to the world.
    pub fn then<F: FnMut(&mut W)>(self, action: F) -> Sequence<W, Then<S, Act<F>>> {
        self.and(Act(action))
    }

    /// Does something that needs the frame. If that stops the sequence, no later step runs.
    pub fn then_with_frame<F: FnMut(&mut W, &mut Frame<W>)>(
        self,
        action: F,
    ) -> Sequence<W, Then<S, ActWithFrame<F>>> {
        self.and(ActWithFrame(action))
    }

    /// Waits for anything that `yield_!` can.
    pub fn wait(self, wait: Wait) -> Sequence<W, Then<S, Pause>> {
        self.and(Pause { wait, has_begun: false })
    }

    /// Waits for the next frame.
    pub fn yield_frame(self) -> Sequence<W, Then<S, Pause>> {
        self.wait(Wait::next_frame())
    }

    /// Waits for game time to pass.
    pub fn wait_seconds(self, seconds: f32) -> Sequence<W, Then<S, Pause>> {
        self.wait(Wait::seconds(seconds))
    }

    /// Waits for ticks to pass.
    pub fn wait_frames(self, count: u32) -> Sequence<W, Then<S, Pause>> {
        self.wait(Wait::frames(count))
    }

    /// Waits until `signal` is fired.
    pub fn wait_signal(self, signal: Signal) -> Sequence<W, Then<S, Pause>> {
        self.wait(Wait::signal(signal))
    }

    /// Tests a condition now, and then once a frame, until it holds.
    pub fn wait_until<F: FnMut(&mut W) -> bool>(
        self,
        condition: F,
    ) -> Sequence<W, Then<S, Until<F>>> {
        self.and(Until { condition, is_waiting: false })
    }

    /// Waits until any thread has set `flag`.
    pub fn wait_flag(
        self,
        flag: Flag,
    ) -> Sequence<W, Then<S, Until<impl FnMut(&mut W) -> bool + Clone>>> {
        self.wait_until(move |_| flag.is_set())
    }

    /// Makes a coroutine when its turn comes, and runs it inline. If it returns an `Err`, that goes
    /// to the fault handler, and the sequence goes on.
    pub fn run<M: Script<W>, F: FnMut(&mut W) -> M>(
        self,
        make: F,
    ) -> Sequence<W, Then<S, Run<F, M>>> {
        self.and(Run { make, running: None })
    }

    /// Runs all the steps so far `times` times in all.
    pub fn repeat(self, times: u32) -> Sequence<W, Repeat<S>> {
        Sequence(Repeat { steps: self.0, times: Some(times), done: 0 }, PhantomData)
    }

    /// Runs them for ever. A round that did not wait is followed by a frame, so the game goes on.
    pub fn forever(self) -> Sequence<W, Repeat<S>> {
        Sequence(Repeat { steps: self.0, times: None, done: 0 }, PhantomData)
    }

    /// Lets it be in a snapshot, as `#[derive(Clone)]` does for a coroutine.
    pub fn cloneable(self) -> Cloneable<Self>
    where
        S: Clone,
    {
        Cloneable(self)
    }
}

impl<W, S: Clone> Clone for Sequence<W, S> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<W, S: Steps<W>> Script<W> for Sequence<W, S> {
    type Output = ();

    #[inline]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        self.0.advance(world, frame).map_or(CoroutineState::Complete(()), CoroutineState::Yielded)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.0.stop(world, frame);
    }

    fn name(&self) -> &'static str {
        "sequence"
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        Call { children: self.0.child(clocks).into_iter().collect(), ..Call::new("sequence") }
    }

    fn clone_output(&self, (): &()) -> Option<()> {
        Some(())
    }
}

/// See [`Sequence::cloneable`].
#[derive(Clone)]
#[must_use = "a sequence does nothing until it is given to `yield_from!`, `spawn` or `start`"]
pub struct Cloneable<M>(M);

impl<W, S: Steps<W> + Clone> Script<W> for Cloneable<Sequence<W, S>> {
    type Output = ();

    #[inline]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        self.0.step(world, frame)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        Script::stop(&mut self.0, world, frame);
    }

    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.0.describe(clocks)
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }

    fn clone_output(&self, (): &()) -> Option<()> {
        Some(())
    }
}

#[derive(Clone)]
pub struct Then<A, B> {
    first: A,
    second: B,
    is_at_second: bool,
}

#[derive(Clone)]
pub struct Act<F>(F);

#[derive(Clone)]
pub struct ActWithFrame<F>(F);

#[derive(Clone)]
pub struct Until<F> {
    condition: F,
    is_waiting: bool,
}

#[derive(Clone)]
pub struct Pause {
    wait: Wait,
    has_begun: bool,
}

#[derive(Clone)]
pub struct Run<F, M> {
    make: F,
    running: Option<M>,
}

#[derive(Clone)]
pub struct Repeat<S> {
    steps: S,
    times: Option<u32>,
    /// Rounds done; or with no `times`, 1 if this round has waited.
    done: u32,
}

/// A stopped coroutine goes on to its next yield, so this makes one.
#[inline]
fn yield_if_stopped<W>(frame: &Frame<W>) -> Option<Wait> {
    frame.is_stopped().then(Wait::next_frame)
}

impl<W> Steps<W> for () {
    fn advance(&mut self, _: &mut W, _: &mut Frame<W>) -> Option<Wait> {
        None
    }
}

impl<W, A: Steps<W>, B: Steps<W>> Steps<W> for Then<A, B> {
    #[inline]
    fn advance(&mut self, world: &mut W, frame: &mut Frame<W>) -> Option<Wait> {
        if !self.is_at_second
            && let Some(wait) = self.first.advance(world, frame)
        {
            return Some(wait);
        }
        let wait = self.second.advance(world, frame);
        self.is_at_second = wait.is_some();
        wait
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.first.stop(world, frame);
        self.second.stop(world, frame);
    }

    fn child(&self, clocks: &Clocks) -> Option<Call> {
        self.first.child(clocks).or_else(|| self.second.child(clocks))
    }
}

impl<W, F: FnMut(&mut W)> Steps<W> for Act<F> {
    #[inline]
    fn advance(&mut self, world: &mut W, _: &mut Frame<W>) -> Option<Wait> {
        self.0(world);
        None
    }
}

impl<W, F: FnMut(&mut W, &mut Frame<W>)> Steps<W> for ActWithFrame<F> {
    #[inline]
    fn advance(&mut self, world: &mut W, frame: &mut Frame<W>) -> Option<Wait> {
        self.0(world, frame);
        yield_if_stopped(frame)
    }
}

impl<W, F: FnMut(&mut W) -> bool> Steps<W> for Until<F> {
    #[inline]
    fn advance(&mut self, world: &mut W, _: &mut Frame<W>) -> Option<Wait> {
        self.is_waiting = !(self.condition)(world);
        self.is_waiting.then(Wait::next_frame)
    }

    fn child(&self, _: &Clocks) -> Option<Call> {
        self.is_waiting
            .then(|| Call { waiting: Some(Waiting::Condition), ..Call::new("wait_until") })
    }
}

impl<W> Steps<W> for Pause {
    #[inline]
    fn advance(&mut self, _: &mut W, _: &mut Frame<W>) -> Option<Wait> {
        self.has_begun = !self.has_begun;
        self.has_begun.then_some(self.wait)
    }
}

impl<W, M: Script<W>, F: FnMut(&mut W) -> M> Steps<W> for Run<F, M> {
    #[inline]
    fn advance(&mut self, world: &mut W, frame: &mut Frame<W>) -> Option<Wait> {
        let machine = self.running.get_or_insert_with(|| (self.make)(world));
        match machine.step(world, frame) {
            CoroutineState::Yielded(wait) => return Some(wait),
            CoroutineState::Complete(output) => {
                if let Some(error) = machine.failure(&output) {
                    frame.report(machine.name(), coroutine_runtime::Cause::Error(error));
                }
            }
        }
        self.running = None;
        yield_if_stopped(frame)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.running.take().into_iter().for_each(|mut machine| machine.stop(world, frame));
    }

    fn child(&self, clocks: &Clocks) -> Option<Call> {
        self.running.as_ref().map(|machine| machine.describe(clocks))
    }
}

impl<W, S: Steps<W>> Steps<W> for Repeat<S> {
    #[inline]
    fn advance(&mut self, world: &mut W, frame: &mut Frame<W>) -> Option<Wait> {
        while self.times != Some(self.done) {
            match (self.steps.advance(world, frame), self.times) {
                (Some(wait), Some(_)) => return Some(wait),
                (Some(wait), None) => {
                    self.done = 1;
                    return Some(wait);
                }
                (None, Some(_)) => self.done += 1,
                (None, None) if std::mem::take(&mut self.done) == 0 => {
                    return Some(Wait::next_frame());
                }
                (None, None) => {}
            }
        }
        self.done = 0;
        None
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.steps.stop(world, frame);
    }

    fn child(&self, clocks: &Clocks) -> Option<Call> {
        self.steps.child(clocks)
    }
}
