//! Sets of small integers.

use alloc::vec::Vec;

use super::reuse::reusing_clone;

/// Clears the lowest bit of `mask`, which must not be zero, and gives its number.
#[inline(always)]
pub(crate) fn take_lowest(mask: &mut u64) -> u32 {
    let number = mask.trailing_zeros();
    *mask &= mask.wrapping_sub(1);
    number
}

/// The numbers of the bits that are set, from the lowest.
pub(crate) fn ones(mut mask: u64) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || (mask != 0).then(|| take_lowest(&mut mask)))
}

reusing_clone! {
    /// A bit set that finds its lowest member without looking at the empty words before it.
    #[derive(Default)]
    pub(crate) struct BitSet {
        words: Vec<u64>,
        /// A bit for each word that is not zero.
        summary: Vec<u64>,
    }
}

impl BitSet {
    /// Makes room for the numbers below `limit`.
    pub fn grow(&mut self, limit: usize) {
        if limit > self.words.len() * 64 {
            self.words.resize(limit.div_ceil(64), 0);
            self.summary.resize(self.words.len().div_ceil(64), 0);
        }
    }

    /// There has to be [room](Self::grow) for `number`.
    #[inline(always)]
    pub fn insert(&mut self, number: usize) {
        self.words[number / 64] |= 1 << (number % 64);
        self.summary[number / 4096] |= 1 << (number / 64 % 64);
    }

    #[inline(always)]
    pub fn remove(&mut self, number: usize) {
        self.remove_if(number, true);
    }

    /// With no branch, for a condition that the processor cannot predict.
    #[inline(always)]
    pub fn remove_if(&mut self, number: usize, condition: bool) {
        let word = &mut self.words[number / 64];
        *word &= !(u64::from(condition) << (number % 64));
        self.summary[number / 4096] &= !(u64::from(*word == 0) << (number / 64 % 64));
    }

    /// Removes the members below `limit`, for which there has to be room.
    #[inline]
    pub fn remove_below(&mut self, limit: usize) {
        let Some(first) = self.first().filter(|&first| first < limit) else { return };
        let (word, group) = (limit / 64, limit / 4096);
        self.words[first / 64..word].fill(0);
        self.summary[first / 4096..group].fill(0);
        self.words[word] &= u64::MAX << (limit % 64);
        self.summary[group] &= u64::MAX << (word % 64);
        self.remove_if(limit, false);
    }

    #[inline(always)]
    pub fn first(&self) -> Option<usize> {
        let mut group = 0;
        while *self.summary.get(group)? == 0 {
            group += 1;
        }
        let word = group * 64 + self.summary[group].trailing_zeros() as usize;
        Some(word * 64 + self.words[word].trailing_zeros() as usize)
    }

    #[inline(always)]
    pub fn pop_first(&mut self) -> Option<usize> {
        let first = self.first()?;
        self.remove(first);
        Some(first)
    }

    pub fn is_empty(&self) -> bool {
        self.first().is_none()
    }

    /// Shows `visit` the members, from the lowest, until it gives false.
    #[inline(always)]
    pub fn all(&self, mut visit: impl FnMut(usize) -> bool) {
        for (group, &(mut words)) in self.summary.iter().enumerate() {
            while words != 0 {
                let word = group * 64 + take_lowest(&mut words) as usize;
                let mut rest = self.words[word];
                while rest != 0 {
                    if !visit(word * 64 + take_lowest(&mut rest) as usize) {
                        return;
                    }
                }
            }
        }
    }

    /// Moves in all the members of `other`, which must have no more room than this.
    pub fn append(&mut self, other: &mut Self) {
        for (group, mask) in other.summary.iter_mut().enumerate() {
            self.summary[group] |= *mask;
            for word in ones(core::mem::take(mask)).map(|word| group * 64 + word as usize) {
                self.words[word] |= core::mem::take(&mut other.words[word]);
            }
        }
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
        self.summary.fill(0);
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_does_what_a_tree_set_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut set, mut other, mut model) =
            (BitSet::default(), BitSet::default(), BTreeSet::new());
        set.grow(10_000);
        other.grow(10_000);
        for _ in 0..5_000 {
            let number = rng.usize(..100) * 99;
            match rng.u8(..5) {
                4 => (set.remove_below(number / 4), model.retain(|&kept| kept >= number / 4)).0,
                0 => (set.insert(number), model.insert(number)).0,
                1 => (set.remove(number), model.remove(&number)).0,
                2 => assert_eq!(set.pop_first(), model.pop_first()),
                _ => {
                    other.insert(number);
                    model.insert(number);
                    set.append(&mut other);
                    assert!(other.is_empty());
                }
            }
            let mut expected = model.iter().copied();
            set.all(|member| (assert_eq!(Some(member), expected.next()), true).1);
            assert_eq!(expected.next(), None);
        }
    }
}
