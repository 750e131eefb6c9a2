//! Runs the children of one task: its queue, and then those in parallel.

use std::marker::PhantomData;

use coroutine_runtime::prelude::*;
use coroutine_runtime::{Call, Carry, Clocks, NotClone, Strand, StrandId, Strands};

use super::hooks::announce_suspension;
use super::node::Turn;
use super::{TaskRef, TaskStatus};

/// How many tasks one task starts in a frame beyond those that were waiting, so that tasks which
/// keep adding more cannot hang the game.
const EXTRA_STARTS: usize = 4096;

/// The machine of a child.
pub(super) trait Runs<W>: Script<W, Output = ()> {
    /// It begins with `carry`, or else with the frame's.
    fn new(task: TaskRef<W>, carry: Option<Carry>) -> Self;

    fn task(&self) -> &TaskRef<W>;
}

/// Adds `wait` to what the running machine waits for, and gives what that is to yield.
fn also_await<W>(wait: Wait, world: &mut W, frame: &mut Frame<W>) -> Wait {
    match Strand::new(wait).step(world, frame) {
        CoroutineState::Yielded(wait) => wait,
        CoroutineState::Complete(()) => unreachable!("a wait yields first"),
    }
}

pub(super) fn next_frame<W>(world: &mut W, frame: &mut Frame<W>) -> Wait {
    also_await(Wait::next_frame(), world, frame)
}

/// Unlike a plain endless wait, this lets the machine be stepped when it is woken.
pub(super) fn for_ever<W>(world: &mut W, frame: &mut Frame<W>) -> Wait {
    also_await(Wait::seconds(f32::INFINITY), world, frame)
}

/// What one step of a task passes from one of its parts to the next.
pub(super) struct Progress {
    /// Whether the queue may go on.
    pub is_open: bool,
    /// The carry for a child that follows nothing.
    pub start: Carry,
    /// The carry for the next child of the queue.
    pub next: Carry,
    /// That of the part which has ended last, if any has in this step.
    pub latest: Option<Carry>,
}

impl Progress {
    pub fn note_end(&mut self, carry: Carry) {
        self.latest = Some(self.latest.map_or(carry, |latest| latest.latest(carry)));
    }
}

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Children<W, C> {
    /// Started children of the queue. All but the last are suspended.
    stack: Strands<C>,
    parallel: Strands<C>,
    /// In this step: how many more may start, and how many at the top of `stack` have had their turn.
    #[cfg_attr(feature = "serde", serde(skip))]
    starts: usize,
    #[cfg_attr(feature = "serde", serde(skip))]
    have_run: usize,
    #[cfg_attr(feature = "serde", serde(skip))]
    world: PhantomData<fn(&mut W)>,
}

