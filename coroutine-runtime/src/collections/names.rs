//! Gives each distinct text a number, for as long as it is in use.

use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::vec::Vec;
use core::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::lists::Link;
use super::multimap::MultiMap;
use super::reuse::reusing_clone;

/// Room for any usual name, so that the next text in an entry does not allocate.
const USUAL_LENGTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name(u32);

impl Name {
    /// It is never 0.
    #[inline]
    pub fn number(self) -> u64 {
        u64::from(self.0) + 1
    }
}

struct Entry {
    text: String,
    uses: u32,
}

impl Clone for Entry {
    fn clone(&self) -> Self {
        let mut copy = Self { text: String::with_capacity(USUAL_LENGTH), uses: 0 };
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.text.clone_from(&source.text);
        self.uses = source.uses;
    }
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Names {
        /// The link of a name in here is its number, and its index in `entries`.
        by_hash: MultiMap<u64, ()>,
        entries: Vec<Entry>,
    }
}

fn hash(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}

impl Names {
    pub fn find(&self, text: &str) -> Option<Name> {
        let list = self.by_hash.list(hash(text));
        core::iter::successors(list.first(), |&link| self.by_hash.after(list, link))
            .map(|link| Name(link.to_bits()))
            .find(|&name| self.text(name) == text)
    }

    /// Begins one use of `text`.
    pub fn acquire(&mut self, text: &str) -> Name {
        let name = self.find(text).unwrap_or_else(|| {
            let number = self.by_hash.push(hash(text), ()).to_bits();
            if number as usize == self.entries.len() {
                self.entries.push(Entry { text: String::with_capacity(USUAL_LENGTH), uses: 0 });
            }
            text.clone_into(&mut self.entries[number as usize].text);
            Name(number)
        });
        self.entries[name.0 as usize].uses += 1;
        name
    }

    /// Ends one use.
    pub fn release(&mut self, name: Name) {
        let entry = &mut self.entries[name.0 as usize];
        entry.uses -= 1;
        if entry.uses == 0 {
            self.by_hash.remove(hash(&entry.text), Link::from_bits(name.0));
        }
    }

    pub fn text(&self, name: Name) -> &str {
        &self.entries[name.0 as usize].text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_lasts_until_its_last_use_ends() {
        let mut names = Names::default();
        let (door, empty) = (names.acquire("door"), names.acquire(""));
        assert_eq!((names.acquire("door"), names.text(empty)), (door, ""));
        names.release(door);
        assert_eq!(names.find("door"), Some(door));
        names.release(door);
        assert_eq!(names.find("door"), None);
        let lift = names.acquire("lift");
        assert_eq!((names.text(lift), names.entries.len()), ("lift", 2));
    }
}
