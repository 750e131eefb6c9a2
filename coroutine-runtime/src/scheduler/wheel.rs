//! A hierarchical timing wheel over integer time. It knows nothing of coroutines.
//!
//! Each level is a ring of slots that spans two slots of the level above. So the next upper slot
//! can be moved down a little at each advance, and a cascade never makes one tick long. A slot is
//! a list of chunks from one arena, so a warm wheel does not allocate.

use alloc::vec::Vec;

use super::NONE;
use super::clock::Deadline;
use super::lane::Handle;

const SLOTS: u64 = 2048;
const LEVEL_BITS: u32 = 10;
const CHUNK: usize = 15;
const CHUNKS_MOVED_EARLY: usize = 256;

/// Sixteen bytes.
#[derive(Clone, Copy)]
struct Timer {
    due: u64,
    /// `NONE` once it is removed.
    position: u32,
    lane: u16,
    slack: u16,
}

impl Timer {
    #[inline]
    fn parts(self) -> (Handle, Deadline) {
        (
            Handle { lane: self.lane, position: self.position },
            Deadline { due: self.due, slack: self.slack },
        )
    }
}

#[derive(Clone, Copy)]
struct Chunk {
    timers: [Timer; CHUNK],
    previous: u32,
    next: u32,
    slot: u32,
    used: u8,
    live: u8,
}

pub(crate) enum Change {
    Due(Deadline),
    /// The timer has a new reference.
    Moved(u32),
}

#[derive(Default)]
pub(crate) struct Wheel {
    /// A slot of the lowest level spans `1 << shift` units.
    shift: u32,
    now: u64,
    heads: Vec<u32>,
    chunks: Vec<Chunk>,
    free: Vec<u32>,
    len: usize,
    most: usize,
}

impl Clone for Wheel {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    /// Also copies the room that has been made, so a copy that is kept up to date does not allocate.
    fn clone_from(&mut self, source: &Self) {
        (self.shift, self.now, self.len, self.most) =
            (source.shift, source.now, source.len, source.most);
        self.make_room(source.chunks.capacity());
        self.heads.clone_from(&source.heads);
        self.chunks.clone_from(&source.chunks);
        self.free.clone_from(&source.free);
    }
}

impl Wheel {
    pub fn new(shift: u32, now: u64) -> Self {
        Self { shift, now, ..Self::default() }
    }

    #[inline]
    fn slot_number(&self, time: u64, level: u32) -> u64 {
        time >> (self.shift + level * LEVEL_BITS)
    }

    /// Gives a reference to the timer.
    #[inline(always)]
    pub fn insert(&mut self, task: Handle, Deadline { due, slack }: Deadline) -> u32 {
        let (time, mut level) = (due.max(self.now), 0);
        while self.slot_number(time, level) - self.slot_number(self.now, level) >= SLOTS {
            level += 1;
        }
        let slot = (u64::from(level) * SLOTS + self.slot_number(time, level) % SLOTS) as usize;
        let mut head = self.heads.get(slot).copied().unwrap_or(NONE);
        if self.chunks.get(head as usize).is_none_or(|chunk| usize::from(chunk.used) == CHUNK) {
            head = self.add_chunk(slot);
        }
        let chunk = &mut self.chunks[head as usize];
        chunk.timers[usize::from(chunk.used)] =
            Timer { due, position: task.position, lane: task.lane, slack };
        (chunk.used, chunk.live, self.len) = (chunk.used + 1, chunk.live + 1, self.len + 1);
        head << 4 | u32::from(chunk.used - 1)
    }

    fn add_chunk(&mut self, slot: usize) -> u32 {
        if slot >= self.heads.len() {
            self.heads.resize((slot + 1).next_multiple_of(SLOTS as usize), NONE);
        }
        let (next, timers) =
            (self.heads[slot], [Timer { due: 0, position: NONE, lane: 0, slack: 0 }; CHUNK]);
        let index = self.free.pop().unwrap_or_else(|| {
            self.grow(self.chunks.len() + 1);
            self.chunks.push(Chunk { timers, previous: NONE, next, slot: 0, used: 0, live: 0 });
            self.chunks.len() as u32 - 1
        });
        let chunk = &mut self.chunks[index as usize];
        (chunk.previous, chunk.next, chunk.slot, chunk.used) = (NONE, next, slot as u32, 0);
        if next != NONE {
            self.chunks[next as usize].previous = index;
        }
        self.heads[slot] = index;
        index
    }

