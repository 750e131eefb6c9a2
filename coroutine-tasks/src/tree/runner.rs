//! Runs one task: its body, then its queue, then its parallel children, each as a strand.

use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_runtime::prelude::*;
use coroutine_runtime::{Call, Cause, Clocks, Strand};

use super::node::Turn;
use super::task::{Body, Moment};
use super::{TaskEnding, TaskError, TaskRef, TaskStatus};

/// How many tasks one task starts in a frame beyond those that were waiting, so that tasks which
/// keep adding more cannot hang the game.
const EXTRA_STARTS: usize = 4096;

pub(super) struct Runner<W: 'static> {
    task: TaskRef<W>,
    body: Option<Strand<Body<W>>>,
    has_finished_body: bool,
    /// Started children of the queue. All but the last are suspended.
    stack: Vec<Child<W>>,
    parallel: Vec<Child<W>>,
    error: Option<Cause>,
}

struct Child<W: 'static> {
    task: TaskRef<W>,
    strand: Strand<BoxedScript<'static, W>>,
    is_suspended: bool,
    /// It has had its turn in this step.
    has_run: bool,
}

impl<W> Child<W> {
    fn new(task: TaskRef<W>) -> Self {
        Self {
            strand: Strand::new(Runner::boxed(&task)),
            task,
            is_suspended: false,
            has_run: false,
        }
    }

    /// Whether it is still running.
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> bool {
        self.has_run = !self.is_suspended;
        matches!(self.strand.step(world, frame), CoroutineState::Yielded(_))
    }

    fn set_suspended(&mut self, suspended: bool, world: &mut W, frame: &mut Frame<W>) {
        if std::mem::replace(&mut self.is_suspended, suspended) != suspended {
            self.strand.set_paused(suspended, frame);
            announce_suspension(&self.task, suspended, world, frame);
        }
    }
}

fn announce_suspension<W>(task: &TaskRef<W>, suspended: bool, world: &mut W, frame: &mut Frame<W>) {
    let before = task.0.suspensions.get();
    task.0.suspensions.set(if suspended { before + 1 } else { before.saturating_sub(1) });
    if before == u32::from(!suspended)
        && task.0.status.get() == TaskStatus::Running
        && task.0.doom.get().is_none()
        && let Err(cause) =
            call_hooks(task, if suspended { Moment::Suspend } else { Moment::Resume }, world)
    {
        task.doom(TaskEnding::Failed);
        raise(task, cause, world, frame);
    }
    task.started_children()
        .iter()
        .for_each(|child| announce_suspension(child, suspended, world, frame));
}

fn caught<T>(code: impl FnOnce() -> T) -> Result<T, Cause> {
    catch_unwind(AssertUnwindSafe(code)).map_err(Cause::Panic)
}

fn call_hooks<W>(task: &TaskRef<W>, moment: Moment, world: &mut W) -> Result<(), Cause> {
    caught(|| {
        task.0
            .task
            .hooks
            .iter()
            .filter(|(when, _)| *when == moment)
            .for_each(|(_, hook)| hook(world, task))
    })
}

/// Gives an error to the nearest handler.
fn raise<W>(task: &TaskRef<W>, cause: Cause, world: &mut W, frame: &mut Frame<W>) {
    let error = TaskError { task: task.name().into(), cause };
    let handler = std::iter::successors(Some(task.clone()), TaskRef::parent)
        .find_map(|task| task.0.task.handler.clone());
    let handled = handler
        .ok_or_else(|| Cause::Error(error.to_string()))
        .and_then(|handler| caught(|| handler(world, &error)));
    handled.unwrap_or_else(|unhandled| frame.report("task tree", unhandled));
}

