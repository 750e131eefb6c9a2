//! For each key, the coroutines that wait on it or carry it, in the order in which they came.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use super::clock::Clock;
use super::lane::Handle;
use super::map::{Key, Map};
use super::{NONE, reusing_clone};
use crate::Ending;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It is in its key's list.
    Listed,
    /// Its key has fired. For any key but a coroutine's end, as `Completed`.
    Fired(Ending),
    /// It is one of several waits, and `previous` refers to a timer. `NONE` once that is due.
    Timer(Clock),
    /// An event that was sent to its key: `previous` is the mailbag and `next` the place in it.
    Letter,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub key: Key,
    pub role: Role,
    pub task: Handle,
    /// Lists are rings.
    pub previous: u32,
    pub next: u32,
    /// The next node of the same coroutine.
    pub sibling: u32,
    /// The pass in which the coroutine last ran.
    pub pass: u32,
}

pub(crate) struct Lists {
    pub heads: Map,
    nodes: Vec<Node>,
    /// Chained through `sibling`.
    free: u32,
}
reusing_clone!(Lists { heads, nodes, free });

impl Default for Lists {
    fn default() -> Self {
        Self { heads: Map::default(), nodes: Vec::new(), free: NONE }
    }
}

impl Lists {
    #[inline]
    pub fn add(&mut self, node: Node) -> u32 {
        let index = if self.free == NONE {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        } else {
            let index = self.free;
            self.free = core::mem::replace(&mut self[index], node).sibling;
            index
        };
        if node.role == Role::Listed {
            let (previous, next) = self
                .heads
                .get_or_insert(node.key, index)
                .map_or((index, index), |head| (self[head].previous, head));
            (self[index].previous, self[index].next) = (previous, next);
            (self[previous].next, self[next].previous) = (index, index);
        }
        index
    }

    /// Takes a node out of its list, but keeps it.
    pub fn unlist(&mut self, index: u32, ending: Ending) {
        let Node { key, previous, next, .. } = self[index];
        self[index].role = Role::Fired(ending);
        if next == index {
            self.heads.remove(key);
            return;
        }
        (self[previous].next, self[next].previous) = (next, previous);
        if self.heads.get(key) == Some(index) {
            self.heads.replace(key, next);
        }
    }

    #[inline]
    pub fn remove(&mut self, index: u32) {
        if self[index].role == Role::Listed {
            self.unlist(index, Ending::Completed);
        }
        self[index].sibling = core::mem::replace(&mut self.free, index);
    }

    pub fn members(&self, key: Key) -> impl Iterator<Item = u32> {
        let head = self.heads.get(key);
        core::iter::successors(head, move |&index| {
            Some(self[index].next).filter(|&next| Some(next) != head)
        })
    }

    /// The nodes of one coroutine, from its first.
    pub fn siblings(&self, first: u32) -> impl Iterator<Item = u32> {
        let present = |index: u32| Some(index).filter(|&index| index != NONE);
        core::iter::successors(present(first), move |&index| present(self[index].sibling))
    }
}

impl Index<u32> for Lists {
    type Output = Node;

    #[inline]
    fn index(&self, index: u32) -> &Node {
        &self.nodes[index as usize]
    }
}

impl IndexMut<u32> for Lists {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut Node {
        &mut self.nodes[index as usize]
    }
}
