//! Adding a coroutine from inside a step, when its pool may be in use and its world may be a part.

use core::any::TypeId;

use super::{pool, steps};
use crate::combinators::stray::{self, AnyStray, Stray};
use crate::context::nested::Outer;
use crate::fault::Cause;
use crate::frame::Frame;
use crate::ids::{CoroutineId, Tags};
use crate::script::Script;
use crate::state::tasks::Handle;
use crate::state::whole::Location;

fn add_task<W: 'static, M: Script<W> + 'static>(
    frame: &mut Frame<W>,
    tags: Tags,
    is_child: bool,
    machine: &M,
) -> (Handle, Location) {
    let kind = if frame.is_in_part() { TypeId::of::<AnyStray>() } else { TypeId::of::<M>() };
    let context = frame.context_mut();
    let pool = context.state_mut().pool_of(kind, machine.name());
    context.spawn(pool, tags, is_child)
}

/// Leaves a machine for the scheduler to put in its place. `None` for one that has ended.
fn hand_over<W: 'static, M: Script<W> + 'static>(
    frame: &mut Frame<W>,
    location: Location,
    machine: Option<M>,
) {
    if frame.is_in_part() {
        stray::leave(frame, location, machine.map(Stray::new));
    } else {
        pool::hold(frame, location, machine);
    }
}

pub(super) fn spawn<W: 'static>(
    frame: &mut Frame<W>,
    tags: Tags,
    is_child: bool,
    machine: impl Script<W> + 'static,
) -> CoroutineId {
    let (_, location) = add_task(frame, tags, is_child, &machine);
    hand_over(frame, location, Some(machine));
    location.id
}

/// A machine in its first step, which is handed over however that is left.
struct Starting<'a, W: 'static, M: Script<W> + 'static> {
    frame: &'a mut Frame<W>,
    machine: Option<M>,
    location: Location,
    outer: Option<Outer>,
    is_panicking: bool,
}

impl<W: 'static, M: Script<W> + 'static> Starting<'_, W, M> {
    fn step(&mut self, world: &mut W) {
        self.is_panicking = true;
        if let Some(state) = self.machine.as_mut().map(|machine| machine.step(world, self.frame)) {
            steps::settle(&mut self.machine, state, self.frame.context_mut());
        }
        self.is_panicking = false;
    }

    /// A panic goes to the fault handler if there is one, and so costs the starter nothing.
    fn run(&mut self, world: &mut W) {
        #[cfg(feature = "std")]
        if self.frame.context().catches_panics() {
            let name = self.machine.as_ref().map(Script::name);
            let step = core::panic::AssertUnwindSafe(|| self.step(world));
            if let Err(payload) = std::panic::catch_unwind(step) {
                let context = self.frame.context_mut();
                let fault = context.recover(name, Cause::Panic(payload));
                fault.into_iter().for_each(|fault| context.report_panic(fault));
                self.is_panicking = false;
            }
            return;
        }
        self.step(world);
    }
}

impl<W: 'static, M: Script<W> + 'static> Drop for Starting<'_, W, M> {
    fn drop(&mut self) {
        let context = self.frame.context_mut();
        if self.is_panicking {
            context.recover(None, Cause::Panic(alloc::boxed::Box::new(())));
        }
        self.outer.take().into_iter().for_each(|outer| context.end_nested(outer));
        hand_over(self.frame, self.location, self.machine.take());
    }
}

impl<W: 'static> Frame<W> {
    /// Adds a coroutine and runs it to its first yield now, as Unity's `StartCoroutine` does.
    ///
    /// It is only [spawned](Self::spawn) if its owner is [held](Self::hold), if a stopped run of the
    /// same function has yet to be cleaned up, or inside 64 other starts.
    ///
    /// ```
    /// # use coroutine_runtime::prelude::*;
    /// # #[co::coroutine]
    /// # fn take_hits(#[context] health: &mut i32, hits: Channel<i32>) { *health -= yield_from!(hits.receive()); }
    /// #[co::coroutine]
    /// fn ambush(#[context] health: &mut i32, #[frame] frame: &mut Frame<i32>, hits: Channel<i32>) {
    ///     frame.start(health, take_hits(hits));
    ///     frame.send(hits, 3); // it is listening already
    /// }
    /// ```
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
        let (task, location) = add_task(self, tags.into(), false, &machine);
        let (outer, machine) = (self.context_mut().begin_nested(task), Some(machine));
        let mut starting = Starting { frame: self, machine, location, outer, is_panicking: false };
        if starting.outer.is_some() {
            starting.run(world);
        }
        location.id
    }

    /// Spawns a coroutine that belongs to this one. It has the same owner, is paused, scaled and
    /// skipped with this one, and is stopped when this one ends in any way.
    ///
    /// ```
    /// # use coroutine_runtime::prelude::*;
    /// # #[co::coroutine]
    /// # fn flicker() { loop { yield_!(); } }
    /// #[co::coroutine]
    /// fn torch(#[frame] frame: &mut Frame<()>) {
    ///     frame.spawn_child(flicker());
    ///     yield_!(Wait::seconds(60.0)); // then the flicker stops too
    /// }
    /// ```
    pub fn spawn_child(&mut self, machine: impl Script<W> + 'static) -> CoroutineId {
        spawn(self, Tags { name: None, owner: self.owner() }, true, machine)
    }
}
