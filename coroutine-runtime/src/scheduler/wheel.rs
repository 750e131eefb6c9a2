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
/// Due timers are reported about this many at a time.
const REPORT: usize = 96;
const CHUNKS_MOVED_EARLY: usize = 256;

const NO_CHUNK: u32 = NONE >> 4;

/// A reference is a chunk above a place in it. As a head, `NONE` counts as a full chunk.
#[inline(always)]
fn used(head: u32) -> usize {
    head as usize & 15
}

/// Sixteen bytes.
#[derive(Clone, Copy)]
pub(crate) struct Timer {
    due: u64,
    /// `NONE` once it is removed.
    position: u32,
    lane: u16,
    slack: u16,
}

impl Timer {
    const REMOVED: Self = Self { due: 0, position: NONE, lane: 0, slack: 0 };

    #[inline]
    pub fn parts(self) -> (Handle, Deadline) {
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
    /// How many of its timers have been removed.
    removed: u32,
}

#[derive(Default)]
pub(crate) struct Wheel {
    /// A slot of the lowest level spans `1 << shift` units.
    shift: u32,
    now: u64,
    /// For each slot, the reference that its next timer gets. So adding one reads nothing from the
    /// chunk, which is seldom in the cache. All chunks but the first are full.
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
        self.set_capacity(source.chunks.capacity());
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
        let (mut then, mut now) =
            (self.slot_number(due.max(self.now), 0), self.slot_number(self.now, 0));
        let mut ring = 0;
        while then - now >= SLOTS {
            (then, now, ring) = (then >> LEVEL_BITS, now >> LEVEL_BITS, ring + SLOTS);
        }
        let slot = (ring + then % SLOTS) as usize;
        let reference = match self.heads.get_mut(slot) {
            Some(head) if used(*head) < CHUNK => core::mem::replace(head, *head + 1),
            _ => self.add_chunk(slot),
        };
        *self.timer(reference) = Timer { due, position: task.position, lane: task.lane, slack };
        self.len += 1;
        reference
    }

    /// Gives the reference to its first timer.
    fn add_chunk(&mut self, slot: usize) -> u32 {
        if slot >= self.heads.len() {
            self.heads.resize((slot + 1).next_multiple_of(SLOTS as usize), NONE);
        }
        let next = self.heads[slot] >> 4;
        let index = self.free.pop().unwrap_or_else(|| {
            self.grow(self.chunks.len() + 1);
            self.chunks.push(Chunk {
                timers: [Timer::REMOVED; CHUNK],
                previous: 0,
                next,
                slot: 0,
                removed: 0,
            });
            self.chunks.len() as u32 - 1
        });
        let chunk = &mut self.chunks[index as usize];
        (chunk.previous, chunk.next, chunk.slot, chunk.removed) = (NO_CHUNK, next, slot as u32, 0);
        if let Some(older) = self.chunks.get_mut(next as usize) {
            older.previous = index;
        }
        self.heads[slot] = index << 4 | 1;
        index << 4
    }

    /// Makes room for the timers there are, however they come to be spread over the slots.
    #[cold]
    fn prepare_for_spread(&mut self) {
        self.most = self.len;
        self.grow(self.len.min(SLOTS as usize) + self.len / CHUNK + 1);
    }

    /// By less than a `Vec` would, as chunks are a third of a sleeper's memory.
    fn grow(&mut self, chunks: usize) {
        if chunks > self.chunks.capacity() {
            self.set_capacity(chunks + chunks / 16);
        }
    }

    fn set_capacity(&mut self, chunks: usize) {
        self.chunks.reserve_exact(chunks.saturating_sub(self.chunks.len()));
        self.free.reserve_exact(chunks.saturating_sub(self.free.len()));
    }

    #[inline]
    fn release(&mut self, index: u32) {
        let Chunk { previous, next, slot, .. } = self.chunks[index as usize];
        match self.chunks.get_mut(previous as usize) {
            Some(newer) => newer.next = next,
            None => self.heads[slot as usize] = next << 4 | CHUNK as u32,
        }
        if let Some(older) = self.chunks.get_mut(next as usize) {
            older.previous = previous;
        }
        self.free.push(index);
    }

    #[inline(always)]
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
        (chunk.removed, self.len) = (chunk.removed + 1, self.len - 1);
        let is_first = chunk.previous == NO_CHUNK;
        let len = if is_first { used(self.heads[chunk.slot as usize]) } else { CHUNK };
        if chunk.removed as usize == len {
            self.release(reference >> 4);
        }
    }

    /// Sets the time and moves timers down. `moved` is told the new reference to each.
    #[inline]
    pub fn advance(&mut self, now: u64, mut moved: impl FnMut(Handle, u32)) {
        let before = core::mem::replace(&mut self.now, now);
        if self.len > self.most {
            self.prepare_for_spread();
        }
        for level in 1..(self.heads.len() as u64 / SLOTS) as u32 {
            let (first, last) = (self.slot_number(before, level) + 1, self.slot_number(now, level));
            let slot = |number: u64| (u64::from(level) * SLOTS + number % SLOTS) as usize;
            for number in (first..=last).take(SLOTS as usize) {
                self.cascade(slot(number), usize::MAX, &mut moved);
            }
            self.cascade(slot(last + 1), CHUNKS_MOVED_EARLY, &mut moved);
        }
    }

    /// Moves timers to where they belong now. After a long jump that may be the same slot: they
    /// then go in a new chunk at its head, as all older chunks are full.
    fn cascade(&mut self, slot: usize, most_chunks: usize, moved: &mut impl FnMut(Handle, u32)) {
        let (mut index, mut len) = (self.heads[slot] >> 4, used(self.heads[slot]));
        for _ in 0..most_chunks {
            let Some(&chunk) = self.chunks.get(index as usize) else { return };
            self.len -= len - chunk.removed as usize;
            self.release(index);
            for timer in chunk.timers[..len].iter().filter(|timer| timer.position != NONE) {
                let (task, deadline) = timer.parts();
                moved(task, self.insert(task, deadline));
            }
            (index, len) = (chunk.next, CHUNK);
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Takes out the timers that have come due since the time was `before`.
    #[inline(never)]
    pub fn expire(&mut self, before: u64, mut report: impl FnMut(&[Timer])) {
        let (mut due, mut count, now) = ([Timer::REMOVED; REPORT + CHUNK], 0, self.now);
        for number in (self.slot_number(before, 0)..=self.slot_number(now, 0)).take(SLOTS as usize)
        {
            let head = self.heads[(number % SLOTS) as usize];
            let (mut index, mut len) = (head >> 4, used(head));
            while let Some(chunk) = self.chunks.get_mut(index as usize) {
                let (earlier, next) = (count, chunk.next);
                for timer in &mut chunk.timers[..len] {
                    // A tick ends inside a slot, so this is unpredictable and is not a branch.
                    let is_due = (timer.position != NONE) & (timer.due <= now);
                    due[count] = *timer;
                    count += usize::from(is_due);
                    timer.position |= u32::from(is_due).wrapping_neg();
                }
                chunk.removed += (count - earlier) as u32;
                self.len -= count - earlier;
                if chunk.removed as usize == len {
                    self.release(index);
                }
                if count >= REPORT {
                    report(&due[..core::mem::take(&mut count)]);
                }
                (index, len) = (next, CHUNK);
            }
        }
        report(&due[..count]);
    }
}