impl<W> Runner<W> {
    pub fn boxed(task: &TaskRef<W>) -> BoxedScript<'static, W> {
        let runner = Self {
            task: task.clone(),
            body: None,
            has_finished_body: false,
            stack: Vec::new(),
            parallel: Vec::new(),
            error: None,
        };
        match task.0.task.options.subtree_step {
            Some(step) => fixed_step(step, runner).boxed(),
            None => runner.boxed(),
        }
    }

    fn is_doomed(&self) -> bool {
        self.task.0.doom.get().is_some()
    }

    fn fail_on(&mut self, result: Result<(), Cause>, world: &mut W, frame: &mut Frame<W>) {
        match result {
            Ok(()) => {}
            Err(cause) if self.is_doomed() => raise(&self.task, cause, world, frame),
            Err(cause) => {
                self.error = Some(cause);
                self.task.doom(TaskEnding::Failed);
            }
        }
    }

    fn start(&mut self, world: &mut W) -> Result<(), Cause> {
        self.task.0.status.set(TaskStatus::Running);
        call_hooks(&self.task, Moment::Start, world)?;
        let spec = &self.task.0.task;
        let body = caught(|| spec.body.as_ref().map(|make| make(&self.task)))?;
        self.body = body.map(|body| match spec.options.body_step {
            Some(step) => Strand::new(fixed_step(step, body).boxed()),
            None => Strand::new(body),
        });
        Ok(())
    }

    fn step_body(&mut self, world: &mut W, frame: &mut Frame<W>) -> Result<(), Cause> {
        if self.task.status() == TaskStatus::Pending {
            self.start(world)?;
        }
        if let Some(mut body) = self.body.take_if(|_| self.task.0.doom.get().is_none()) {
            // It moves into the closure, so that its destructors are covered too.
            let stepped = caught(|| match body.step(world, frame) {
                CoroutineState::Yielded(_) => Ok(Some(body)),
                CoroutineState::Complete(error) => error.map_or(Ok(None), Err),
            });
            self.body = stepped?.map_err(Cause::Error)?;
        }
        if self.body.is_none() && !self.is_doomed() { self.finish_body(world) } else { Ok(()) }
    }

    fn finish_body(&mut self, world: &mut W) -> Result<(), Cause> {
        if std::mem::replace(&mut self.has_finished_body, true) {
            Ok(())
        } else {
            call_hooks(&self.task, Moment::Finish, world)
        }
    }

    /// Takes the next child off the queue if it may start.
    fn dequeue(&mut self) -> Option<(Turn, TaskRef<W>)> {
        let mut queue = self.task.0.queue.borrow_mut();
        while queue.front().is_some_and(|(_, task)| task.status() == TaskStatus::Dropped) {
            queue.pop_front();
        }
        let is_open = self.has_finished_body || self.task.0.task.options.queue_runs_beside_body;
        let is_due = queue.front().is_some_and(|(turn, task)| {
            self.stack
                .last()
                .is_none_or(|top| *turn == Turn::Now && task.0.serial > top.task.0.serial)
        });
        if is_open && is_due { queue.pop_front() } else { None }
    }

    fn step_queue(&mut self, starts: &mut usize, world: &mut W, frame: &mut Frame<W>) {
        while !self.is_doomed() {
            if let Some((turn, task)) = (*starts > 0).then(|| self.dequeue()).flatten() {
                *starts -= 1;
                if turn == Turn::Beside {
                    self.parallel.push(Child::new(task));
                    continue;
                }
                self.stack
                    .last_mut()
                    .into_iter()
                    .for_each(|running| running.set_suspended(true, world, frame));
                self.stack.push(Child::new(task));
            }
            let Some(top) = self.stack.last_mut() else { return };
            top.set_suspended(false, world, frame);
            if top.has_run {
                return;
            }
            if !top.step(world, frame) {
                self.stack.pop();
            }
        }
    }

    fn step_children(&mut self, world: &mut W, frame: &mut Frame<W>) {
        let node = self.task.0.clone();
        let mut starts = if frame.is_held() {
            0
        } else {
            node.queue.borrow().len() + node.arrivals.borrow().len() + EXTRA_STARTS
        };
        self.stack.iter_mut().chain(&mut self.parallel).for_each(|child| child.has_run = false);
        let mut stepped = 0;
        loop {
            self.step_queue(&mut starts, world, frame);
            while starts > 0
                && let Some(task) = node.arrivals.borrow_mut().pop_front()
            {
                starts -= 1;
                self.parallel.push(Child::new(task));
            }
            if stepped == self.parallel.len() || self.is_doomed() {
                break;
            }
            let ended = self.parallel.extract_if(stepped.., |child| {
                node.doom.get().is_none() && !child.step(world, frame)
            });
            ended.for_each(drop);
            stepped = self.parallel.len();
        }
        // The suspended only take note of what has fired, or end if they have been told to.
        self.stack.retain_mut(|child| {
            !child.is_suspended || node.doom.get().is_some() || child.step(world, frame)
        });
    }

    fn has_work(&self) -> bool {
        let node = &self.task.0;
        let blocks = |task: &TaskRef<W>| {
            !task.0.task.options.background && task.status() != TaskStatus::Dropped
        };
        !self.has_finished_body
            || node.task.options.endless
            || !self.stack.is_empty()
            || self.parallel.iter().any(|child| blocks(&child.task))
            || node.queue.borrow().iter().any(|(_, task)| blocks(task))
            || node.arrivals.borrow().iter().any(blocks)
    }
}

