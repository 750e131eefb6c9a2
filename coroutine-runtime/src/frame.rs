//! The scheduler as a running coroutine sees it.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::fmt;
use core::marker::PhantomData;
use core::time::Duration;

use crate::collections::erased::Erased;
use crate::context::fields::Context;
use crate::fault::Cause;
use crate::ids::{CoroutineId, Owner};
use crate::state::whole::Location;
use crate::time::Carry;

/// Machines of one function that were spawned during a step, when their pool may be in use.
pub(crate) trait Arrivals: Any {
    /// `pools` is the scheduler's, whose type this layer does not know.
    fn move_into(&mut self, pools: &mut dyn Any, pool: u16);
}

/// What `#[frame] frame: &mut Frame<W>` gives a coroutine: time, and control over the others.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// # use std::time::Duration;
/// #[co::coroutine]
/// fn fall(#[context] height: &mut f32, #[frame] frame: &mut Frame<f32>) {
///     while *height > 0.0 {
///         *height -= 4.0 * frame.delta_secs();
///         yield_!();
///     }
/// }
///
/// let (mut scheduler, mut height) = (Scheduler::new(), 10.0);
/// scheduler.spawn(fall());
/// scheduler.tick(&mut height, Duration::from_millis(500));
/// assert_eq!(height, 8.0);
/// ```
#[repr(transparent)]
pub struct Frame<W> {
    core: Core,
    world: PhantomData<fn(&mut W)>,
}

/// All that a frame holds. None of it depends on the type of the world.
struct Core {
    context: Context,
    /// By the number of their pool.
    arrivals: Vec<Option<Erased<dyn Arrivals>>>,
    /// The pools for which there are any.
    awaited_pools: Vec<u16>,
    /// How many parts deep the running script is, and the machines that were spawned in parts.
    parts: u32,
    strays: Vec<(Location, Box<dyn Any>)>,
    gone_owners: Option<Box<dyn FnMut() -> Option<Owner>>>,
    #[cfg(feature = "serde")]
    is_at_checkpoint: bool,
}

