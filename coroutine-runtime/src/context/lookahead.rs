//! The next few tasks that are due, when they lie far apart.

use crate::state::tasks::Handle;
use crate::wait::Until;

const CAPACITY: usize = 64;

#[derive(Clone, Copy, Default)]
pub(crate) struct Upcoming {
    pub position: u32,
    /// The place of its machine.
    pub index: u32,
    pub pool: u16,
}

pub(super) struct Lookahead {
    lane: u16,
    tasks: [Upcoming; CAPACITY],
    /// What each has yielded, from `settled` to `stepped`.
    waits: [Until; CAPACITY],
    settled: usize,
    stepped: usize,
    len: usize,
}

impl Default for Lookahead {
    fn default() -> Self {
        let (tasks, waits) = ([Upcoming::default(); CAPACITY], [Until::Over; CAPACITY]);
        Self { lane: 0, tasks, waits, settled: 0, stepped: 0, len: 0 }
    }
}

impl Lookahead {
    pub fn clear(&mut self) {
        (self.settled, self.stepped, self.len) = (0, 0, 0);
    }

    /// Whether `task` comes after all that it has.
    #[inline(always)]
    pub fn is_behind(&self, task: Handle) -> bool {
        self.len == 0 || task > self.handle(self.len - 1)
    }

    #[inline(always)]
    fn handle(&self, number: usize) -> Handle {
        Handle { lane: self.lane, position: self.tasks[number % CAPACITY].position }
    }

    /// Starts afresh with tasks of one lane. `fill` writes them, and gives how many there are.
    #[inline(always)]
    pub fn fill(&mut self, lane: u16, fill: impl FnOnce(&mut [Upcoming; CAPACITY]) -> usize) {
        (self.lane, self.settled, self.stepped, self.len) = (lane, 0, 0, fill(&mut self.tasks));
    }

    /// Those that have not been stepped.
    #[inline(always)]
    pub fn rest(&self) -> &[Upcoming] {
        &self.tasks[self.stepped..self.len]
    }

    /// The first of those.
    #[inline(always)]
    pub fn next(&self) -> Option<Upcoming> {
        (self.stepped < self.len).then(|| self.tasks[self.stepped % CAPACITY])
    }

    /// Notes what that one has yielded.
    #[inline(always)]
    pub fn postpone(&mut self, until: Until) {
        self.waits[self.stepped % CAPACITY] = until;
        self.stepped += 1;
    }

    /// Takes that one, whose books the caller keeps. Nothing may be postponed.
    pub fn take_next(&mut self) -> Handle {
        debug_assert!(self.settled == self.stepped);
        (self.settled, self.stepped) = (self.stepped + 1, self.stepped + 1);
        self.handle(self.stepped - 1)
    }

    /// Takes those whose waits have been put off: their lane, and each with its wait.
    #[inline(always)]
    pub fn take_postponed(&mut self) -> (u16, &[Upcoming], &[Until]) {
        let range = core::mem::replace(&mut self.settled, self.stepped)..self.stepped;
        (self.lane, &self.tasks[range.clone()], &self.waits[range])
    }

    #[inline]
    pub fn get(&self, number: usize) -> (Handle, Until) {
        (self.handle(number), self.waits[number % CAPACITY])
    }

    /// The number of the first whose wait has been put off.
    #[inline(always)]
    pub fn first_postponed(&self) -> usize {
        self.settled
    }
}
