//! Runs a pass: hands claims to the pools, does the chores between them, and recovers from panics.

use alloc::boxed::Box;
use core::any::TypeId;

use super::pool::{Entry, Pools};
use super::wrapper::{Marks, NoWrapper, StepWrapper};
use crate::collections::bits::{ones, take_lowest};
use crate::collections::places::{fill, put};
use crate::combinators::stray::{self, Stray};
use crate::context::fields::Context;
use crate::context::lookahead::Upcoming;
use crate::context::resume::{Source, Work};
use crate::fault::{Cause, Fault};
use crate::frame::Frame;
use crate::ids::{CoroutineId, Tags};
use crate::script::Script;
use crate::state::tasks::Handle;
use crate::state::whole::{Location, State};

pub(super) type StepHook<W> = fn(&mut W, &mut Frame<W>);
pub(super) type Handler<W> = Box<dyn FnMut(&mut W, Fault)>;

pub(super) struct Driver<W> {
    frame: Frame<W>,
    pools: Pools<W>,
    /// Where the next spawn looks first.
    last_pool: u16,
    handler: Option<Handler<W>>,
    step_hook: Option<StepHook<W>>,
    /// [`resume_singly`](Self::resume_singly) for the engine's wrapper.
    resume_wrapped: fn(&mut Self, &mut W, bool),
    marks: Marks,
    /// The coroutine that is being cleaned up, and the name of its machine.
    cleaning: Option<(Location, &'static str)>,
    /// The fault for the panic that is unwinding, but for its payload.
    unwinding: Option<Fault>,
}

/// Ends a call, and first recovers if that is because of a panic.
struct Guard<'a, W: 'static> {
    driver: &'a mut Driver<W>,
    is_panicking: bool,
}

impl<W: 'static> Drop for Guard<'_, W> {
    fn drop(&mut self) {
        if self.is_panicking {
            self.driver.recover();
        }
        self.driver.context_mut().end_call();
    }
}

impl<W: 'static> Driver<W> {
    pub fn new(state: State) -> Self {
        let (pools, handler, step_hook, cleaning, unwinding) = Default::default();
        let frame = Frame::new(Context::new(state));
        let (resume_wrapped, marks) = (Self::resume_singly::<NoWrapper>, Marks::default());
        Self {
            frame,
            pools,
            last_pool: 0,
            handler,
            step_hook,
            resume_wrapped,
            marks,
            cleaning,
            unwinding,
        }
    }

    #[inline(always)]
    pub fn context(&self) -> &Context {
        self.frame.context()
    }

    #[inline(always)]
    pub fn context_mut(&mut self) -> &mut Context {
        self.frame.context_mut()
    }

    pub fn pools(&self) -> &Pools<W> {
        &self.pools
    }

    /// For a restore, which replaces both.
    pub fn contents_mut(&mut self) -> (&mut State, &mut Pools<W>) {
        (self.frame.context_mut().state_mut(), &mut self.pools)
    }

    pub fn set_handler(&mut self, handler: Handler<W>) {
        self.handler = Some(handler);
        self.context_mut().catch_panics();
    }

    pub fn set_gone_owners(&mut self, next: Box<dyn FnMut() -> Option<crate::ids::Owner>>) {
        self.frame.set_gone_owners(next);
    }

    /// Asks the engine for what it wants done.
    pub fn run_step_hook(&mut self, world: &mut W) {
        self.step_hook.iter().for_each(|hook| hook(world, &mut self.frame));
        self.frame.stop_gone_owners();
        self.take_in_new_machines();
    }

    pub fn set_step_hook(&mut self, hook: StepHook<W>) {
        self.step_hook = Some(hook);
    }

    pub fn set_step_wrapper<E: StepWrapper<W>>(&mut self) {
        self.resume_wrapped = Self::resume_singly::<E>;
    }

