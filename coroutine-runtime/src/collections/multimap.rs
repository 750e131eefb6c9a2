//! A map from a key to a list of values, any of which can be removed in constant time.

use core::hash::Hash;
use core::ops::{Index, IndexMut};

use indexmap::map::Entry;

use super::lists::{Link, List, Lists};
use super::map::Map;
use super::reuse::reusing_clone;

reusing_clone! {
    /// A key takes no room while it has no values. Values keep the order in which they came.
    pub(crate) struct MultiMap<K, V> {
        heads: Map<K, List>,
        lists: Lists<V>,
    }
}

impl<K, V> Default for MultiMap<K, V> {
    fn default() -> Self {
        Self { heads: Map::default(), lists: Lists::default() }
    }
}

impl<K: Copy + Hash + Eq, V: Copy> MultiMap<K, V> {
    #[inline]
    pub fn push(&mut self, key: K, value: V) -> Link {
        self.lists.push(self.heads.entry(key).or_default(), value)
    }

    /// `link` has to be under `key`.
    #[inline]
    pub fn remove(&mut self, key: K, link: Link) -> V {
        let Entry::Occupied(mut head) = self.heads.entry(key) else {
            unreachable!("a link is removed under the key that it was pushed with")
        };
        let value = self.lists.remove(head.get_mut(), link);
        if head.get().is_empty() {
            head.swap_remove();
        }
        value
    }

    /// The list of `key` as it is now, for a walk with [`after`](Self::after).
    #[inline(always)]
    pub fn list(&self, key: K) -> List {
        self.heads.get(&key).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn after(&self, list: List, link: Link) -> Option<Link> {
        self.lists.after(list, link)
    }

    #[inline]
    pub fn get(&self, key: K) -> impl Iterator<Item = V> {
        self.lists.iter(self.list(key))
    }

    /// The links of all values, in no particular order.
    pub fn links(&self) -> impl Iterator<Item = Link> {
        self.heads.values().flat_map(|&list| self.lists.links(list))
    }
}

impl<K, V> Index<Link> for MultiMap<K, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, link: Link) -> &V {
        &self.lists[link]
    }
}

impl<K, V> IndexMut<Link> for MultiMap<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, link: Link) -> &mut V {
        &mut self.lists[link]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_order_and_an_emptied_key_is_gone() {
        let mut map = MultiMap::default();
        let links = [('a', 1), ('b', 2), ('a', 3), ('a', 4)].map(|(k, value)| map.push(k, value));
        assert_eq!((map.remove('a', links[2]), map.remove('b', links[1])), (3, 2));
        assert!(map.get('a').eq([1, 4]) && map.links().eq([links[0], links[3]]));
        assert_eq!((map.get('b').count(), map.heads.len()), (0, 1));
    }
}
