//! A set of positions, with a second level that lets a scan skip what is empty.

use alloc::vec::Vec;

use super::reusing_clone;

#[derive(Default)]
pub(crate) struct Bits {
    words: Vec<u64>,
    /// One bit for each word that is not 0.
    summary: Vec<u64>,
}
reusing_clone!(Bits { words, summary });

/// The word that holds a position, and its bit in that.
#[inline(always)]
pub(crate) fn locate(position: u32) -> (usize, u64) {
    (position as usize / 64, 1 << (position % 64))
}

/// Takes the lowest bit out of `word`, which has one, and gives its offset.
#[inline(always)]
pub(crate) fn take_lowest(word: &mut u64) -> u32 {
    let offset = word.trailing_zeros();
    *word &= word.wrapping_sub(1);
    offset
}

/// Where a scan is. It borrows nothing, so the set can change behind it.
pub(crate) struct Scan {
    group: usize,
    /// The words of that group that are still to come.
    rest: u64,
}

/// The set as slices, which a loop can keep in registers.
pub(crate) struct Edit<'a> {
    words: &'a mut [u64],
    summary: &'a mut [u64],
}

impl Edit<'_> {
    #[inline(always)]
    pub fn insert(&mut self, (number, bits): (usize, u64)) {
        self.words[number] |= bits;
        self.summary[number / 64] |= 1 << (number % 64);
    }

    #[inline(always)]
    pub fn remove(&mut self, (number, bits): (usize, u64)) {
        let word = &mut self.words[number];
        *word &= !bits;
        self.summary[number / 64] &= !(u64::from(*word == 0) << (number % 64));
    }
}

impl Bits {
    /// Words that are cut off have to be 0.
    pub fn resize(&mut self, words: usize) {
        self.words.resize(words, 0);
        self.summary.resize(words.div_ceil(64), 0);
    }

    #[inline(always)]
    pub fn word(&self, number: usize) -> u64 {
        self.words[number]
    }

    #[inline(always)]
    pub fn edit(&mut self) -> Edit<'_> {
        Edit { words: &mut self.words, summary: &mut self.summary }
    }

    /// An insert that is faster if the word is seldom 0.
    #[inline(always)]
    pub fn add_in_order(&mut self, (number, bits): (usize, u64)) {
        let word = &mut self.words[number];
        if core::mem::replace(word, *word | bits) == 0 {
            self.edit().insert((number, bits));
        }
    }

    /// Begins a scan at word `number`.
    #[inline(always)]
    pub fn scan(&self, number: usize) -> Scan {
        let group = number / 64;
        Scan {
            group,
            rest: self.summary.get(group).map_or(0, |all| all & u64::MAX << (number % 64)),
        }
    }

    /// The next word of the scan that is not 0.
    #[inline(always)]
    pub fn next_word(&self, scan: &mut Scan) -> Option<usize> {
        while scan.rest == 0 {
            scan.group += 1;
            scan.rest = *self.summary.get(scan.group)?;
        }
        Some(scan.group * 64 + take_lowest(&mut scan.rest) as usize)
    }

    /// The first word that has members from `position` on, and those members.
    #[inline]
    pub fn first_from(&self, position: u32) -> Option<(usize, u64)> {
        let number = position as usize / 64;
        let rest = self.words.get(number)? & u64::MAX << (position % 64);
        if rest != 0 {
            return Some((number, rest));
        }
        self.next_word(&mut self.scan(number + 1)).map(|number| (number, self.words[number]))
    }
}
