//! The scheduler as a running coroutine sees it.

use alloc::vec::Vec;
use core::any::Any;
use core::fmt;
use core::marker::PhantomData;
use core::time::Duration;

use crate::collections::erased::Erased;
use crate::context::fields::Context;
use crate::fault::Cause;
use crate::ids::CoroutineId;
use crate::time::Carry;

/// Machines of one function that were spawned during a step, when their pool may be in use.
pub(crate) trait Arrivals: Any {
    /// `pools` is the scheduler's, whose type this layer does not know.
    fn move_into(&mut self, pools: &mut dyn Any, pool: u16);
}

/// What `#[frame] frame: &mut Frame<W>` gives a coroutine: time, and control over the others.
pub struct Frame<W> {
    context: Context,
    /// By the number of their pool.
    arrivals: Vec<Option<Erased<dyn Arrivals>>>,
    /// The pools for which there are any.
    awaited_pools: Vec<u16>,
    world: PhantomData<fn(&mut W)>,
}

impl<W> Frame<W> {
    pub(crate) fn new(context: Context) -> Self {
        Self { context, arrivals: Vec::new(), awaited_pools: Vec::new(), world: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    #[inline(always)]
    pub(crate) fn context_mut(&mut self) -> &mut Context {
        &mut self.context
    }

    /// Where the caller puts a machine for `pool`. If there is none of its type, `new` makes one.
    pub(crate) fn arrivals_for<A: Arrivals>(
        &mut self,
        pool: u16,
        new: impl FnOnce() -> Erased<dyn Arrivals>,
    ) -> &mut A {
        if self.awaited_pools.last() != Some(&pool) {
            self.awaited_pools.push(pool);
        }
        if self.arrivals.len() <= pool.into() {
            self.arrivals.resize_with(usize::from(pool) + 1, || None);
        }
        // After a restore, the number may stand for another function.
        let arrivals = &mut self.arrivals[usize::from(pool)];
        arrivals.take_if(|arrivals| arrivals.downcast::<A>().is_none());
        arrivals.get_or_insert_with(new).downcast().expect("`new` makes this type")
    }

    #[inline]
    pub(crate) fn move_arrivals(&mut self, pools: &mut dyn Any) {
        while let Some(pool) = self.awaited_pools.pop() {
            self.arrivals[usize::from(pool)].iter_mut().for_each(|new| new.move_into(pools, pool));
        }
    }

    /// This tick's length in game time, or in `fixed_tick` its `dt`.
    #[inline]
    pub fn delta(&self) -> Duration {
        Duration::from_nanos(self.context.view().delta)
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        (self.context.view().delta as f64 / 1e9) as f32
    }

    /// The coroutine that is running. An inline child has its parent's id.
    ///
    /// # Panics
    ///
    /// In a [step hook](crate::Scheduler::set_step_hook).
    pub fn id(&self) -> CoroutineId {
        self.context.running_id().expect("no coroutine is running")
    }

    /// Whether the running code has been cut short: its coroutine has been stopped, or it has lost
    /// a race. In a `defer!`, this tells a stop from a normal end.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.context.is_stopped()
    }

    /// Whether nothing may go on or begin in this step, as a [`Strand`](crate::Strand) around the
    /// machine is paused. A machine that holds strands should step them, and do nothing else.
    #[inline]
    pub fn is_held(&self) -> bool {
        self.context.is_held()
    }

    /// What the next timed wait makes up for.
    ///
    /// A [`Strand`](crate::Strand) that ends leaves its carry here, and one that begins counts from
    /// it. A combinator of your own [sets it](Self::set_carry) where one strand does not follow
    /// the other.
    #[inline]
    pub fn carry(&self) -> Carry {
        self.context.carry()
    }

    /// See [`carry`](Self::carry). With `Carry::default()`, the next wait counts from this tick.
    #[inline]
    pub fn set_carry(&mut self, carry: Carry) {
        self.context.set_carry(carry);
    }

    /// Gives the [fault handler](crate::Scheduler::set_fault_handler) something that went wrong
    /// inside the running coroutine, which goes on.
    ///
    /// # Panics
    ///
    /// As [`id`](Self::id).
    pub fn report(&mut self, function: &'static str, cause: Cause) {
        self.context.report(function, cause);
    }
}

impl<W> fmt::Debug for Frame<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut frame = f.debug_struct("Frame");
        frame.field("id", &self.context.running_id()).field("delta", &self.delta());
        frame.finish_non_exhaustive()
    }
}