impl<W> Script<W> for Runner<W> {
    type Output = ();

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        if !self.is_doomed() {
            let result = self.step_body(world, frame);
            self.fail_on(result, world, frame);
            self.step_children(world, frame);
        }
        if !frame.is_held() && !self.has_work() {
            self.task.finish();
        }
        if self.is_doomed() {
            self.stop(world, frame);
            return CoroutineState::Complete(());
        }
        // Anyone may change the tree at any time, so it looks again in the next frame.
        Strand::new(Wait::next_frame()).step(world, frame)
    }

    /// Ends a task that is doomed, deepest first.
    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        let (Some(ending), TaskStatus::Running) =
            (self.task.0.doom.get(), self.task.0.status.get())
        else {
            return;
        };
        for mut child in self.stack.drain(..).rev().chain(self.parallel.drain(..)) {
            child.strand.stop(world, frame);
        }
        let stopped =
            caught(|| self.body.take().into_iter().for_each(|mut body| body.stop(world, frame)));
        self.fail_on(stopped, world, frame);
        if ending == TaskEnding::Finished {
            let finished = self.finish_body(world);
            self.fail_on(finished, world, frame);
        }
        self.task.0.status.set(TaskStatus::Ended(ending));
        let told = match ending {
            TaskEnding::Finished => call_hooks(&self.task, Moment::AllFinished, world),
            TaskEnding::Cancelled => call_hooks(&self.task, Moment::Cancel, world),
            TaskEnding::Failed => self.error.take().map_or(Ok(()), Err),
        };
        self.fail_on(told, world, frame);
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        let (node, mut children) = (&self.task.0, Vec::new());
        children.extend(self.body.iter().map(|body| body.describe(clocks)));
        children.extend(
            self.stack
                .iter()
                .rev()
                .chain(&self.parallel)
                .map(|child| child.strand.describe(clocks)),
        );
        let (queue, arrivals) = (node.queue.borrow(), node.arrivals.borrow());
        let waiting = queue
            .iter()
            .map(|(_, task)| task)
            .chain(&*arrivals)
            .filter(|task| task.status() == TaskStatus::Pending);
        children.extend(waiting.map(|task| Call::new(format!("task {} (pending)", task.name()))));
        let state = if self.task.status() == TaskStatus::Suspended { " (suspended)" } else { "" };
        Call { children, ..Call::new(format!("task {}{state}", self.task.name())) }
    }
}