    /// Adds a coroutine while none is running.
    #[inline(always)]
    pub fn add<M: Script<W> + 'static>(&mut self, tags: Tags, machine: M) -> (Handle, CoroutineId) {
        let state = self.frame.context_mut().state_mut();
        let machines = match self.pools.downcast(self.last_pool) {
            Some(machines) => machines,
            None => {
                self.last_pool = state.pool_of(TypeId::of::<M>(), machine.name());
                self.pools.machines(self.last_pool)
            }
        };
        let (task, location) = state.spawn(self.last_pool, tags);
        put(machines, location.index, machine);
        (task, location.id)
    }

    /// Runs a call that the context has begun. After a panic that the handler takes, `work` is
    /// called again to go on.
    pub fn run(&mut self, world: &mut W, mut work: impl FnMut(&mut Self, &mut W)) {
        let mut guard = Guard { driver: self, is_panicking: true };
        #[cfg(feature = "std")]
        while guard.driver.handler.is_some() {
            let attempt = core::panic::AssertUnwindSafe(|| work(guard.driver, world));
            let Err(payload) = std::panic::catch_unwind(attempt) else {
                return guard.is_panicking = false;
            };
            guard.driver.recover();
            // If no coroutine is to blame, it was the handler or the hook that panicked.
            let Some(fault) = guard.driver.unwinding.take() else {
                std::panic::resume_unwind(payload)
            };
            guard
                .driver
                .context_mut()
                .report_panic(Fault { cause: Cause::Panic(payload), ..fault });
        }
        work(guard.driver, world);
        guard.is_panicking = false;
    }

    #[inline]
    fn take_in_new_machines(&mut self) {
        self.frame.move_arrivals(&mut self.pools);
        while let Some((Location { pool, index, .. }, machine)) = self.frame.strays().pop() {
            fill(self.pools.machines(pool), index, stray::unpack::<Option<Stray<W>>>(machine));
        }
    }

    fn recover(&mut self) {
        self.take_in_new_machines();
        let (context, cleaning) = (self.frame.context_mut(), self.cleaning.take());
        let name_of = |Location { pool, index, .. }| self.pools.get(pool).name(index);
        let name = cleaning.map(|(_, name)| name).or_else(|| context.stepping().and_then(name_of));
        self.unwinding = context.recover(name, Cause::Panic(Box::new(())));
        cleaning.into_iter().for_each(|(location, _)| context.end_clean_up(location));
    }

    /// Resumes all that are due in the pass.
    pub fn sweep(&mut self, world: &mut W) {
        self.do_chores(world);
        let mut next = self.context_mut().claim();
        while let Some(work) = next {
            next = None;
            match (work.source, self.step_hook) {
                (Source::Unclaimed, _) => self.resume_scattered(world, work),
                (Source::Paced(Some(pool)), None)
                    if self.pools.get_mut(pool).resume_paced(world, &mut self.frame) =>
                {
                    self.context_mut().release_claim();
                    self.context_mut().show_shared_time();
                }
                (Source::Paced(_), None) => self.resume_singly::<NoWrapper>(world, true),
                (source, Some(_)) => {
                    (self.resume_wrapped)(self, world, matches!(source, Source::Paced(_)))
                }
                (Source::Pool(pool), _) => {
                    next = self.pools.get_mut(pool).resume(world, &mut self.frame, work)
                }
                (Source::Mixed, _) => resume_mixed(self.pools.entries(), world, &mut self.frame),
            }
            if next.is_none() {
                if self.context().has_chores() {
                    self.do_chores(world);
                }
                next = self.context_mut().claim();
            }
        }
    }

    /// Resumes those that are being skipped and are due.
    pub fn sweep_skipped(&mut self, world: &mut W) {
        self.do_chores(world);
        while self.context_mut().claim_skipped() {
            resume_mixed(self.pools.entries(), world, &mut self.frame);
            self.do_chores(world);
        }
    }

    /// Runs the first step of a task that has just been added.
    pub fn start(&mut self, world: &mut W, task: Handle) {
        self.context_mut().claim_alone(task);
        resume_mixed(self.pools.entries(), world, &mut self.frame);
    }

    /// Resumes a claim task by task, with what has to be done between them.
    fn resume_singly<E: StepWrapper<W>>(&mut self, world: &mut W, is_paced: bool) {
        let (frame, pools) = (&mut self.frame, self.pools.entries());
        let mut rest = frame.context().claimed();
        while rest.mask != 0 {
            let offset = take_lowest(&mut rest.mask);
            let task = rest.task(offset);
            let record = *frame.context().state().tasks.record(task);
            let entry = &mut pools[usize::from(record.pool())];
            if is_paced {
                frame.context_mut().show_clocks(&record);
            }
            let mark = if E::HAS_MARKS { self.marks.of(&record) } else { &mut None };
            let needs_hook = E::wrap(world, mark, |world| {
                entry.resume_one()(entry, world, frame, task.position, record.index());
            });
            if needs_hook && let Some(hook) = self.step_hook {
                frame.context_mut().call_between_steps(task.position, true);
                hook(world, frame);
                frame.context_mut().call_between_steps(task.position, false);
            }
            rest.mask &= frame.context().claimed().mask;
        }
        frame.context_mut().release_claim();
        frame.context_mut().show_shared_time();
    }

    /// Loads the machines of the next few tasks, and resumes those that it can without a claim.
    fn resume_scattered(&mut self, world: &mut W, work: Work) {
        let Self { frame, pools, .. } = self;
        frame.context_mut().look_ahead(work.batch.first());
        let (tasks, mut warmed) = (frame.context().upcoming(), 0_u64);
        for &Upcoming { pool, .. } in tasks {
            // Two functions may share a bit. One of them then goes without.
            if warmed >> (pool % 64) & 1 == 0 {
                warmed |= 1 << (pool % 64);
                pools.get(pool).warm(pool, tasks);
            }
        }
        while self.step_hook.is_none()
            && let Some(Upcoming { pool, .. }) = frame.context().next_upcoming()
            && pools.get_mut(pool).resume_upcoming(world, frame, pool)
        {}
        frame.context_mut().begin_postponed_waits();
    }

    /// Takes in new machines, reports faults, and cleans up after those that were stopped.
    pub fn do_chores(&mut self, world: &mut W) {
        loop {
            self.run_step_hook(world);
            let context = self.frame.context_mut();
            context.clear_chores();
            if let Some(fault) = context.take_fault() {
                self.report(world, fault);
            } else if let Some(location) = context.begin_clean_up() {
                let pool = self.pools.get_mut(location.pool);
                self.cleaning = Some((location, pool.name(location.index).unwrap_or_default()));
                pool.stop(world, &mut self.frame, location.index);
                self.cleaning = None;
                self.context_mut().end_clean_up(location);
            } else {
                return;
            }
        }
    }

    fn report(&mut self, world: &mut W, fault: Fault) {
        match &mut self.handler {
            Some(handler) => handler(world, fault),
            #[cfg(feature = "std")]
            None => std::eprintln!("{fault}"),
            #[cfg(not(feature = "std"))]
            None => panic!("{fault}"),
        }
    }
}

/// Resumes a claim whose tasks may be of any functions.
#[inline(never)]
fn resume_mixed<W: 'static>(pools: &mut [Entry<W>], world: &mut W, frame: &mut Frame<W>) {
    let (batch, mut list, mut len) = (frame.context().claimed(), [(0, 0, 0); 65], 0);
    let records = frame.context().state().tasks.page_records(batch);
    for offset in ones(batch.mask) {
        let record = &records[offset as usize];
        list[len % 64] = (batch.task(offset).position, record.index(), u32::from(record.pool()));
        len += 1;
    }
    // The processor cannot predict these calls, so it at least gets each address a call early.
    let mut next = pools[list[0].2 as usize].resume_one();
    for pair in list[..=len].windows(2) {
        let (position, index, pool) = pair[0];
        let resume = core::mem::replace(&mut next, pools[pair[1].2 as usize].resume_one());
        if !resume(&mut pools[pool as usize], world, frame, position, index) {
            break;
        }
    }
    frame.context_mut().release_claim();
}