    /// Makes room for the timers there are, however they come to be spread over the slots.
    #[cold]
    fn reserve(&mut self) {
        self.most = self.len;
        self.grow(self.len.min(SLOTS as usize) + self.len / CHUNK + 1);
    }

    /// By less than a `Vec` would, as chunks are a third of a sleeper's memory.
    fn grow(&mut self, chunks: usize) {
        if chunks > self.chunks.capacity() {
            self.make_room(chunks + chunks / 16);
        }
    }

    fn make_room(&mut self, chunks: usize) {
        self.chunks.reserve_exact(chunks.saturating_sub(self.chunks.len()));
        self.free.reserve_exact(chunks.saturating_sub(self.free.len()));
    }

    #[inline]
    fn release(&mut self, index: u32) {
        let Chunk { previous, next, slot, .. } = self.chunks[index as usize];
        *self
            .chunks
            .get_mut(previous as usize)
            .map_or(&mut self.heads[slot as usize], |chunk| &mut chunk.next) = next;
        if next != NONE {
            self.chunks[next as usize].previous = previous;
        }
        self.free.push(index);
    }

    fn timer(&mut self, reference: u32) -> &mut Timer {
        &mut self.chunks[reference as usize >> 4].timers[reference as usize & 15]
    }

    pub fn deadline(&self, reference: u32) -> Deadline {
        self.chunks[reference as usize >> 4].timers[reference as usize & 15].parts().1
    }

    pub fn retarget(&mut self, reference: u32, position: u32) {
        self.timer(reference).position = position;
    }

    pub fn remove(&mut self, reference: u32) {
        self.timer(reference).position = NONE;
        let chunk = &mut self.chunks[reference as usize >> 4];
        (chunk.live, self.len) = (chunk.live - 1, self.len - 1);
        if chunk.live == 0 {
            self.release(reference >> 4);
        }
    }

    #[inline]
    pub fn advance(&mut self, now: u64, mut report: impl FnMut(Handle, Change)) {
        let before = core::mem::replace(&mut self.now, now);
        if self.len == 0 {
            return;
        }
        if self.len > self.most {
            self.reserve();
        }
        for number in (self.slot_number(before, 0)..=self.slot_number(now, 0)).take(SLOTS as usize)
        {
            self.expire((number % SLOTS) as usize, &mut report);
        }
        for level in 1..(self.heads.len() as u64 / SLOTS) as u32 {
            let (first, last) = (self.slot_number(before, level) + 1, self.slot_number(now, level));
            let slot = |number: u64| (u64::from(level) * SLOTS + number % SLOTS) as usize;
            for number in (first..=last).take(SLOTS as usize) {
                self.cascade(slot(number), usize::MAX, &mut report);
            }
            self.cascade(slot(last + 1), CHUNKS_MOVED_EARLY, &mut report);
        }
    }

    #[inline]
    fn expire(&mut self, slot: usize, report: &mut impl FnMut(Handle, Change)) {
        let mut index = self.heads[slot];
        while let Some(chunk) = self.chunks.get_mut(index as usize) {
            let before = chunk.live;
            for timer in &mut chunk.timers[..chunk.used.into()] {
                if timer.position != NONE && timer.due <= self.now {
                    let (task, deadline) = timer.parts();
                    report(task, Change::Due(deadline));
                    timer.position = NONE;
                    chunk.live -= 1;
                }
            }
            self.len -= usize::from(before - chunk.live);
            let (next, is_empty) = (chunk.next, chunk.live == 0);
            if is_empty {
                self.release(index);
            }
            index = next;
        }
    }

    /// Moves timers to where they belong now. After a long jump that may be the same slot: they
    /// then go in a new chunk at its head, as all older chunks are full.
    fn cascade(
        &mut self,
        slot: usize,
        most_chunks: usize,
        report: &mut impl FnMut(Handle, Change),
    ) {
        let mut index = self.heads[slot];
        for _ in 0..most_chunks {
            let Some(&chunk) = self.chunks.get(index as usize) else { return };
            (self.chunks[index as usize].live, self.len) = (0, self.len - usize::from(chunk.live));
            self.release(index);
            for timer in
                chunk.timers[..chunk.used.into()].iter().filter(|timer| timer.position != NONE)
            {
                let (task, deadline) = timer.parts();
                report(
                    task,
                    if timer.due <= self.now {
                        Change::Due(deadline)
                    } else {
                        Change::Moved(self.insert(task, deadline))
                    },
                );
            }
            index = chunk.next;
        }
    }
}
