//! The description of a task.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use coroutine_runtime::prelude::*;
use coroutine_runtime::{AnyScript, NotClone};

use super::body::Body;
use super::code::{Closure, Code, Moment, identity};
use super::{TaskError, TaskRef};

/// What a task does. Clones of it can be added any number of times.
#[must_use = "a task does nothing until it is added to a tree"]
pub struct Task<W: 'static> {
    pub(super) name: Cow<'static, str>,
    pub(super) given: Given<W>,
    pub(super) code: Code<W>,
    pub(super) options: Options,
}

/// A body that no closure makes.
#[derive(Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub(super) enum Given<W: 'static> {
    #[default]
    Nothing,
    Wait(Wait),
    Once(Once<W>),
}

impl<W> Clone for Given<W> {
    fn clone(&self) -> Self {
        match self {
            Self::Nothing => Self::Nothing,
            Self::Wait(wait) => Self::Wait(*wait),
            Self::Once(machine) => Self::Once(machine.clone()),
        }
    }
}

/// Empty once a task has taken it.
type Once<W> = Rc<RefCell<Option<AnyScript<W>>>>;

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Options {
    pub endless: bool,
    pub background: bool,
    pub queue_runs_beside_body: bool,
    pub body_step: Option<Duration>,
    pub subtree_step: Option<Duration>,
}

impl<W> Clone for Task<W> {
    fn clone(&self) -> Self {
        let (name, given, code) = (self.name.clone(), self.given.clone(), self.code.clone());
        Self { name, given, code, options: self.options }
    }
}

impl<W> std::fmt::Debug for Task<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Task").field(&self.name).finish()
    }
}

#[co::coroutine]
#[derive(Clone)]
fn update<W>(
    #[context] world: &mut W,
    #[frame] frame: &mut Frame<W>,
    mut is_done: impl FnMut(&mut W, Duration) -> bool + Clone,
) {
    wait_until!(is_done(world, frame.delta()));
}

macro_rules! hooks {
    ($($(#[$doc:meta])* $name:ident $moment:ident)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, hook: impl Fn(&mut W, &TaskRef<W>) + 'static) -> Self {
            self.code.hooks.push((Moment::$moment, Closure { identity: identity(&hook), call: Rc::new(hook) }));
            self
        }
    )*};
}

impl<W> Task<W> {
    /// A task with no body, which only groups its children.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self {
            name: name.into(),
            given: Given::Nothing,
            code: Code::default(),
            options: Options::default(),
        }
    }

    /// One whose body is the coroutine that `make` returns when the task starts.
    pub fn run<M: Script<W> + 'static>(
        name: impl Into<Cow<'static, str>>,
        make: impl Fn(&TaskRef<W>) -> M + 'static,
    ) -> Self {
        let (mut task, identity) = (Self::new(name), identity(&make));
        task.code.maker =
            Some(Closure { identity, call: Rc::new(move |task| AnyScript::new(make(task))) });
        task
    }

    /// One whose body is `machine`. Of several clones, only the first to start gets it; the others fail.
    pub fn once(name: impl Into<Cow<'static, str>>, machine: impl Script<W> + 'static) -> Self {
        let given = Given::Once(Rc::new(Some(AnyScript::new(machine)).into()));
        Self { given, ..Self::new(name) }
    }

    /// One that calls `is_done` with the frame's delta, now and then once a frame, until it says so.
    pub fn update(
        name: impl Into<Cow<'static, str>>,
        is_done: impl FnMut(&mut W, Duration) -> bool + Clone + 'static,
    ) -> Self {
        let (mut task, identity) = (Self::new(name), identity(&is_done));
        task.code.update = Some(Closure {
            identity,
            call: Rc::new(move || AnyScript::new(update(is_done.clone()))),
        });
        task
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
        Self { given: Given::Wait(wait), ..Self::new("wait") }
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
        self.code.handler = Some(Closure { identity: identity(&handler), call: Rc::new(handler) });
        self
    }

    /// Makes its body, when `this` starts.
    pub(super) fn body(&self, this: &TaskRef<W>) -> Option<Body<W>> {
        let body = match (&self.given, &self.code.maker, &self.code.update) {
            (Given::Wait(wait), ..) => Body::Wait(*wait),
            (Given::Once(machine), ..) => {
                Body::Machine(machine.take().expect("a task made with `once` can only start once"))
            }
            (_, Some(maker), _) => Body::Machine((maker.call)(this)),
            (_, _, update) => Body::Machine((update.as_ref()?.call)()),
        };
        Some(match self.options.body_step {
            Some(step) => Body::Stepped(Box::new(fixed_step(step, body))),
            None => body,
        })
    }

    /// A clone that does not share the machine of [`once`](Self::once), but has yet to get its own.
    pub(super) fn begin_copy(&self) -> Self {
        let mut copy = self.clone();
        if let Given::Once(machine) = &mut copy.given {
            *machine = Rc::default();
        }
        copy
    }

    pub(super) fn fill_copy(&self, copy: &Self) -> Result<(), NotClone> {
        if let (Given::Once(shared), Given::Once(copy)) = (&self.given, &copy.given)
            && let Some(machine) = &*shared.borrow()
        {
            if Rc::strong_count(shared) > 1 {
                return Err(NotClone("task tree with clones of a `Task::once`"));
            }
            copy.replace(Some(machine.try_clone()?));
        }
        Ok(())
    }
}

#[track_caller]
fn nonzero(step: Duration) -> Duration {
    assert!(!step.is_zero(), "a fixed step cannot be zero");
    step
}
