//! Runs one task: its hooks, its body as a strand, and then its children.

use coroutine_runtime::prelude::*;
use coroutine_runtime::{Call, Carry, Cause, Clocks, FixedStep, NotClone, Strand, Waiting};

use super::body::Body;
use super::children::{Children, Progress, Runs, for_ever, next_frame};
use super::code::Moment;
use super::hooks::{call_hooks, caught, raise};
use super::{TaskEnding, TaskRef, TaskStatus};

/// A task's runner, under a fixed step if the task has one for its subtree.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub(super) struct Child<W: 'static> {
    clock: Clocked<W>,
    /// What it begins with.
    carry: Option<Carry>,
}

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
enum Clocked<W: 'static> {
    Plain(Runner<W>),
    Stepped(TaskRef<W>, Box<FixedStep<Runner<W>>>),
}

impl<W> Runs<W> for Child<W> {
    fn new(task: TaskRef<W>, carry: Option<Carry>) -> Self {
        let (body, has_finished_body, children, error) = Default::default();
        let runner = Runner { task: task.clone(), body, has_finished_body, children, error };
        let clock = match task.0.task.options.subtree_step {
            Some(step) => Clocked::Stepped(task, Box::new(fixed_step(step, runner))),
            None => Clocked::Plain(runner),
        };
        Self { clock, carry }
    }

    fn task(&self) -> &TaskRef<W> {
        let (Clocked::Plain(Runner { task, .. }) | Clocked::Stepped(task, _)) = &self.clock;
        task
    }
}

impl<W> Script<W> for Child<W> {
    type Output = ();

    #[inline]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        if self.carry.is_some() {
            self.carry.take().into_iter().for_each(|carry| frame.set_carry(carry));
        }
        match &mut self.clock {
            Clocked::Plain(runner) => runner.step(world, frame),
            Clocked::Stepped(_, runner) => runner.step(world, frame),
        }
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        match &mut self.clock {
            Clocked::Plain(runner) => runner.stop(world, frame),
            Clocked::Stepped(_, runner) => runner.stop(world, frame),
        }
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        match &self.clock {
            Clocked::Plain(runner) => runner.describe(clocks),
            Clocked::Stepped(_, runner) => runner.describe(clocks),
        }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        let clock = match &self.clock {
            Clocked::Plain(runner) => Clocked::Plain(runner.try_clone()?),
            Clocked::Stepped(task, runner) => {
                Clocked::Stepped(task.clone(), Box::new(runner.try_clone()?))
            }
        };
        Ok(Self { clock, carry: self.carry })
    }
}

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
struct Runner<W: 'static> {
    task: TaskRef<W>,
    body: Option<Strand<Body<W>>>,
    has_finished_body: bool,
    /// Made when the first is added.
    children: Option<Box<Children<W, Child<W>>>>,
    /// It is only kept within a step.
    #[cfg_attr(feature = "serde", serde(skip))]
    error: Option<Box<Cause>>,
}

/// A step of a body, which gives its error if it fails.
type Stepped = Result<CoroutineState<Wait, Option<String>>, Cause>;

impl<W> Runner<W> {
    fn fail_on(&mut self, result: Result<(), Cause>, world: &mut W, frame: &mut Frame<W>) {
        match result {
            Ok(()) => {}
            Err(cause) if self.task.is_doomed() => raise(&self.task, cause, world, frame),
            Err(cause) => {
                self.error = Some(Box::new(cause));
                self.task.doom(TaskEnding::Failed);
            }
        }
    }

    fn start(&mut self, world: &mut W) -> Result<(), Cause> {
        self.task.0.status.set(TaskStatus::Running);
        call_hooks(&self.task, Moment::Start, world)?;
        self.body = caught(|| self.task.0.task.body(&self.task))?.map(Strand::new);
        Ok(())
    }

    /// A body that panics stays, so that what is left of it is stopped with the task.
    #[inline]
    fn step_body(&mut self, world: &mut W, frame: &mut Frame<W>) -> Option<Stepped> {
        self.body.as_mut().map(|body| caught(|| body.step(world, frame)))
    }

    /// Gives the wait of a body that goes on.
    fn after_body(
        &mut self,
        stepped: Option<Stepped>,
        world: &mut W,
    ) -> Result<Option<Wait>, Cause> {
        match stepped.transpose()? {
            Some(CoroutineState::Yielded(wait)) => return Ok(Some(wait)),
            Some(CoroutineState::Complete(error)) => {
                caught(|| drop(self.body.take()))?;
                error.map_or(Ok(()), Err).map_err(Cause::Error)?;
            }
            None => {}
        }
        if !self.task.is_doomed() {
            self.finish_body(world)?;
        }
        Ok(None)
    }

