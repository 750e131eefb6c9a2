//! Events with a payload. Each waiter gets a copy, which is kept until its next resume ends.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;

use super::lane::Handle;
use super::ledger::{Books, Ledger};
use super::lists::Role;
use super::map::{Key, Topic};

#[derive(Clone, Copy)]
pub(crate) struct Letter {
    pub channel: u64,
    pub bag: u32,
    pub place: u32,
    /// The number of strands when it was last taken. It is new to any branch entered since.
    pub taken_by: u32,
    /// The one branch that it is for, if it was held back for that.
    pub only_for: Option<u32>,
}

/// The payloads of one type.
struct Bag<T> {
    payloads: Vec<Option<T>>,
    free: Vec<u32>,
}

pub(crate) trait AnyBag: Any {
    fn discard(&mut self, place: u32);
    #[cfg(feature = "serde")]
    fn payload(&self, place: u32) -> (&dyn Any, &'static str);
    fn copy_into(&self, other: &mut Option<Box<dyn AnyBag>>);
}

impl<T: Clone + 'static> AnyBag for Bag<T> {
    fn discard(&mut self, place: u32) {
        self.free.push(place);
        self.payloads[place as usize] = None;
    }

    #[cfg(feature = "serde")]
    fn payload(&self, place: u32) -> (&dyn Any, &'static str) {
        (
            self.payloads[place as usize].as_ref().expect("a letter has a payload"),
            core::any::type_name::<T>(),
        )
    }

    fn copy_into(&self, other: &mut Option<Box<dyn AnyBag>>) {
        match other.as_deref_mut().and_then(|other| (other as &mut dyn Any).downcast_mut::<Self>())
        {
            Some(other) => {
                other.payloads.clone_from(&self.payloads);
                other.free.clone_from(&self.free);
            }
            None => {
                *other = Some(Box::new(Self {
                    payloads: self.payloads.clone(),
                    free: self.free.clone(),
                }))
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Post {
    bags: Vec<Option<Box<dyn AnyBag>>>,
}

impl Clone for Post {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.bags.resize_with(source.bags.len(), || None);
        source
            .bags
            .iter()
            .flatten()
            .zip(&mut self.bags)
            .for_each(|(bag, copy)| bag.copy_into(copy));
    }
}

impl Post {
    fn bag<T: 'static>(&mut self, bag: usize) -> Option<&mut Bag<T>> {
        (self.bags[bag].as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    pub fn store<T: Clone + 'static>(&mut self, channel: u64, payload: T) -> Letter {
        let index =
            (0..self.bags.len()).find(|&bag| self.bag::<T>(bag).is_some()).unwrap_or_else(|| {
                self.bags.push(Some(Box::new(Bag::<T> { payloads: Vec::new(), free: Vec::new() })));
                self.bags.len() - 1
            });
        let bag = self.bag(index).expect("it was found by its type");
        let place = bag.free.pop().unwrap_or_else(|| {
            bag.payloads.push(None);
            bag.free.reserve(bag.payloads.len());
            bag.payloads.len() as u32 - 1
        });
        bag.payloads[place as usize] = Some(payload);
        Letter { channel, bag: index as u32, place, taken_by: 0, only_for: None }
    }

    pub fn discard(&mut self, bag: u32, place: u32) {
        self.bags[bag as usize].iter_mut().for_each(|bag| bag.discard(place));
    }

    #[cfg(feature = "serde")]
    pub fn payload(&self, bag: u32, place: u32) -> (&dyn Any, &'static str) {
        self.bags[bag as usize].as_ref().expect("a letter has a bag").payload(place)
    }
}

impl Books {
    pub fn deliver(&mut self, task: Handle, letter: Letter) {
        let node = self.add_wait(task, Key(Topic::Channel, letter.channel), Role::Letter);
        (self.lists[node].previous, self.lists[node].next) = (letter.bag, letter.place);
    }
}

impl Ledger {
    pub fn send<T: Clone + 'static>(&mut self, channel: u64, payload: &T) {
        let key = Key(Topic::Channel, channel);
        if self.stepping && (self.turn.find(key).is_some() || self.turn.is_registered(key)) {
            self.turn.outbox.push(self.books.post.store(channel, payload.clone()));
        }
        let mut waiters = core::mem::take(&mut self.handles);
        waiters.extend(self.books.lists.members(key).map(|node| self.books.lists[node].task));
        // Branches of one coroutine register together, and share a copy.
        waiters.dedup();
        for task in waiters.drain(..) {
            let letter = self.books.post.store(channel, payload.clone());
            self.books.deliver(task, letter);
            self.wake(task);
        }
        self.handles = waiters;
    }

    /// Gives the running branch events that are older than its others.
    pub fn put_back<T: Clone + 'static>(&mut self, channel: u64, events: impl Iterator<Item = T>) {
        self.use_turn();
        let only_for = Some(self.turn.strand);
        let letters =
            events.map(|event| Letter { only_for, ..self.books.post.store(channel, event) });
        self.turn.letters.splice(..0, letters);
        self.turn.last_taken = (0, 0, 0);
    }

    /// The oldest event on `channel` that the running branch has not had.
    pub fn receive<T: Clone + 'static>(&mut self, channel: u64) -> Option<T> {
        let turn = &mut self.turn;
        let (strand, last_channel, last) = turn.last_taken;
        let first = if (strand, last_channel) == (turn.strand, channel) { last } else { 0 };
        let is_new = |letter: &Letter| {
            letter.channel == channel
                && letter.taken_by < turn.strand
                && letter.only_for.is_none_or(|only| only == turn.strand)
        };
        let index = first + turn.letters[first..].iter().position(is_new)?;
        turn.last_taken = (turn.strand, channel, index);
        let letter = &mut turn.letters[index];
        letter.taken_by = turn.strands;
        self.books.post.bag::<T>(letter.bag as usize)?.payloads[letter.place as usize].clone()
    }
}
