//! The machines of one function, side by side, behind an interface that hides their type.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use super::steps::{no_machine, resume_each, resume_runs, settle, step, step_upcoming};
use crate::collections::bits::take_lowest;
use crate::collections::erased::Erased;
use crate::collections::places::fill;
use crate::combinators::stray::Stray;
use crate::context::fields::{Context, Habit};
use crate::context::lookahead::Upcoming;
use crate::context::resume::Work;
use crate::frame::{Arrivals, Frame};
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{NotClone, Script};
use crate::state::whole::Location;
use crate::wait::Wait;

struct Machines<M>(Vec<Option<M>>);

/// The [`Machines`] of any type.
pub(crate) trait Pool<W>: Any {
    /// Resumes `work`, and further claims for as long as they are for this pool and the scheduler
    /// has no chores. Gives a claim that is for another.
    fn resume(&mut self, world: &mut W, frame: &mut Frame<W>, work: Work) -> Option<Work>;
    /// Resumes a [paced](crate::context::resume::Source::Paced) claim that is all of this pool. Gives
    /// false, and does nothing, if its machines need more of the frame than the delta.
    fn resume_paced(&mut self, world: &mut W, frame: &mut Frame<W>) -> bool;
    /// Loads its machines among `tasks` into the cache.
    fn warm(&self, pool: u16, tasks: &[Upcoming]);
    /// Steps the upcoming tasks for as long as they are of `pool`, which is this. Gives false if the
    /// rest have to be claimed as usual.
    fn resume_upcoming(&mut self, world: &mut W, frame: &mut Frame<W>, pool: u16) -> bool;
    /// Runs a machine's clean-up and drops it.
    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>, index: u32);
    fn check_clone(&self) -> Result<(), NotClone>;
    /// The type and the name of its machines, unless it has none.
    fn held_type(&self) -> Option<(TypeId, &'static str)>;
    fn copy_into(&self, pools: &mut Pools<W>, pool: u16) -> Result<(), NotClone>;
    fn name(&self, index: u32) -> Option<&'static str>;
    /// The machine and its size.
    fn describe(&self, index: u32, clocks: &Clocks) -> (Call, usize);
    #[cfg(feature = "serde")]
    fn machine(&self, index: u32) -> Option<&dyn Any>;
}

/// The machines of a pool that none has been put in.
enum Vacant {}

impl<W> Script<W> for Vacant {
    type Output = ();

    fn step(&mut self, _: &mut W, _: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        match *self {}
    }
}

/// A pool for each function, by its number.
pub(crate) struct Pools<W>(Vec<Entry<W>>);

/// Resumes one task of a claim, given its position and the place of its machine.
pub(super) type ResumeOne<W> = fn(&mut Entry<W>, &mut W, &mut Frame<W>, u32, u32) -> bool;

/// Its size is a power of two, as the loop over mixed functions indexes these twice for each step.
#[repr(align(64))]
pub(super) struct Entry<W> {
    pool: Erased<dyn Pool<W>>,
    /// It is not in the vtable, so that a loop over mixed functions can load it a call ahead.
    resume_one: ResumeOne<W>,
}

impl<W: 'static> Entry<W> {
    fn new<M: Script<W> + 'static>() -> Self {
        Self {
            pool: Erased::new(Box::new(Machines::<M>(Vec::new()))),
            resume_one: resume_one::<W, M>,
        }
    }

    #[inline(always)]
    pub fn resume_one(&self) -> ResumeOne<W> {
        self.resume_one
    }
}