impl<W: 'static, C: Runs<W>> Children<W, C> {
    pub fn new() -> Self {
        Self {
            stack: Strands::new(),
            parallel: Strands::new(),
            starts: 0,
            have_run: 0,
            world: PhantomData,
        }
    }

    pub fn try_clone(&self) -> Result<Self, NotClone> {
        let (stack, parallel) = (self.stack.try_clone()?, self.parallel.try_clone()?);
        Ok(Self { stack, parallel, ..Self::new() })
    }

    /// Gives what the parent is to yield, unless that is doomed.
    pub fn step(
        &mut self,
        parent: &TaskRef<W>,
        progress: &mut Progress,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> Wait {
        let node = &parent.0;
        let waiting = node.queue.borrow().len() + node.arrivals.borrow().len();
        (self.starts, self.have_run) =
            (if frame.is_held() { 0 } else { waiting + EXTRA_STARTS }, 0);
        self.stack.begin(frame);
        self.parallel.begin(frame);
        loop {
            self.step_queue(parent, progress, world, frame);
            while self.starts > 0
                && let Some(task) = node.arrivals.borrow_mut().pop_front()
            {
                self.start_beside(task, progress.start, frame);
            }
            if !self.step_parallel(parent, progress, world, frame) {
                break;
            }
        }
        // The suspended only take note of what has fired, or end if they have been told to.
        while !parent.is_doomed() && self.stack.step_next(world, frame).is_some() {}
        self.wake_changed(parent);
        _ = self.stack.end(frame);
        let wait = self.parallel.end(frame);
        let has_work_left =
            !node.arrivals.borrow().is_empty() || self.is_queue_due(parent, progress);
        if has_work_left { next_frame(world, frame) } else { wait }
    }

    #[inline]
    fn wake_changed(&mut self, parent: &TaskRef<W>) {
        while let Some(child) = parent.0.changed.borrow_mut().pop() {
            child.0.is_listed.set(false);
            if let Some(id) = child.0.strand.get() {
                _ = self.stack.wake(id).is_some() || self.parallel.wake(id).is_some();
            }
        }
    }

    fn start_beside(&mut self, task: TaskRef<W>, carry: Carry, frame: &mut Frame<W>) {
        self.starts -= 1;
        task.0.strand.set(Some(self.parallel.push(frame, C::new(task.clone(), Some(carry)))));
    }

    /// Gives whether any had its turn, as that may have added more.
    fn step_parallel(
        &mut self,
        parent: &TaskRef<W>,
        progress: &mut Progress,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> bool {
        let mut any = false;
        self.wake_changed(parent);
        while !parent.is_doomed()
            && let Some((_, state)) = self.parallel.step_next(world, frame)
        {
            any = true;
            if let CoroutineState::Complete(()) = state {
                progress.note_end(frame.carry());
            }
            self.wake_changed(parent);
        }
        any
    }

    fn top(&self) -> Option<(StrandId, &TaskRef<W>)> {
        self.stack.last().map(|(id, strand)| (id, strand.machine().task()))
    }

    /// Whether the child at the front of the queue may start.
    fn is_queue_due(&self, parent: &TaskRef<W>, progress: &Progress) -> bool {
        let mut queue = parent.0.queue.borrow_mut();
        while queue.front().is_some_and(|(_, task)| task.status() == TaskStatus::Dropped) {
            queue.pop_front();
        }
        let Some((turn, task)) = queue.front().filter(|_| progress.is_open) else { return false };
        self.top().is_none_or(|(_, top)| *turn == Turn::Now && task.0.serial > top.0.serial)
    }

    fn set_top_interrupted(&mut self, is_interrupted: bool, world: &mut W, frame: &mut Frame<W>) {
        if let Some((id, task)) = self.top()
            && task.0.is_interrupted.replace(is_interrupted) != is_interrupted
        {
            let task = task.clone();
            self.stack.wake(id).into_iter().for_each(|top| top.set_paused(is_interrupted, frame));
            announce_suspension(&task, is_interrupted, world, frame);
        }
    }

    fn step_queue(
        &mut self,
        parent: &TaskRef<W>,
        progress: &mut Progress,
        world: &mut W,
        frame: &mut Frame<W>,
    ) {
        while !parent.is_doomed() && !frame.is_stopped() {
            let is_due = self.starts > 0 && self.is_queue_due(parent, progress);
            let next = is_due.then(|| parent.0.queue.borrow_mut().pop_front()).flatten();
            match next {
                Some((Turn::Beside, task)) => {
                    self.start_beside(task, progress.next, frame);
                    continue;
                }
                Some((turn, task)) => {
                    self.starts -= 1;
                    self.set_top_interrupted(true, world, frame);
                    let child = C::new(task.clone(), Some(progress.next));
                    task.0.strand.set(Some(match turn {
                        Turn::After => self.stack.push_successor(frame, child),
                        _ => self.stack.push(frame, child),
                    }));
                }
                None => {
                    self.set_top_interrupted(false, world, frame);
                    if self.have_run > 0 {
                        return;
                    }
                }
            }
            let Some((top, _)) = self.top() else { return };
            if self.stack.step(top, world, frame) == Some(CoroutineState::Yielded(())) {
                self.have_run += 1;
            } else {
                progress.next = frame.carry();
                progress.note_end(progress.next);
            }
        }
    }

    /// Ends them all: the queue from its top, and then those in parallel.
    pub fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        while !self.stack.is_empty() {
            self.stack.stop_last(world, frame);
        }
        self.stack.stop(world, frame);
        self.parallel.stop(world, frame);
    }

    pub fn describe(&self, clocks: &Clocks) -> impl Iterator<Item = Call> {
        self.stack.iter().rev().chain(self.parallel.iter()).map(|child| child.describe(clocks))
    }
}
