//! What has happened earlier in the same resume, and so matters to a wait that begins in it.
//!
//! A note is seen by the branch that made it, by the scopes around that, and by branches which
//! they begin afterwards. It is not seen by a branch that was running already: each branch counts
//! only the notes from a position on.

use alloc::vec::Vec;

use crate::collections::lists::List;
use crate::collections::map::Map;
use crate::fault::Ending;
use crate::state::mail::Mail;
use crate::state::payloads::Letter;
use crate::wait::Key;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Note {
    /// A wait on the key has ended. For a channel, the script has been waiting on it.
    Heard,
    /// The signal had fired for a branch that was stopped before it could go on.
    Missed,
    /// A coroutine that was waited for has ended in this way.
    Ended(Ending),
}

#[derive(Clone, Copy)]
struct Entry {
    note: Note,
    position: usize,
    /// The events that the script has sent on this channel since.
    echoes: List,
}

#[derive(Default)]
pub(super) struct Notes {
    entries: Map<Key, Entry>,
    keys: Vec<Key>,
}

impl Notes {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The position that the next note will have.
    #[inline(always)]
    pub fn next_position(&self) -> usize {
        self.keys.len() + 1
    }

    /// Adds a note on the wait that the resume began with, which comes before all others.
    pub fn add_first(&mut self, key: Key, note: Note) {
        self.entries.entry(key).or_insert(Entry { note, position: 0, echoes: List::EMPTY });
        self.keys.push(key);
    }

    pub fn add(&mut self, key: Key, note: Note) {
        let (position, echoes) = (self.next_position(), List::EMPTY);
        let entry = self.entries.entry(key).or_insert(Entry { note, position, echoes });
        (entry.note, entry.position) = (note, position);
        self.keys.push(key);
    }

    /// A signal has been fired again, so hearing it earlier in this resume no longer counts.
    #[inline]
    pub fn forget_hearing(&mut self, key: Key) {
        if self.get(key, 0) == Some(Note::Heard) {
            self.entries.swap_remove(&key);
        }
    }

    /// The latest note on `key`, if it is at position `from` or later.
    #[inline]
    pub fn get(&self, key: Key, from: usize) -> Option<Note> {
        if self.keys.len() < from.max(1) {
            return None;
        }
        self.entries.get(&key).filter(|entry| entry.position >= from).map(|entry| entry.note)
    }

    /// `key` has to have a note.
    pub fn add_echo(&mut self, mail: &mut Mail, key: Key, letter: Letter) {
        self.entries
            .get_mut(&key)
            .into_iter()
            .for_each(|entry| mail.push(&mut entry.echoes, letter));
    }

    #[inline]
    pub fn echoes(&self, key: Key, from: usize) -> List {
        self.get(key, from).map_or(List::EMPTY, |_| self.entries[&key].echoes)
    }

    /// Whether a wait on `key` by the task's own code would be over at once.
    #[inline]
    pub fn bears_on(&self, key: Key) -> bool {
        self.get(key, 0) == Some(Note::Missed) || !self.echoes(key, 0).is_empty()
    }

    /// Takes time in proportion to the notes, not to the room that there is for them.
    #[inline]
    pub fn clear(&mut self, mail: &mut Mail) {
        while let Some(key) = self.keys.pop() {
            self.entries.swap_remove(&key).into_iter().for_each(|entry| mail.clear(entry.echoes));
        }
    }
}
