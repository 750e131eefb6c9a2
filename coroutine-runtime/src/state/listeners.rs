//! Who waits on each key.
//!
//! Tasks of one page that wait on the same key, and on nothing else, share a listener. They are
//! woken with one operation, share one queue of events, and stay listed while they go on waiting
//! on that key. So a crowd costs little more than its steps.

use alloc::vec::Vec;

use super::mail::Mail;
use super::record::Sleep;
use super::tasks::{Batch, Handle, Tasks};
use crate::collections::direct::DirectMap;
use crate::collections::lists::{Link, List};
use crate::collections::multimap::MultiMap;
use crate::collections::reuse::reusing_clone;
use crate::fault::Ending;
use crate::wait::{Key, Topic};

#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// For tasks with no scope: the events that they have yet to read, and how the coroutine that
    /// they wait for has ended.
    Group { inbox: List, ending: Option<Ending> },
    /// For the scope with this id, which waits.
    Scope(u64),
    /// For the scope with this id, which gets the events but is not woken.
    Subscriber(u64),
}

#[derive(Clone, Copy)]
pub(crate) struct Listener {
    pub key: Key,
    pub members: Batch,
    pub role: Role,
}

impl Listener {
    /// The events that a group has yet to read.
    #[inline(always)]
    pub fn inbox(&self) -> List {
        if let Role::Group { inbox, .. } = self.role { inbox } else { List::EMPTY }
    }

    /// How the coroutine that a group waits for has ended.
    #[inline(always)]
    pub fn ending(&self) -> Option<Ending> {
        if let Role::Group { ending, .. } = self.role { ending } else { None }
    }
}

const NEW_GROUP: Role = Role::Group { inbox: List::EMPTY, ending: None };

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Listeners {
        listeners: MultiMap<Key, Listener>,
        /// Most signals have one waiter. That is kept here, where firing it costs one cache miss
        /// instead of three.
        lone_waiters: DirectMap<Handle>,
        /// The group that the next task is most likely to fit in.
        recent: Option<Link>,
        /// Scratch space.
        links: Vec<Link>,
    }
}

impl Listeners {
    #[inline(always)]
    pub fn get(&self, link: Link) -> &Listener {
        &self.listeners[link]
    }

    #[inline(always)]
    pub fn has_any(&self, key: Key) -> bool {
        self.lone_waiter(key).is_some() || !self.listeners.list(key).is_empty()
    }

    /// The one waiter that [`for_each`](Self::for_each) leaves out.
    #[inline(always)]
    pub fn lone_waiter(&self, key: Key) -> Option<Handle> {
        if key.0 == Topic::Signal { self.lone_waiters.get(key.1) } else { None }
    }

    /// Has a task wait on `key`, and on nothing else.
    #[inline]
    pub fn listen(&mut self, tasks: &mut Tasks, key: Key, task: Handle) {
        if key.0 == Topic::Signal && self.lone_waiters.try_insert(key.1, task) {
            tasks.record_mut(task).set_sleep(Sleep::Signal(key.1));
        } else {
            self.join(tasks, key, task.alone());
        }
    }

    /// Ends such a wait, if `sleep` is one. The task's record is the caller's to change.
    #[inline]
    pub fn stop_listening(&mut self, mail: &mut Mail, task: Handle, sleep: Sleep) {
        match sleep {
            Sleep::Listening(group) => self.leave(mail, group, task.bit()),
            Sleep::Signal(signal) => self.lone_waiters.remove(signal),
            _ => {}
        }
    }

    #[inline(always)]
    pub fn for_each(&mut self, key: Key, mut visit: impl FnMut(Batch, &mut Role)) {
        let list = self.listeners.list(key);
        let mut link = list.first();
        while let Some(this) = link {
            let listener = &mut self.listeners[this];
            visit(listener.members, &mut listener.role);
            link = self.listeners.after(list, this);
        }
    }

    /// Adds a listener for a scope of `task`.
    #[inline]
    pub fn add(&mut self, key: Key, task: Handle, role: Role) -> Link {
        self.listeners.push(key, Listener { key, members: task.alone(), role })
    }

    #[inline]
    pub fn remove(&mut self, link: Link) -> Listener {
        self.recent.take_if(|recent| *recent == link);
        self.listeners.remove(self.listeners[link].key, link)
    }

    /// The recent group, if `members` can join it without getting what came before them.
    #[inline(always)]
    fn open_group(&self, key: Key, members: Batch) -> Option<Link> {
        self.recent.filter(|&recent| {
            let group = &self.listeners[recent];
            (group.key, group.members.page, group.members.lane) == (key, members.page, members.lane)
                && matches!(group.role, Role::Group { inbox, ending: None } if inbox.is_empty())
        })
    }

    #[inline]
    fn join(&mut self, tasks: &mut Tasks, key: Key, members: Batch) {
        let link = self.open_group(key, members).unwrap_or_else(|| {
            self.listeners.push(key, Listener { key, members: members.with(0), role: NEW_GROUP })
        });
        self.listeners[link].members.mask |= members.mask;
        self.recent = Some(link);
        members.tasks().for_each(|task| tasks.record_mut(task).set_sleep(Sleep::Listening(link)));
    }

    /// Takes the tasks in `mask` out of a group. Their records are the caller's to change.
    #[inline]
    fn leave(&mut self, mail: &mut Mail, link: Link, mask: u64) {
        let members = &mut self.listeners[link].members;
        debug_assert!(members.mask & mask == mask);
        members.mask &= !mask;
        if members.mask == 0
            && let Role::Group { inbox, .. } = self.remove(link).role
        {
            mail.clear(inbox);
        }
    }

    /// Notes that some members of a group have read all its events, and wait for more.
    pub fn catch_up(&mut self, tasks: &mut Tasks, mail: &mut Mail, link: Link, readers: Batch) {
        let Listener { key, members, role: Role::Group { inbox, .. } } = self.listeners[link]
        else {
            return;
        };
        if members.mask == readers.mask && self.open_group(key, readers).is_none() {
            (self.listeners[link].role, self.recent) = (NEW_GROUP, Some(link));
            mail.clear(inbox);
        } else {
            self.leave(mail, link, readers.mask);
            self.join(tasks, key, readers);
        }
    }

    /// Follows the tasks after a compaction. A group may now lie on two pages, and is then split.
    pub fn renew(&mut self, tasks: &mut Tasks, mail: &mut Mail) {
        self.lone_waiters.values_mut().for_each(|task| *task = tasks.renewed(*task));
        self.links.extend(self.listeners.links());
        while let Some(link) = self.links.pop() {
            let Listener { key, members, role } = self.listeners[link];
            let first = tasks.renewed(members.first()).alone();
            let mut masks = [0; 2];
            for task in members.tasks().map(|task| tasks.renewed(task).alone()) {
                masks[(task.page - first.page) as usize] |= task.mask;
            }
            self.listeners[link].members = first.with(masks[0]);
            if let (Role::Group { inbox, ending }, 1..) = (role, masks[1]) {
                let members = Batch { page: first.page + 1, mask: masks[1], ..first };
                let role = Role::Group { inbox: mail.copy(inbox), ending };
                let sleep =
                    Sleep::Listening(self.listeners.push(key, Listener { key, members, role }));
                members.tasks().for_each(|task| tasks.record_mut(task).set_sleep(sleep));
            }
        }
    }
}