impl<W> Frame<W> {
    pub(crate) fn new(context: Context) -> Self {
        let (arrivals, awaited_pools, parts, strays) = Default::default();
        let core = Core {
            context,
            arrivals,
            awaited_pools,
            parts,
            strays,
            gone_owners: None,
            #[cfg(feature = "serde")]
            is_at_checkpoint: false,
        };
        Self { core, world: PhantomData }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn reach_checkpoint(&mut self) {
        self.core.is_at_checkpoint = true;
    }

    /// Whether one has been reached since the last call.
    #[cfg(feature = "serde")]
    pub(crate) fn take_checkpoint(&mut self) -> bool {
        core::mem::take(&mut self.core.is_at_checkpoint)
    }

    #[inline(always)]
    pub(crate) fn context(&self) -> &Context {
        &self.core.context
    }

    #[inline(always)]
    pub(crate) fn context_mut(&mut self) -> &mut Context {
        &mut self.core.context
    }

    pub(crate) fn set_gone_owners(&mut self, next: Box<dyn FnMut() -> Option<Owner>>) {
        self.core.gone_owners = Some(next);
    }

    /// Stops the coroutines of the owners that the engine has reported.
    #[inline(always)]
    pub(crate) fn stop_gone_owners(&mut self) {
        #[cold]
        fn stop_each(next: &mut dyn FnMut() -> Option<Owner>, context: &mut Context) {
            core::iter::from_fn(next).for_each(|owner| context.stop(owner.into()));
        }
        if let Some(next) = &mut self.core.gone_owners {
            stop_each(next, &mut self.core.context);
        }
    }

    /// The same frame, for a script of a part. If that may spawn, [enter](Self::enter_part) it first.
    #[inline(always)]
    pub(crate) fn for_part<P>(&mut self) -> &mut Frame<P> {
        #[allow(unsafe_code)]
        // SAFETY: Both are transparent wrappers of a `Core`, which checks each type that it stores.
        unsafe {
            &mut *(&raw mut self.core).cast()
        }
    }

    /// Gives how many strays there are, as [`leave_part`](Self::leave_part) does.
    #[inline(always)]
    pub(crate) fn enter_part(&mut self) -> usize {
        self.core.parts += 1;
        self.core.strays.len()
    }

    #[inline(always)]
    pub(crate) fn leave_part(&mut self) -> usize {
        self.core.parts -= 1;
        self.core.strays.len()
    }

    #[inline]
    pub(crate) fn is_in_part(&self) -> bool {
        self.core.parts > 0
    }

    #[inline]
    pub(crate) fn strays(&mut self) -> &mut Vec<(Location, Box<dyn Any>)> {
        &mut self.core.strays
    }

    /// Where the caller puts a machine for `pool`. If there is none of its type, `new` makes one.
    pub(crate) fn arrivals_for<A: Arrivals>(
        &mut self,
        pool: u16,
        new: impl FnOnce() -> Erased<dyn Arrivals>,
    ) -> &mut A {
        if self.core.awaited_pools.last() != Some(&pool) {
            self.core.awaited_pools.push(pool);
        }
        if self.core.arrivals.len() <= pool.into() {
            self.core.arrivals.resize_with(usize::from(pool) + 1, || None);
        }
        // After a restore, the number may stand for another function.
        let arrivals = &mut self.core.arrivals[usize::from(pool)];
        arrivals.take_if(|arrivals| arrivals.downcast::<A>().is_none());
        arrivals.get_or_insert_with(new).downcast().expect("`new` makes this type")
    }

    #[inline]
    pub(crate) fn move_arrivals(&mut self, pools: &mut dyn Any) {
        while let Some(pool) = self.core.awaited_pools.pop() {
            self.core.arrivals[usize::from(pool)]
                .iter_mut()
                .for_each(|new| new.move_into(pools, pool));
        }
    }

    /// This tick's length in game time, or in `fixed_tick` its `dt`.
    #[inline]
    pub fn delta(&self) -> Duration {
        Duration::from_nanos(self.core.context.view().delta)
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        (self.core.context.view().delta as f64 / 1e9) as f32
    }

    /// This tick's length with no time scale applied, for a menu that moves while time stands still.
    #[inline]
    pub fn real_delta(&self) -> Duration {
        Duration::from_nanos(self.core.context.real_delta())
    }

    /// The owner of the running coroutine. One that has been stopped has none.
    pub fn owner(&self) -> Option<Owner> {
        self.core.context.state().tags(self.core.context.running_id()?).owner
    }

    /// Its name, likewise.
    pub fn name(&self) -> Option<&str> {
        self.core.context.state().tags(self.core.context.running_id()?).name
    }

    /// The coroutine that is running. An inline child has its parent's id.
    ///
    /// # Panics
    ///
    /// In a [step hook](crate::Scheduler::set_step_hook).
    pub fn id(&self) -> CoroutineId {
        self.core.context.running_id().expect("no coroutine is running")
    }

    /// Whether the running code has been cut short: its coroutine has been stopped, or it has lost
    /// a race. In a `defer!`, this tells a stop from a normal end.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.core.context.is_stopped()
    }

    /// Whether nothing may go on or begin in this step, as a [`Strand`](crate::Strand) around the
    /// machine is paused. A machine that holds strands should step them, and do nothing else.
    #[inline]
    pub fn is_held(&self) -> bool {
        self.core.context.is_held()
    }

    /// What the next timed wait makes up for.
    ///
    /// A [`Strand`](crate::Strand) that ends leaves its carry here, and one that begins counts from
    /// it. A combinator of your own [sets it](Self::set_carry) where one strand does not follow
    /// the other.
    #[inline]
    pub fn carry(&self) -> Carry {
        self.core.context.carry()
    }

    /// See [`carry`](Self::carry). With `Carry::default()`, the next wait counts from this tick.
    #[inline]
    pub fn set_carry(&mut self, carry: Carry) {
        self.core.context.set_carry(carry);
    }

    /// Gives the [fault handler](crate::Scheduler::set_fault_handler) something that went wrong
    /// inside the running coroutine, which goes on.
    ///
    /// # Panics
    ///
    /// As [`id`](Self::id).
    pub fn report(&mut self, function: &'static str, cause: Cause) {
        self.core.context.report(function, cause);
    }
}

impl<W> fmt::Debug for Frame<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut frame = f.debug_struct("Frame");
        frame.field("id", &self.core.context.running_id()).field("delta", &self.delta());
        frame.finish_non_exhaustive()
    }
}
