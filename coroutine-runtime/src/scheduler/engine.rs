//! What an engine's plugin needs of a scheduler, and a game does not.

use alloc::boxed::Box;

use super::public::Scheduler;
use super::wrapper::StepWrapper;
use crate::combinators::Channel;
use crate::frame::Frame;
use crate::ids::{CoroutineId, Owner};

impl<W: 'static> Scheduler<W> {
    /// Has `hook` called at least once before and after each step, so that an engine can pass on
    /// orders that were left in its world, such as to stop a despawned entity's coroutines. No
    /// coroutine is running then, so the frame has no [`id`](Frame::id). Coroutines are then
    /// resumed one by one, which is slower for crowds.
    pub fn set_step_hook(&mut self, hook: fn(&mut W, &mut Frame<W>)) {
        self.driver_mut().set_step_hook(hook);
    }

    /// Has `E` put around each step, from when there is a step hook.
    pub fn set_step_wrapper<E: StepWrapper<W>>(&mut self) {
        self.driver_mut().set_step_wrapper::<E>();
    }

    /// Calls that hook now, so that a snapshot has what it passes on.
    pub fn run_step_hook(&mut self, world: &mut W) {
        self.driver_mut().run_step_hook(world);
    }

    /// Has `next` asked for owners that are gone, and stops their coroutines. Unlike the step hook
    /// it is also asked between the branches and the fixed steps of one coroutine.
    pub fn set_gone_owners(&mut self, next: impl FnMut() -> Option<Owner> + 'static) {
        self.driver_mut().set_gone_owners(Box::new(next));
    }

    /// [Holds](Self::hold) these owners, and releases those of the last call.
    pub fn set_disabled_owners(&mut self, owners: impl IntoIterator<Item = Owner>) {
        self.context_mut().set_disabled(&owners.into_iter().collect::<alloc::vec::Vec<_>>());
    }
}

impl<W> Frame<W> {
    /// Keeps the events on `channel` for a coroutine that has just been spawned. It gets them if it
    /// waits on that channel, or subscribes to it, in its first step.
    pub fn keep_events_for<T>(&mut self, id: CoroutineId, channel: Channel<T>) {
        self.context_mut().keep_events_for(id, channel.number());
    }
}
