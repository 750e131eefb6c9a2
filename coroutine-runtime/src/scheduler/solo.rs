//! The usual way to wait on a signal: alone, and for nothing else.
//!
//! Signals are numbered in order, so their low bits are a perfect hash for most. A waiter whose
//! slot is taken goes in the [`lists`](super::lists) instead.

use alloc::vec::Vec;

use super::lane::Handle;
use super::reusing_clone;

#[derive(Clone, Copy, Default)]
struct Slot {
    /// The signal above the lane, or 0 if the slot is empty.
    tag: u64,
    position: u32,
    /// The pass in which the waiter last ran.
    pass: u32,
}

impl Slot {
    #[inline(always)]
    fn waiter(self) -> Handle {
        Handle { lane: self.tag as u16, position: self.position }
    }
}

#[derive(Default)]
pub(crate) struct Solo {
    slots: Vec<Slot>,
    len: usize,
}
reusing_clone!(Solo { slots, len });

impl Solo {
    #[inline]
    fn slot(&mut self, signal: u64) -> Option<&mut Slot> {
        let index = signal as usize & self.slots.len().wrapping_sub(1);
        self.slots.get_mut(index)
    }

    /// Whether there was room.
    #[inline]
    pub fn insert(&mut self, signal: u64, task: Handle, pass: u32) -> bool {
        if self.len * 8 >= self.slots.len() * 7 {
            self.grow();
        }
        let Some(slot) =
            self.slot(signal).filter(|slot| slot.tag == 0 && (1..1 << 48).contains(&signal))
        else {
            return false;
        };
        *slot = Slot { tag: signal << 16 | u64::from(task.lane), position: task.position, pass };
        self.len += 1;
        true
    }

    #[inline(always)]
    fn find(&mut self, signal: u64) -> Option<&mut Slot> {
        self.slot(signal).filter(|slot| slot.tag >> 16 == signal && signal != 0)
    }

    #[inline(always)]
    pub fn waiter(&mut self, signal: u64) -> Option<Handle> {
        self.find(signal).map(|slot| slot.waiter())
    }

    /// Has `task` wait again, if the slot is still its own.
    #[inline(always)]
    pub fn renew(&mut self, signal: u64, task: Handle, pass: u32) -> bool {
        self.find(signal)
            .filter(|slot| slot.waiter() == task)
            .map(|slot| slot.pass = pass)
            .is_some()
    }

    /// The waiter and the pass in which it last ran.
    #[inline]
    pub fn remove(&mut self, signal: u64) -> Option<(Handle, u32)> {
        let slot = core::mem::take(self.find(signal)?);
        let waiter = (slot.waiter(), slot.pass);
        self.len -= 1;
        Some(waiter)
    }

    pub fn retarget(&mut self, signal: u64, position: u32) {
        self.slot(signal).into_iter().for_each(|slot| slot.position = position);
    }

    #[cold]
    fn grow(&mut self) {
        let larger = alloc::vec![Slot::default(); (self.slots.len() * 2).max(16)];
        for old in
            core::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.tag != 0)
        {
            self.slot(old.tag >> 16).into_iter().for_each(|slot| *slot = old);
        }
    }
}