impl<W> Default for Pools<W> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<W: 'static> Pools<W> {
    #[inline(always)]
    pub fn get(&self, pool: u16) -> &dyn Pool<W> {
        &*self.0[usize::from(pool)].pool
    }

    #[inline(always)]
    pub fn get_mut(&mut self, pool: u16) -> &mut dyn Pool<W> {
        &mut *self.0[usize::from(pool)].pool
    }

    #[inline(always)]
    pub(super) fn entries(&mut self) -> &mut [Entry<W>] {
        &mut self.0
    }

    /// The machines of `pool`, if they are of type `M`.
    #[inline(always)]
    pub fn downcast<M: 'static>(&mut self, pool: u16) -> Option<&mut Vec<Option<M>>> {
        Some(&mut self.0.get_mut(usize::from(pool))?.pool.downcast::<Machines<M>>()?.0)
    }

    /// The machines of `pool`, which is emptied if they are of another type.
    pub fn machines<M: Script<W> + 'static>(&mut self, pool: u16) -> &mut Vec<Option<M>> {
        if self.downcast::<M>(pool).is_none() {
            let len = self.0.len().max(usize::from(pool) + 1);
            self.0.resize_with(len, Entry::new::<Vacant>);
            self.0[usize::from(pool)] = Entry::new::<M>();
        }
        self.downcast(pool).expect("it was just checked")
    }

    /// Fails without copying anything, except for a boxed machine, which only shows while copying.
    pub fn check_clone(&self) -> Result<(), NotClone> {
        self.0.iter().try_for_each(|entry| entry.pool.check_clone())
    }

    pub fn held_types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        self.0.iter().flat_map(|entry| {
            let strays = (&*entry.pool as &dyn Any).downcast_ref::<Machines<Stray<W>>>();
            let own = entry.pool.held_type().filter(|_| strays.is_none());
            let strays = strays.into_iter().flat_map(|all| all.0.iter().flatten());
            strays.flat_map(Stray::types).copied().chain(own)
        })
    }

    pub fn copy_into(&self, copy: &mut Self) -> Result<(), NotClone> {
        copy.0.truncate(self.0.len());
        self.0
            .iter()
            .zip(0..=u16::MAX)
            .try_for_each(|(entry, number)| entry.pool.copy_into(copy, number))
    }
}

/// Machines that wait in a frame, with their places.
struct Newcomers<W, M>(Vec<(u32, Option<M>)>, core::marker::PhantomData<fn(W)>);

impl<W: 'static, M: Script<W> + 'static> Arrivals for Newcomers<W, M> {
    fn move_into(&mut self, pools: &mut dyn Any, pool: u16) {
        let pools: &mut Pools<W> =
            pools.downcast_mut().expect("a frame and its pools share a world");
        let machines = pools.machines::<M>(pool);
        self.0.drain(..).for_each(|(index, machine)| fill(machines, index, machine));
    }
}

/// Leaves a new machine in the frame, as its pool may be the one that is running.
pub(super) fn hold<W: 'static, M: Script<W> + 'static>(
    frame: &mut Frame<W>,
    at: Location,
    machine: Option<M>,
) {
    let new = || {
        let newcomers = Newcomers::<W, M>(Vec::new(), core::marker::PhantomData);
        Erased::<dyn Arrivals>::new(Box::new(newcomers))
    };
    frame.arrivals_for::<Newcomers<W, M>>(at.pool, new).0.push((at.index, machine));
}

/// Gives whether the rest of the claim still stands.
fn resume_one<W: 'static, M: Script<W> + 'static>(
    entry: &mut Entry<W>,
    world: &mut W,
    frame: &mut Frame<W>,
    position: u32,
    index: u32,
) -> bool {
    let Some(Machines::<M>(machines)) = entry.pool.downcast() else { no_machine() };
    let place = &mut machines[index as usize];
    let Some(state) = step(place, world, frame, position, Context::habit) else { return true };
    settle(place, state, frame.context_mut());
    frame.context().claimed().mask != 0
}