    fn finish_body(&mut self, world: &mut W) -> Result<(), Cause> {
        if std::mem::replace(&mut self.has_finished_body, true) {
            Ok(())
        } else {
            call_hooks(&self.task, Moment::Finish, world)
        }
    }

    /// The whole of a step. The body may have been `stepped` already.
    #[inline(never)]
    fn step_fully(
        &mut self,
        mut stepped: Option<Stepped>,
        start: Carry,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, ()> {
        let task = self.task.clone();
        let (node, options) = (&task.0, task.0.task.options);
        if stepped.is_none() && frame.is_stopped() {
            return CoroutineState::Yielded(next_frame(world, frame));
        }
        node.needs_attention.set(false);
        if task.status() == TaskStatus::Pending {
            let started = self.start(world);
            self.fail_on(started, world, frame);
        }
        if stepped.is_none() && !task.is_doomed() {
            stepped = self.step_body(world, frame);
        }
        let mut progress = Progress { is_open: true, start, next: start, latest: None };
        if let Some(Ok(CoroutineState::Complete(_))) = stepped {
            progress.note_end(frame.carry());
            progress.next = if options.queue_runs_beside_body { start } else { frame.carry() };
        }
        let mut wait = None;
        let result = self.after_body(stepped, world).map(|of_body| wait = of_body);
        self.fail_on(result, world, frame);
        progress.is_open = self.has_finished_body || options.queue_runs_beside_body;
        if self.children.is_some() || task.has_waiting_children() {
            let children = self.children.get_or_insert_with(|| Box::new(Children::new()));
            wait = Some(children.step(&task, &mut progress, world, frame));
        }
        let has_work = !self.has_finished_body || options.endless || node.blockers.get() > 0;
        if !has_work && (frame.is_held() || frame.is_stopped()) {
            wait = Some(next_frame(world, frame));
        } else if !has_work {
            task.finish();
        }
        if task.is_doomed() {
            frame.set_carry(progress.latest.unwrap_or(start));
            self.stop(world, frame);
            return CoroutineState::Complete(());
        }
        // With neither a body nor children, it sleeps until a handle changes it.
        CoroutineState::Yielded(wait.unwrap_or_else(|| for_ever(world, frame)))
    }
}

impl<W> Script<W> for Runner<W> {
    type Output = ();

    #[inline]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        if self.task.0.needs_attention.get() || self.children.is_some() {
            return self.step_fully(None, frame.carry(), world, frame);
        }
        // Most tasks are a body alone, and there is nothing else to look at while that goes on.
        match self.step_body(world, frame) {
            Some(Ok(CoroutineState::Yielded(wait))) if !self.task.0.needs_attention.get() => {
                CoroutineState::Yielded(wait)
            }
            stepped => self.step_fully(stepped, Carry::default(), world, frame),
        }
    }

    /// Ends a task that is doomed, deepest first.
    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        let (Some(ending), TaskStatus::Running) =
            (self.task.0.doom.get(), self.task.0.status.get())
        else {
            return;
        };
        self.children.take().into_iter().for_each(|mut children| children.stop(world, frame));
        let stopped =
            caught(|| self.body.take().into_iter().for_each(|mut body| body.stop(world, frame)));
        self.fail_on(stopped, world, frame);
        if ending == TaskEnding::Finished {
            let finished = self.finish_body(world);
            self.fail_on(finished, world, frame);
        }
        self.task.close(TaskStatus::Ended(ending));
        let told = match ending {
            TaskEnding::Finished => call_hooks(&self.task, Moment::AllFinished, world),
            TaskEnding::Cancelled => call_hooks(&self.task, Moment::Cancel, world),
            TaskEnding::Failed => self.error.take().map_or(Ok(()), |cause| Err(*cause)),
        };
        self.fail_on(told, world, frame);
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(Self {
            task: self.task.clone(),
            body: self.body.as_ref().map(Script::try_clone).transpose()?,
            has_finished_body: self.has_finished_body,
            children: self.children.as_deref().map(Children::try_clone).transpose()?.map(Box::new),
            error: None,
        })
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        let (node, mut children) = (&self.task.0, Vec::new());
        children.extend(self.body.iter().map(|body| body.describe(clocks)));
        children.extend(self.children.iter().flat_map(|started| started.describe(clocks)));
        let (queue, arrivals) = (node.queue.borrow(), node.arrivals.borrow());
        let waiting = queue
            .iter()
            .map(|(_, task)| task)
            .chain(&*arrivals)
            .filter(|task| task.status() == TaskStatus::Pending);
        children.extend(waiting.map(|task| Call::new(format!("task {} (pending)", task.name()))));
        let state = if self.task.status() == TaskStatus::Suspended { " (suspended)" } else { "" };
        let waiting = children.is_empty().then_some(Waiting::Never);
        Call { children, waiting, ..Call::new(format!("task {}{state}", self.task.name())) }
    }
}
