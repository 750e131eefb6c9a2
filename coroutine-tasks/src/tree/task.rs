//! The description of a task.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use coroutine_runtime::prelude::*;
use coroutine_runtime::{Call, Clocks};

use super::{TaskError, TaskRef};

/// A running body, which gives its error if it fails.
pub(super) type Body<W> = BoxedScript<'static, W, Option<String>>;
type MakeBody<W> = Rc<dyn Fn(&TaskRef<W>) -> Body<W>>;
pub(super) type Hook<W> = Rc<dyn Fn(&mut W, &TaskRef<W>)>;
pub(super) type Handler<W> = Rc<dyn Fn(&mut W, &TaskError)>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Start,
    Finish,
    AllFinished,
    Suspend,
    Resume,
    Cancel,
}

/// What a task does. Clones of it can be added any number of times.
#[must_use = "a task does nothing until it is added to a tree"]
pub struct Task<W: 'static> {
    pub(super) name: Cow<'static, str>,
    pub(super) body: Option<MakeBody<W>>,
    pub(super) hooks: Vec<(Moment, Hook<W>)>,
    pub(super) handler: Option<Handler<W>>,
    pub(super) options: Options,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub endless: bool,
    pub background: bool,
    pub queue_runs_beside_body: bool,
    pub body_step: Option<Duration>,
    pub subtree_step: Option<Duration>,
}

impl<W> Clone for Task<W> {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            body: self.body.clone(),
            hooks: self.hooks.clone(),
            handler: self.handler.clone(),
            options: self.options,
        }
    }
}

/// Turns what a machine returns into its error.
struct Checked<M>(M);

impl<W, M: Script<W>> Script<W> for Checked<M> {
    type Output = Option<String>;

    fn step(
        &mut self,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, Option<String>> {
        match self.0.step(world, frame) {
            CoroutineState::Yielded(wait) => CoroutineState::Yielded(wait),
            CoroutineState::Complete(output) => CoroutineState::Complete(self.0.failure(&output)),
        }
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.0.stop(world, frame);
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.0.describe(clocks)
    }
}

#[co::coroutine]
fn update<W>(
    #[context] world: &mut W,
    #[frame] frame: &mut Frame<W>,
    mut is_done: impl FnMut(&mut W, Duration) -> bool,
) {
    wait_until!(is_done(world, frame.delta()));
}

macro_rules! hooks {
    ($($(#[$doc:meta])* $name:ident $moment:ident)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, hook: impl Fn(&mut W, &TaskRef<W>) + 'static) -> Self {
            self.hooks.push((Moment::$moment, Rc::new(hook)));
            self
        }
    )*};
}

impl<W> Task<W> {
    /// A task with no body, which only groups its children.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self {
            name: name.into(),
            body: None,
            hooks: Vec::new(),
            handler: None,
            options: Options::default(),
        }
    }

    /// One whose body is the coroutine that `make` returns when the task starts.
    pub fn run<M: Script<W> + 'static>(
        name: impl Into<Cow<'static, str>>,
        make: impl Fn(&TaskRef<W>) -> M + 'static,
    ) -> Self {
        Self { body: Some(Rc::new(move |task| Checked(make(task)).boxed())), ..Self::new(name) }
    }

    /// One whose body is `machine`. Of several clones, only the first to start gets it; the others fail.
    pub fn once(name: impl Into<Cow<'static, str>>, machine: impl Script<W> + 'static) -> Self {
        let machine = Cell::new(Some(machine));
        Self::run(name, move |_| {
            machine.take().expect("a task made with `once` can only start once")
        })
    }

    /// One that calls `is_done` with the frame's delta, now and then once a frame, until it says so.
    pub fn update(
        name: impl Into<Cow<'static, str>>,
        is_done: impl FnMut(&mut W, Duration) -> bool + Clone + 'static,
    ) -> Self {
        Self::run(name, move |_| update(is_done.clone()))
    }

    /// One that does something and is done.
    pub fn action(
        name: impl Into<Cow<'static, str>>,
        mut action: impl FnMut(&mut W) + Clone + 'static,
    ) -> Self {
        Self::update(name, move |world, _| {
            action(world);
            true
        })
    }

    /// One that waits for anything that `yield_!` can.
    pub fn wait(wait: Wait) -> Self {
        Self::run("wait", move |_| wait)
    }

    /// One that blocks for game time.
    pub fn seconds(seconds: f32) -> Self {
        Self::wait(Wait::seconds(seconds))
    }

    /// One that blocks for frames.
    pub fn frames(count: u32) -> Self {
        Self::wait(Wait::frames(count))
    }

    /// Changes its name.
    pub fn named(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Keeps it open when it has nothing left to do, until it is finished or cancelled.
    pub fn endless(mut self) -> Self {
        self.options.endless = true;
        self
    }

    /// Has it block neither its parent nor the parent's queue. It is finished when the parent is over.
    pub fn background(mut self) -> Self {
        self.options.background = true;
        self
    }

    /// Lets its queue run beside its body, rather than after it.
    pub fn queue_beside_body(mut self) -> Self {
        self.options.queue_runs_beside_body = true;
        self
    }

    /// Runs its body under [`fixed_step`].
    ///
    /// # Panics
    ///
    /// If `step` is zero.
    pub fn fixed_step(mut self, step: Duration) -> Self {
        self.options.body_step = Some(nonzero(step));
        self
    }

    /// Runs it and all below it under one [`fixed_step`].
    ///
    /// # Panics
    ///
    /// If `step` is zero.
    pub fn fixed_step_for_subtree(mut self, step: Duration) -> Self {
        self.options.subtree_step = Some(nonzero(step));
        self
    }

    hooks! {
        /// Calls `hook` when it starts, before its body.
        on_start Start
        /// Calls `hook` when its body has ended, or [`TaskRef::finish`] has ended it.
        on_finish Finish
        /// Calls `hook` when its children have finished too. This is one of the three endings.
        on_all_finished AllFinished
        /// Calls `hook` when [`TaskRef::now`] interrupts it or an ancestor.
        on_suspend Suspend
        /// Calls `hook` when it goes on after that.
        on_resume Resume
        /// Calls `hook` when it is cancelled, after its children. This is one of the three endings.
        on_cancel Cancel
    }

    /// Calls `handler` when it fails, which is the third ending, or when a task below it does that
    /// has no nearer handler. With none, an error goes to the scheduler's fault handler.
    pub fn on_error(mut self, handler: impl Fn(&mut W, &TaskError) + 'static) -> Self {
        self.handler = Some(Rc::new(handler));
        self
    }
}

#[track_caller]
fn nonzero(step: Duration) -> Duration {
    assert!(!step.is_zero(), "a fixed step cannot be zero");
    step
}
