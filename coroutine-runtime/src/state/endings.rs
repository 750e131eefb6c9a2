//! How the coroutines that are no longer running have ended.
//!
//! Most complete, so only the others are written down, in two generations. When the newer has
//! enough of those, the older is forgotten. A coroutine that is older than a generation and
//! completes in it is written down too, so that it is not taken for a forgotten one.

use crate::collections::map::Map;
use crate::collections::reuse::reusing_clone;
use crate::fault::Ending;
use crate::ids::CoroutineId;

/// An ending is known until at least this many others have ended badly.
const BAD_ENDINGS: usize = 256;

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Generation {
        /// The serial number of the first coroutine that was spawned in it.
        first_serial: u64,
        endings: Map<CoroutineId, Ending>,
        bad: usize,
    }
}

impl Generation {
    fn insert(&mut self, id: CoroutineId, ending: Ending) {
        self.endings.insert(id, ending);
        self.bad += usize::from(ending != Ending::Completed);
    }

    #[cfg(feature = "serde")]
    pub fn new(first_serial: u64, endings: &[(CoroutineId, Ending)]) -> Self {
        let mut generation = Self { first_serial, ..Self::default() };
        endings.iter().for_each(|&(id, ending)| generation.insert(id, ending));
        generation
    }

    /// What [`new`](Self::new) takes, in the order of the ids.
    #[cfg(feature = "serde")]
    pub fn to_parts(&self) -> (u64, alloc::vec::Vec<(CoroutineId, Ending)>) {
        let mut endings: alloc::vec::Vec<_> =
            self.endings.iter().map(|(&id, &e)| (id, e)).collect();
        endings.sort_unstable_by_key(|&(id, _)| id);
        (self.first_serial, endings)
    }
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Endings {
        older: Generation,
        newer: Generation,
    }
}

impl Endings {
    #[cfg(feature = "serde")]
    pub fn new([older, newer]: [Generation; 2]) -> Self {
        Self { older, newer }
    }

    #[cfg(feature = "serde")]
    pub fn generations(&self) -> [&Generation; 2] {
        [&self.older, &self.newer]
    }

    /// Whether [`insert`](Self::insert) would write this ending down.
    #[inline(always)]
    pub fn is_notable(&self, serial: u64, ending: Ending) -> bool {
        ending != Ending::Completed || serial < self.newer.first_serial
    }

    /// `next_serial` is the number that the next coroutine to be spawned will get.
    pub fn insert(&mut self, id: CoroutineId, ending: Ending, next_serial: u64) {
        if !self.is_notable(id.serial(), ending) {
            return;
        }
        self.newer.insert(id, ending);
        if self.newer.bad >= BAD_ENDINGS {
            core::mem::swap(&mut self.older, &mut self.newer);
            (self.newer.first_serial, self.newer.bad) = (next_serial, 0);
            self.newer.endings.clear();
        }
    }

    pub fn get(&self, id: CoroutineId) -> Ending {
        let known = self.newer.endings.get(&id).or_else(|| self.older.endings.get(&id));
        let is_recent = id.serial() >= self.older.first_serial;
        known.copied().unwrap_or(if is_recent { Ending::Completed } else { Ending::Forgotten })
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn an_ending_is_right_or_forgotten_and_only_forgotten_after_256_bad_ones() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut endings, mut running, mut ended, mut bad) =
            (Endings::default(), Vec::new(), Vec::new(), 0);
        for serial in 0..4_000 {
            running.push(CoroutineId::new(serial, 0));
            if serial > 200 {
                let id = running.swap_remove(rng.usize(..running.len()));
                let ending = if rng.bool() { Ending::Stopped } else { Ending::Completed };
                endings.insert(id, ending, serial + 1);
                bad += usize::from(ending == Ending::Stopped);
                ended.push((id, ending, bad));
            }
            for &(id, ending, then) in ended.iter().rev().take(2_000).step_by(17) {
                let told = endings.get(id);
                assert!(told == ending || told == Ending::Forgotten && bad - then >= BAD_ENDINGS);
            }
        }
        assert_eq!(endings.get(ended[0].0), Ending::Forgotten);
    }
}
