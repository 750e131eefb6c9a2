//! A hierarchical timing wheel over integer time.
//!
//! It holds reminders, not timers: it keeps no deadlines and nothing can be removed. Each item is
//! handed back at or before the time that it was inserted for, and its owner then says whether it
//! is still wanted, and for when. So an item is small, and cancelling one costs nothing.
//!
//! Each level is a ring of slots that spans two slots of the level above. The next upper slot can
//! therefore be moved down a little at each advance, and a cascade never makes one advance long.

use alloc::vec::Vec;

const SLOTS: u64 = 2048;
const LEVEL_BITS: u32 = 10;
const CHUNK: usize = 15;
const CHUNKS_MOVED_EARLY: usize = 64;

/// The front of a slot: the number of its newest chunk, above how many items that has. Adding an
/// item so reads nothing from the chunk, which is seldom in the cache.
#[derive(Clone, Copy, PartialEq)]
struct Head(u32);

impl Head {
    /// It counts as a full chunk.
    const EMPTY: Self = Self(u32::MAX);

    #[inline(always)]
    fn chunk(self) -> usize {
        self.0 as usize >> 4
    }

    #[inline(always)]
    fn len(self) -> usize {
        self.0 as usize & 15
    }
}

#[derive(Clone, Copy)]
struct Chunk<T> {
    items: [T; CHUNK],
    /// The rest of its slot, or of the unused chunks.
    next: Head,
}

pub(crate) struct Wheel<T> {
    /// A slot of the lowest level spans `1 << shift` units of time.
    shift: u32,
    now: u64,
    heads: Vec<Head>,
    chunks: Vec<Chunk<T>>,
    unused: Head,
    len: usize,
    /// Empty, except during a review.
    again: Vec<(u64, T)>,
}

impl<T: Copy> Clone for Wheel<T> {
    fn clone(&self) -> Self {
        Self { heads: self.heads.clone(), chunks: self.chunks.clone(), again: Vec::new(), ..*self }
    }

    /// Also copies the room that has been made, so a copy that is kept up to date does not allocate.
    fn clone_from(&mut self, source: &Self) {
        (self.shift, self.now, self.unused, self.len) =
            (source.shift, source.now, source.unused, source.len);
        self.heads.clone_from(&source.heads);
        self.chunks.clear();
        self.chunks.reserve_exact(source.chunks.capacity());
        self.chunks.extend_from_slice(&source.chunks);
    }
}

impl<T: Copy> Wheel<T> {
    pub fn new(shift: u32, now: u64) -> Self {
        let (heads, chunks, again) = Default::default();
        Self { shift, now, heads, chunks, unused: Head::EMPTY, len: 0, again }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        if self.len > 0 {
            self.heads.fill(Head::EMPTY);
            self.chunks.clear();
            (self.unused, self.len) = (Head::EMPTY, 0);
        }
    }

    /// If `due` has passed, the item is handed back at the next advance.
    #[inline(always)]
    pub fn insert(&mut self, due: u64, item: T) {
        let (mut then, mut now, mut ring) =
            (due.max(self.now) >> self.shift, self.now >> self.shift, 0);
        while then - now >= SLOTS {
            (then, now, ring) = (then >> LEVEL_BITS, now >> LEVEL_BITS, ring + SLOTS);
        }
        let slot = (ring + then % SLOTS) as usize;
        self.len += 1;
        match self.heads.get_mut(slot) {
            Some(head) if head.len() < CHUNK => {
                self.chunks[head.chunk()].items[head.len()] = item;
                head.0 += 1;
            }
            _ => self.add_chunk(slot, item),
        }
    }

    fn add_chunk(&mut self, slot: usize, item: T) {
        if slot >= self.heads.len() {
            self.heads.resize((slot + 1).next_multiple_of(SLOTS as usize), Head::EMPTY);
        }
        let (next, mut number) = (self.heads[slot], self.unused.chunk());
        if let Some(chunk) = self.chunks.get_mut(number) {
            (self.unused, chunk.items[0], chunk.next) = (chunk.next, item, next);
        } else {
            number = self.chunks.len();
            self.make_room(number + 1);
            self.chunks.push(Chunk { items: [item; CHUNK], next });
        }
        self.heads[slot] = Head((number as u32) << 4 | 1);
    }

    /// Grows by less than a `Vec` would, as there may be millions of items.
    fn make_room(&mut self, chunks: usize) {
        if chunks > self.chunks.capacity() {
            self.chunks.reserve_exact(chunks + chunks / 8 - self.chunks.len());
        }
    }

