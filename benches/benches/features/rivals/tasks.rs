//! A plain executor of boxed futures with ids, names, owners and pausing. It keeps no order, runs no
//! clean-up, and leaves the timer of a stopped task in its heap.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::pin::Pin;
use std::task::{Context, Waker};

use crate::boxed::{Executor, Shared, Until};

/// A slot, and how often that has been used.
pub type Id = (u32, u32);

#[derive(Default)]
struct Slot {
    future: Option<Pin<Box<dyn Future<Output = ()>>>>,
    uses: u32,
    due: u32,
    /// While it is paused, how many frames were left.
    left: Option<u32>,
}

pub struct Tasks {
    pub shared: &'static Shared,
    frame: u32,
    slots: Vec<Slot>,
    free: Vec<u32>,
    awake: Vec<Id>,
    timers: BinaryHeap<Reverse<(u32, Id)>>,
    names: HashMap<String, Id>,
    owners: HashMap<u64, Vec<Id>>,
    holds: HashMap<u64, u32>,
}

impl Tasks {
    pub fn new() -> Self {
        let (frame, slots, free, awake, timers, names, owners, holds) = Default::default();
        Self {
            shared: Executor::new(2).shared,
            frame,
            slots,
            free,
            awake,
            timers,
            names,
            owners,
            holds,
        }
    }

    pub fn spawn(&mut self, future: impl Future<Output = ()> + 'static) -> Id {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::default());
            self.slots.len() as u32 - 1
        });
        let slot = &mut self.slots[index as usize];
        slot.future = Some(Box::pin(future));
        (slot.due, slot.left) = (self.frame + 1, None);
        self.awake.push((index, slot.uses));
        (index, slot.uses)
    }

    /// Spawns it, and polls it at once.
    pub fn start(&mut self, future: impl Future<Output = ()> + 'static) {
        let id = self.spawn(future);
        self.slots[id.0 as usize].due = self.frame;
        if !self.poll(id) {
            self.awake.pop();
        }
    }

    pub fn stop(&mut self, (index, uses): Id) {
        let slot = &mut self.slots[index as usize];
        if slot.uses == uses {
            (slot.future, slot.uses) = (None, uses + 1);
            self.free.push(index);
        }
    }

    pub fn restart_named(&mut self, name: &str, future: impl Future<Output = ()> + 'static) -> Id {
        let id = self.spawn(future);
        match self.names.get_mut(name).map(|old| std::mem::replace(old, id)) {
            Some(old) => self.stop(old),
            None => _ = self.names.insert(name.into(), id),
        }
        id
    }

    pub fn restart_owned(&mut self, owner: u64, future: impl Future<Output = ()> + 'static) {
        let mut owned = self.owners.remove(&owner).unwrap_or_default();
        owned.drain(..).for_each(|id| self.stop(id));
        owned.push(self.spawn(future));
        self.owners.insert(owner, owned);
    }

    /// Pauses the tasks of `owner`, until each hold has been released.
    pub fn hold(&mut self, owner: u64) {
        *self.holds.entry(owner).or_default() += 1;
        for &(index, _) in &self.owners[&owner] {
            let slot = &mut self.slots[index as usize];
            slot.left.get_or_insert(slot.due.saturating_sub(self.frame));
        }
    }

    pub fn release(&mut self, owner: u64) {
        let holds = self.holds.remove(&owner).unwrap_or(1);
        if holds > 1 {
            self.holds.insert(owner, holds - 1);
            return;
        }
        for &id in &self.owners[&owner] {
            let slot = &mut self.slots[id.0 as usize];
            let due = self.frame + slot.left.take().unwrap_or(0);
            if std::mem::replace(&mut slot.due, due) != due {
                self.timers.push(Reverse((due, id)));
            }
        }
    }

    pub fn tick(&mut self) {
        self.frame += 1;
        while let Some(&Reverse((due, id))) = self.timers.peek()
            && due <= self.frame
        {
            self.timers.pop();
            self.awake.push(id);
        }
        let mut awake = std::mem::take(&mut self.awake);
        awake.retain(|&id| self.poll(id));
        self.awake = awake;
    }

    /// Gives whether it wants the next frame.
    fn poll(&mut self, id: Id) -> bool {
        let slot = &mut self.slots[id.0 as usize];
        let is_due = slot.uses == id.1 && slot.due == self.frame && slot.left.is_none();
        let Some(future) = slot.future.as_mut().filter(|_| is_due) else { return false };
        if future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
            self.stop(id);
            return false;
        }
        let frames = if let Until::Frames(count) = self.shared.request.get() { count } else { 1 };
        slot.due = self.frame + frames;
        if frames > 1 {
            self.timers.push(Reverse((slot.due, id)));
        }
        frames == 1
    }
}