impl<W: 'static, M: Script<W> + 'static> Pool<W> for Machines<M> {
    fn resume(&mut self, world: &mut W, frame: &mut Frame<W>, mut work: Work) -> Option<Work> {
        let (machines, source) = (&mut self.0[..], work.source);
        loop {
            let (mut rest, mut base) = (work.batch.mask, work.first_index);
            if let Some(base) = &mut base {
                (rest, *base) = resume_runs(machines, world, frame, work.batch, *base);
            }
            let context = frame.context();
            let (batch, habit) = (context.claimed().with(rest), context.habit());
            let churns = !M::frame_use().needs_task()
                && matches!(habit, Habit::NextTick)
                && context.state().can_remove_together(batch);
            match base {
                _ if rest == 0 => {}
                Some(base) if churns => resume_each(
                    &mut machines[base as usize..],
                    world,
                    frame,
                    rest,
                    |_, at| at,
                    || (Habit::NextTick, true),
                ),
                _ => {
                    let index = |context: &Context, at| {
                        context.state().tasks.record(batch.task(at)).index()
                    };
                    resume_each(machines, world, frame, rest, index, || (habit, churns));
                }
            }
            let context = frame.context_mut();
            context.release_claim();
            if context.has_chores() {
                return None;
            }
            work = context.claim()?;
            if work.source != source {
                return Some(work);
            }
        }
    }

    fn resume_paced(&mut self, world: &mut W, frame: &mut Frame<W>) -> bool {
        if M::frame_use().needs_task() {
            return false;
        }
        let batch = frame.context().claimed();
        let mut rest = batch.mask;
        while rest != 0 {
            let offset = take_lowest(&mut rest) % 64;
            let index = frame.context_mut().show_delta(batch.task(offset));
            let (place, position) = (&mut self.0[index as usize], batch.task(offset).position);
            if let Some(state) = step(place, world, frame, position, |_| Habit::NextTick) {
                settle(place, state, frame.context_mut());
                rest &= frame.context().claimed().mask;
            }
        }
        true
    }

    fn warm(&self, pool: u16, tasks: &[Upcoming]) {
        let place =
            |task: &Upcoming| self.0.get(if task.pool == pool { task.index as usize } else { 0 });
        let loaded = tasks.iter().filter(|task| place(task).is_some_and(Option::is_some));
        core::hint::black_box(loaded.count());
    }

    fn resume_upcoming(&mut self, world: &mut W, frame: &mut Frame<W>, pool: u16) -> bool {
        if M::frame_use().needs_task() {
            return false;
        }
        while let Some((index, state)) = step_upcoming(&mut self.0, world, frame, pool) {
            let context = frame.context_mut();
            context.claim_upcoming();
            settle(&mut self.0[index as usize], state, context);
            context.release_claim();
            if context.has_chores() {
                return false;
            }
        }
        true
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>, index: u32) {
        if let Some(mut machine) = self.0[index as usize].take() {
            machine.stop(world, frame);
        }
    }

    fn check_clone(&self) -> Result<(), NotClone> {
        self.0.iter().flatten().next().map_or(Ok(()), |machine| machine.try_clone().map(drop))
    }

    fn held_type(&self) -> Option<(TypeId, &'static str)> {
        Some((TypeId::of::<M>(), self.0.iter().flatten().next()?.name()))
    }

    fn copy_into(&self, pools: &mut Pools<W>, pool: u16) -> Result<(), NotClone> {
        let (copies, mut result) = (pools.machines::<M>(pool), Ok(()));
        let copy =
            |place: &Option<M>| place.as_ref()?.try_clone().map_err(|e| result = Err(e)).ok();
        copies.clear();
        copies.extend(self.0.iter().map(copy));
        result
    }

    fn name(&self, index: u32) -> Option<&'static str> {
        self.0.get(index as usize)?.as_ref().map(Script::name)
    }

    fn describe(&self, index: u32, clocks: &Clocks) -> (Call, usize) {
        let Some(machine) = &self.0[index as usize] else { no_machine() };
        (machine.describe(clocks), size_of::<M>())
    }

    #[cfg(feature = "serde")]
    fn machine(&self, index: u32) -> Option<&dyn Any> {
        Some(self.0[index as usize].as_ref()?)
    }
}
