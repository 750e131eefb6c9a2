//! The names and owners of tasks, and the tasks that have each.

use super::tasks::{Handle, Tasks};
use crate::collections::lists::Link;
use crate::collections::map::Map;
use crate::collections::multimap::MultiMap;
use crate::collections::names::{Name, Names};
use crate::collections::reuse::reusing_clone;
use crate::ids::{Owner, Tags};

/// A name, an owner or both.
type Label = (Option<Name>, Option<Owner>);

/// A label as one number, which is much quicker to hash and to compare.
#[inline]
fn key((name, owner): Label) -> u128 {
    let (name, owner) =
        (name.map_or(0, Name::number), owner.map_or(0, |owner| 1 << 64 | u128::from(owner.0)));
    u128::from(name) << 65 | owner
}

/// The keys of the labels that select a task which has `label`.
#[inline]
fn selectors((name, owner): Label) -> [Option<u128>; 3] {
    [
        name.map(|_| key((name, None))),
        owner.map(|_| key((None, owner))),
        name.and(owner).map(|_| key((name, owner))),
    ]
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct TagIndex {
        names: Names,
        /// By serial number: a task's label, and its entry under each of its selectors.
        labels: Map<u64, (Label, [Option<Link>; 3])>,
        tasks: MultiMap<u128, Handle>,
    }
}

impl TagIndex {
    pub fn insert(&mut self, serial: u64, task: Handle, Tags { name, owner }: Tags) {
        let label = (name.map(|name| self.names.acquire(name)), owner);
        let mut links = [None; 3];
        for (link, selector) in links.iter_mut().zip(&selectors(label)) {
            *link = selector.map(|selector| self.tasks.push(selector, task));
        }
        self.labels.insert(serial, (label, links));
    }

    pub fn remove(&mut self, serial: u64) {
        let Some((label, links)) = self.labels.swap_remove(&serial) else { return };
        for pair in selectors(label).iter().zip(&links) {
            if let (&Some(selector), &Some(link)) = pair {
                self.tasks.remove(selector, link);
            }
        }
        label.0.into_iter().for_each(|name| self.names.release(name));
    }

    pub fn get(&self, serial: u64) -> Tags<'_> {
        let (name, owner) = self.labels.get(&serial).map(|&(label, _)| label).unwrap_or_default();
        Tags { name: name.map(|name| self.names.text(name)), owner }
    }

    /// The tasks that have each of the tags that is set, in the order in which they got them.
    #[inline]
    pub fn select(&self, Tags { name, owner }: Tags) -> impl Iterator<Item = Handle> + use<'_> {
        // No task has the empty label.
        let name = name.map_or(Some(None), |name| self.names.find(name).map(Some));
        self.tasks.get(name.map_or(0, |name| key((name, owner))))
    }

    /// One for each task that has an owner, in no order.
    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.labels.values().filter_map(|&((_, owner), _)| owner)
    }

    /// Follows the tasks after a compaction.
    pub fn renew(&mut self, tasks: &Tasks) {
        for &link in self.labels.values().flat_map(|(_, links)| links.iter().flatten()) {
            self.tasks[link] = tasks.renewed(self.tasks[link]);
        }
    }
}
