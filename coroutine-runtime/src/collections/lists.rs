//! Doubly linked lists that share one arena.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use super::reuse::reusing_clone;

const NONE: u32 = u32::MAX;

/// One value in a list. It stays valid until that value is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link(u32);

impl Link {
    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

/// One list, which its owner keeps and passes to the arena with each call.
#[derive(Clone, Copy)]
pub(crate) struct List {
    first: u32,
}

impl Default for List {
    #[inline(always)]
    fn default() -> Self {
        Self::EMPTY
    }
}

impl List {
    pub const EMPTY: Self = Self { first: NONE };

    #[inline(always)]
    pub fn first(self) -> Option<Link> {
        (self.first != NONE).then_some(Link(self.first))
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.first == NONE
    }
}

/// A list is a ring, so the first node's `previous` is the last.
#[derive(Clone, Copy)]
struct Node<T> {
    value: T,
    previous: u32,
    next: u32,
}

reusing_clone! {
    pub(crate) struct Lists<T> {
        nodes: Vec<Node<T>>,
        /// Unused nodes, chained by `next`.
        free: u32,
    }
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), free: NONE }
    }
}

impl<T: Copy> Lists<T> {
    #[inline]
    pub fn push(&mut self, list: &mut List, value: T) -> Link {
        let index = if self.free == NONE { self.nodes.len() as u32 } else { self.free };
        let mut node = Node { value, previous: index, next: index };
        if list.is_empty() {
            list.first = index;
        } else {
            node.next = list.first;
            node.previous = core::mem::replace(&mut self.nodes[node.next as usize].previous, index);
            self.nodes[node.previous as usize].next = index;
        }
        match self.nodes.get_mut(index as usize) {
            Some(unused) => self.free = core::mem::replace(unused, node).next,
            None => self.nodes.push(node),
        }
        Link(index)
    }

    /// `link` has to be in `list`.
    #[inline]
    pub fn remove(&mut self, list: &mut List, Link(index): Link) -> T {
        let Node { value, previous, next } = self.nodes[index as usize];
        debug_assert!(!list.is_empty() && self.nodes[previous as usize].next == index);
        self.nodes[previous as usize].next = next;
        self.nodes[next as usize].previous = previous;
        if list.first == index {
            list.first = if next == index { NONE } else { next };
        }
        self.nodes[index as usize].next = core::mem::replace(&mut self.free, index);
        value
    }

    #[inline]
    pub fn pop_first(&mut self, list: &mut List) -> Option<T> {
        Some(self.remove(list, list.first()?))
    }

    #[inline]
    pub fn last(&self, list: List) -> Option<Link> {
        Some(Link(self.nodes[list.first()?.0 as usize].previous))
    }

    #[inline(always)]
    pub fn after(&self, list: List, link: Link) -> Option<Link> {
        let next = self.nodes[link.0 as usize].next;
        (next != list.first).then_some(Link(next))
    }

    #[inline]
    pub fn links(&self, list: List) -> impl Iterator<Item = Link> {
        core::iter::successors(list.first(), move |&link| self.after(list, link))
    }

    #[inline]
    pub fn iter(&self, list: List) -> impl Iterator<Item = T> {
        self.links(list).map(|link| self[link])
    }
}

impl<T> Index<Link> for Lists<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, link: Link) -> &T {
        &self.nodes[link.0 as usize].value
    }
}

impl<T> IndexMut<Link> for Lists<T> {
    #[inline(always)]
    fn index_mut(&mut self, link: Link) -> &mut T {
        &mut self.nodes[link.0 as usize].value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_do_what_vectors_do_and_reuse_their_nodes() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut arena, mut most) = (Lists::default(), 0);
        let mut lists: [(List, Vec<(Link, u32)>); 3] = Default::default();
        for value in 0..5_000 {
            let (list, model) = &mut lists[rng.usize(..3)];
            if model.is_empty() || rng.bool() {
                model.push((arena.push(list, value), value));
            } else {
                let (link, value) = model.remove(rng.usize(..model.len()));
                assert_eq!(arena.remove(list, link), value);
            }
            assert!(arena.iter(*list).eq(model.iter().map(|&(_, value)| value)));
            assert_eq!(arena.last(*list), model.last().map(|&(link, _)| link));
            most = most.max(lists.iter().map(|(_, model)| model.len()).sum());
        }
        assert_eq!(arena.nodes.len(), most);
    }
}