    /// Sets the time, and shows `review` the items that may be due, a few at a time. It adds those
    /// that are to be inserted again to its list, each with its time.
    #[inline]
    pub fn advance(&mut self, now: u64, mut review: impl FnMut(&[T], &mut Vec<(u64, T)>)) {
        let before = core::mem::replace(&mut self.now, now);
        if self.len == 0 {
            return;
        }
        // There is then room for these items however they come to be spread over the slots.
        self.again.reserve(CHUNK);
        self.make_room(self.len.min(SLOTS as usize) + self.len / CHUNK + 1);
        for level in 0..(self.heads.len() as u64 / SLOTS) as u32 {
            let shift = self.shift + level * LEVEL_BITS;
            let slot = |number: u64| (u64::from(level) * SLOTS + number % SLOTS) as usize;
            let (first, last) = ((before >> shift) + u64::from(level > 0), now >> shift);
            for number in (first..=last).take(SLOTS as usize) {
                let mut rest = core::mem::replace(&mut self.heads[slot(number)], Head::EMPTY);
                while rest != Head::EMPTY {
                    rest = self.review_chunk(rest, &mut review);
                    self.insert_again();
                }
            }
            for _ in 0..if level > 0 { CHUNKS_MOVED_EARLY } else { 0 } {
                let head = self.heads[slot(last + 1)];
                if head == Head::EMPTY {
                    break;
                }
                self.heads[slot(last + 1)] = self.review_chunk(head, &mut review);
                self.insert_again();
            }
        }
    }

    /// Reviews and frees the first chunk of `head`, and gives the rest.
    #[inline(always)]
    fn review_chunk(
        &mut self,
        head: Head,
        review: &mut impl FnMut(&[T], &mut Vec<(u64, T)>),
    ) -> Head {
        let chunk = &mut self.chunks[head.chunk()];
        let rest = core::mem::replace(&mut chunk.next, self.unused);
        (self.unused, self.len) = (head, self.len - head.len());
        // The next chunk is loaded while this one is reviewed.
        core::hint::black_box(self.chunks.get(rest.chunk()).map(|next| (next.items[0], next.next)));
        review(&self.chunks[head.chunk()].items[..head.len()], &mut self.again);
        rest
    }

    #[inline(always)]
    fn insert_again(&mut self) {
        while let Some((due, item)) = self.again.pop() {
            self.insert(due, item);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Items are their own deadlines. Gives those that are due, sorted.
    fn expire(wheel: &mut Wheel<u64>, now: u64) -> Vec<u64> {
        let mut expired = Vec::new();
        wheel.advance(now, |items, again| {
            for &due in items {
                if due <= now { expired.push(due) } else { again.push((due, due)) }
            }
        });
        expired.sort_unstable();
        expired
    }

    #[test]
    fn each_item_comes_back_by_its_time_through_steps_and_jumps_of_any_size() {
        for seed in 0..40 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut now, scale) = (rng.u64(..1 << 40), rng.u32(4..50));
            let (mut wheel, mut model) = (Wheel::new([0, 23][seed as usize % 2], now), Vec::new());
            for _ in 0..300 {
                for _ in 0..rng.u8(..20) {
                    let due = now - 2 + (rng.u64(..1 << scale) >> rng.u32(..scale));
                    wheel.insert(due, due);
                    model.push(due);
                }
                now += rng.u64(..1 << scale) >> rng.u32(..=scale);
                model.sort_unstable();
                let due: Vec<_> = model.drain(..model.partition_point(|&due| due <= now)).collect();
                assert_eq!((expire(&mut wheel, now), wheel.len()), (due, model.len()), "{seed}");
            }
        }
    }

    #[test]
    fn the_end_of_time_can_be_waited_for() {
        let mut wheel = Wheel::new(0, 0);
        wheel.insert(u64::MAX - 1, u64::MAX - 1);
        assert!(expire(&mut wheel, u64::MAX - 2).is_empty());
        assert_eq!(expire(&mut wheel, u64::MAX - 1), [u64::MAX - 1]);
    }

    #[test]
    fn a_crowd_is_moved_down_a_little_at_a_time() {
        let (mut wheel, mut most) = (Wheel::new(0, 0), 0);
        (0..100_000).for_each(|_| wheel.insert(5_000, 5_000));
        for now in 1..5_000 {
            let mut reviewed = 0;
            wheel.advance(now, |items, again| {
                reviewed += items.len();
                again.extend(items.iter().map(|&due| (due, due)));
            });
            most = most.max(reviewed);
        }
        assert_eq!((most, wheel.len()), (CHUNKS_MOVED_EARLY * CHUNK, 100_000));
    }
}
