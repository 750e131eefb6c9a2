//! What the game has ordered for tasks and owners: scales, pauses and holds, and whose child each is.

use crate::collections::lists::Link;
use crate::collections::map::Map;
use crate::collections::multimap::MultiMap;
use crate::collections::reuse::reusing_clone;
use crate::ids::{CoroutineId, Owner};

/// The names and their order are part of the save format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Subject {
    Coroutine(CoroutineId),
    Owner(Owner),
}

/// How time passes for something.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pace {
    pub scale: f64,
    pub is_paused: bool,
}

impl Pace {
    const NORMAL: Self = Self { scale: 1.0, is_paused: false };

    fn within(self, outer: Self) -> Self {
        let scale = (self.scale * outer.scale).min(f64::MAX);
        Self { scale, is_paused: self.is_paused || outer.is_paused }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    scale: f32,
    is_paused: bool,
    /// Its parent, and its entry among that one's children.
    parent: Option<(CoroutineId, Link)>,
    /// What its children run within: its own pace and its ancestors', but not its owner's.
    passed_on: Pace,
}

const UNDIRECTED: Entry =
    Entry { scale: 1.0, is_paused: false, parent: None, passed_on: Pace::NORMAL };

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Directions {
        entries: Map<Subject, Entry>,
        children: MultiMap<CoroutineId, CoroutineId>,
        /// What each hold holds, and the holds on each subject. Each has its entry in the other.
        held: MultiMap<u64, (Subject, Link)>,
        holds: MultiMap<Subject, (u64, Option<Link>)>,
    }
}

impl Directions {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub fn concern(&self, subject: Subject) -> bool {
        !self.is_empty() && self.entries.contains_key(&subject)
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject> {
        self.entries.keys().copied()
    }

    #[inline]
    fn get(&self, subject: Subject) -> Entry {
        self.entries.get(&subject).copied().unwrap_or(UNDIRECTED)
    }

    #[inline]
    fn entry(&mut self, subject: Subject) -> &mut Entry {
        self.entries.entry(subject).or_insert(UNDIRECTED)
    }

    /// Its own scale and pause, without those of its holds, its parent or its owner.
    pub fn own(&self, subject: Subject) -> (f32, bool) {
        let Entry { scale, is_paused, .. } = self.get(subject);
        (scale, is_paused)
    }

    pub fn set_scale(&mut self, subject: Subject, scale: f32) {
        self.entry(subject).scale = scale;
    }

    pub fn set_paused(&mut self, subject: Subject, is_paused: bool) {
        self.entry(subject).is_paused = is_paused;
    }

    pub fn hold(&mut self, subject: Subject, hold: u64) {
        self.entry(subject);
        let back = self.holds.push(subject, (hold, None));
        self.holds[back].1 = Some(self.held.push(hold, (subject, back)));
    }

    pub fn holds(&self, subject: Subject) -> impl Iterator<Item = u64> {
        self.holds.get(subject).map(|(hold, _)| hold)
    }

    /// Takes `hold` off the next subject that it is on, and gives that.
    pub fn release_next(&mut self, hold: u64) -> Option<Subject> {
        let (subject, back) = self.held.get(hold).next()?;
        self.holds.remove(subject, back).1.map(|link| self.held.remove(hold, link));
        Some(subject)
    }

    /// Gives whether the child is to run at another pace for that.
    pub fn adopt(&mut self, parent: CoroutineId, child: CoroutineId) -> bool {
        let pace = self.entry(Subject::Coroutine(parent)).passed_on;
        let link = self.children.push(parent, child);
        self.entry(Subject::Coroutine(child)).parent = Some((parent, link));
        pace != Pace::NORMAL
    }

    pub fn parent(&self, child: CoroutineId) -> Option<CoroutineId> {
        self.get(Subject::Coroutine(child)).parent.map(|(parent, _)| parent)
    }

    pub fn children(&self, parent: CoroutineId) -> impl Iterator<Item = CoroutineId> {
        self.children.get(parent)
    }

    fn own_pace(&self, subject: Subject) -> Pace {
        let (scale, is_paused) = self.own(subject);
        Pace { scale: scale.into(), is_paused: is_paused || self.holds(subject).next().is_some() }
    }

    fn pace_without_owner(&self, id: CoroutineId) -> Pace {
        let outer = self.parent(id).map(|parent| self.get(Subject::Coroutine(parent)).passed_on);
        self.own_pace(Subject::Coroutine(id)).within(outer.unwrap_or(Pace::NORMAL))
    }

    pub fn pace(&self, id: CoroutineId, owner: Option<Owner>) -> Pace {
        let of_owner = owner.map_or(Pace::NORMAL, |owner| self.own_pace(Subject::Owner(owner)));
        self.pace_without_owner(id).within(of_owner)
    }

    /// After a change to a coroutine or its parent: gives whether that concerns its children.
    pub fn pass_on(&mut self, id: CoroutineId) -> bool {
        let pace = self.pace_without_owner(id);
        let entry = self.entries.get_mut(&Subject::Coroutine(id));
        entry.is_some_and(|entry| core::mem::replace(&mut entry.passed_on, pace) != pace)
    }

    /// Drops an owner's entry if that says nothing, as no end of a task would.
    pub fn prune(&mut self, owner: Owner) {
        if self.own_pace(Subject::Owner(owner)) == Pace::NORMAL {
            self.entries.swap_remove(&Subject::Owner(owner));
        }
    }

    /// It has to have no children left.
    pub fn remove(&mut self, subject: Subject) {
        let Some(entry) = self.entries.swap_remove(&subject) else { return };
        entry.parent.map(|(parent, link)| self.children.remove(parent, link));
        while let Some((hold, Some(link))) = self.first_hold(subject) {
            let (_, back) = self.held.remove(hold, link);
            self.holds.remove(subject, back);
        }
    }

    fn first_hold(&self, subject: Subject) -> Option<(u64, Option<Link>)> {
        self.holds.get(subject).next()
    }
}
