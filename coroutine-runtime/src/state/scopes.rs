//! The tree of a task's branches, as far as it concerns signals and events.
//!
//! A scope is a task's own code, or one branch of a combinator. It gets a record here only once it
//! or a branch inside it listens for something or has mail. When a branch is woken, it and each
//! scope around it are linked into their parents' lists, so a wide combinator finds it at once.

use alloc::vec::Vec;

use crate::collections::lists::{Link, List, Lists};
use crate::collections::map::Map;
use crate::collections::reuse::reusing_clone;
use crate::fault::Ending;

/// The id of a task's own scope. A branch's id is the sequence number at which it began.
#[inline(always)]
pub(crate) fn root_of(serial: u64) -> u64 {
    serial | 1 << 63
}

/// Why the branches of a task have to check at each step that they still have their scopes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repair {
    /// It comes from a save of format 1, where waits belong to the task and not to its branches.
    /// Its child scopes stand for those waits until its next step.
    Inherited,
    /// A strand was not stepped when it was woken, so it was taken for dropped.
    Abandoned,
}

/// What a scope listens for.
#[derive(Clone, Copy)]
pub(crate) struct Listening {
    pub listener: Link,
    /// Set once the key has fired. The ending matters only if the key is a coroutine's end.
    pub fired: Option<Ending>,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    /// Its parent, and its entry in that one's `children`.
    parent: Option<(u64, Link)>,
    children: List,
    woken: List,
    /// Its entry in its parent's `woken`, and the pass in which that was made.
    wake: Option<(Link, u32)>,
    listening: Option<Listening>,
    repair: Option<Repair>,
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Scopes {
        scopes: Map<u64, Scope>,
        lists: Lists<u64>,
        /// The parent and the id of each scope that was woken since the log was last cleared.
        log: Vec<(u64, u64)>,
    }
}

const OPEN: &str = "a scope outlives its children";

impl Scopes {
    #[inline]
    pub fn contains(&self, id: u64) -> bool {
        self.scopes.contains_key(&id)
    }

    pub fn insert(&mut self, id: u64, parent: Option<u64>) {
        let parent = parent.map(|parent| {
            let children = &mut self.scopes.get_mut(&parent).expect(OPEN).children;
            (parent, self.lists.push(children, id))
        });
        self.scopes.insert(id, Scope { parent, ..Scope::default() });
    }

    /// Removes a scope that has no children, and gives what it listened for.
    pub fn remove(&mut self, id: u64) -> Option<Listening> {
        let scope = self.scopes.swap_remove(&id)?;
        debug_assert!(scope.children.is_empty());
        if let Some((parent, link)) = scope.parent {
            let parent = self.scopes.get_mut(&parent).expect(OPEN);
            self.lists.remove(&mut parent.children, link);
            scope.wake.map(|(link, _)| self.lists.remove(&mut parent.woken, link));
        }
        scope.listening
    }

    #[inline]
    pub fn parent(&self, id: u64) -> Option<u64> {
        Some(self.scopes.get(&id)?.parent?.0)
    }

    #[inline]
    pub fn children(&self, id: u64) -> impl Iterator<Item = u64> {
        self.lists.iter(self.scopes.get(&id).map(|scope| scope.children).unwrap_or_default())
    }

    #[inline]
    pub fn listening(&self, id: u64) -> Option<Listening> {
        self.scopes.get(&id)?.listening
    }

    /// Gives what it listened for before.
    #[inline]
    pub fn set_listening(&mut self, id: u64, listening: Option<Listening>) -> Option<Listening> {
        core::mem::replace(&mut self.scopes.get_mut(&id)?.listening, listening)
    }

    #[inline]
    pub fn repair(&self, root: u64) -> Option<Repair> {
        self.scopes.get(&root)?.repair
    }

    /// Whether a task's own scope has branches, none of which needs looking at.
    #[inline]
    pub fn is_at_rest(&self, root: u64) -> bool {
        self.scopes.get(&root).is_some_and(|root| {
            !root.children.is_empty() && root.woken.is_empty() && root.repair.is_none()
        })
    }

    pub fn set_repair(&mut self, root: u64, repair: Option<Repair>) {
        self.scopes.get_mut(&root).into_iter().for_each(|root| root.repair = repair);
    }

    /// Marks a scope and those around it as having something to look at.
    pub fn wake(&mut self, mut id: u64, pass: u32) {
        while let Some(&Scope { parent: Some((parent, _)), wake: None, .. }) = self.scopes.get(&id)
        {
            let link = self.lists.push(&mut self.scopes.get_mut(&parent).expect(OPEN).woken, id);
            self.scopes.get_mut(&id).expect(OPEN).wake = Some((link, pass));
            self.log.push((parent, id));
            id = parent;
        }
    }

    /// Takes that mark off one scope.
    #[inline]
    pub fn acknowledge(&mut self, id: u64) {
        if let Some(scope) = self.scopes.get_mut(&id)
            && let (Some((link, _)), Some((parent, _))) = (scope.wake.take(), scope.parent)
        {
            self.lists.remove(&mut self.scopes.get_mut(&parent).expect(OPEN).woken, link);
        }
    }

    #[cfg(feature = "serde")]
    pub fn is_woken(&self, id: u64) -> bool {
        self.scopes.get(&id).is_some_and(|scope| scope.wake.is_some())
    }

    /// The children that are marked, from the one that was marked first.
    #[inline]
    pub fn woken(&self, id: u64) -> impl Iterator<Item = u64> {
        self.lists.iter(self.scopes.get(&id).map(|scope| scope.woken).unwrap_or_default())
    }

    /// A child that has been marked since before this pass.
    pub fn neglected_child(&self, id: u64, pass: u32) -> Option<u64> {
        let is_old = |child: &u64| self.scopes[child].wake.is_some_and(|(_, then)| then != pass);
        self.woken(id).next().filter(is_old)
    }

    #[inline]
    pub fn log(&self) -> &[(u64, u64)] {
        &self.log
    }

    #[inline]
    pub fn clear_log(&mut self) {
        self.log.clear();
    }
}
