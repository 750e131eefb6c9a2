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

/// The labels that select a task which has `label`.
fn selectors((name, owner): Label) -> [Option<Label>; 3] {
    [
        name.map(|_| (name, None)),
        owner.map(|_| (None, owner)),
        name.and(owner).map(|_| (name, owner)),
    ]
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct TagIndex {
        names: Names,
        /// By serial number: a task's label, and its entry under each of its selectors.
        labels: Map<u64, (Label, [Option<Link>; 3])>,
        tasks: MultiMap<Label, Handle>,
    }
}

impl TagIndex {
    pub fn insert(&mut self, serial: u64, task: Handle, Tags { name, owner }: Tags) {
        let label = (name.map(|name| self.names.acquire(name)), owner);
        let links = selectors(label).map(|selector| Some(self.tasks.push(selector?, task)));
        self.labels.insert(serial, (label, links));
    }

    pub fn remove(&mut self, serial: u64) {
        let Some((label, links)) = self.labels.remove(&serial) else { return };
        for (selector, link) in selectors(label).into_iter().zip(links) {
            selector.zip(link).map(|(selector, link)| self.tasks.remove(selector, link));
        }
        label.0.into_iter().for_each(|name| self.names.release(name));
    }

    pub fn get(&self, serial: u64) -> Tags<'_> {
        let (name, owner) = self.labels.get(&serial).map(|&(label, _)| label).unwrap_or_default();
        Tags { name: name.map(|name| self.names.text(name)), owner }
    }

    /// The tasks that have each of the tags that is set, in the order in which they got them.
    pub fn select(&self, Tags { name, owner }: Tags) -> impl Iterator<Item = Handle> + use<'_> {
        let name = name.map_or(Some(None), |name| self.names.find(name).map(Some));
        name.into_iter().flat_map(move |name| self.tasks.get((name, owner)))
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
