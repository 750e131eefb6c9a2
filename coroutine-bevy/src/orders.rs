//! The scheduler is out of the world while it runs, so each command
//! leaves an order, which the scheduler carries out before it next resumes anything.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::*;
use coroutine_runtime::Frame;

/// How many orders all apps have. Looking up a resource after each step would cost as much as a step.
static PENDING: AtomicUsize = AtomicUsize::new(0);

type Order = Box<dyn FnOnce(&mut Frame<World>) + Send>;

/// The mutex is never locked. It only makes the resource `Sync`.
#[derive(Resource, Default)]
pub(crate) struct Orders(Mutex<Vec<Order>>);

impl Orders {
    pub fn leave(&mut self, order: impl FnOnce(&mut Frame<World>) + Send + 'static) {
        PENDING.fetch_add(1, Ordering::Relaxed);
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).push(Box::new(order));
    }

    fn take(&mut self) -> Vec<Order> {
        let orders = std::mem::take(self.0.get_mut().unwrap_or_else(PoisonError::into_inner));
        PENDING.fetch_sub(orders.len(), Ordering::Relaxed);
        orders
    }

    #[inline]
    pub fn may_be_pending() -> bool {
        PENDING.load(Ordering::Relaxed) > 0
    }

    pub fn carry_out(world: &mut World, frame: &mut Frame<World>) {
        // The commands that a coroutine has queued with `world.commands()`.
        world.flush();
        if Self::may_be_pending()
            && let Some(mut orders) = world.get_resource_mut::<Self>()
        {
            orders.bypass_change_detection().take().into_iter().for_each(|order| order(frame));
        }
    }
}

impl Drop for Orders {
    fn drop(&mut self) {
        self.take();
    }
}
