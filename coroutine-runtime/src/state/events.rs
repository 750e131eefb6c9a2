//! Firing keys and sending events, to listeners and through the tree of scopes.
//!
//! An event for a branch goes into its mailbox and into that of each scope around it, since a
//! script waits for whatever its branches wait for. So nothing has to be handed over when a branch
//! ends: its parent has what it left unread.

use super::listeners::{Listeners, Role};
use super::mail::{Mail, Subscription};
use super::payloads::Letter;
use super::record::Sleep;
use super::scopes::{Listening, Scopes};
use super::tasks::{Handle, Tasks};
use crate::collections::reuse::reusing_clone;
use crate::fault::Ending;
use crate::wait::{Key, Topic};

reusing_clone! {
    /// The three parts keep their own invariants. This has what concerns more than one of them.
    #[derive(Default)]
    pub(crate) struct Events {
        pub listeners: Listeners,
        pub scopes: Scopes,
        pub mail: Mail,
    }
}

/// Tells a scope that its key has fired, and wakes its task.
fn notify(scopes: &mut Scopes, tasks: &mut Tasks, task: Handle, scope: u64, ending: Ending) {
    if let Some(listening @ Listening { fired: None, .. }) = scopes.listening(scope) {
        scopes.set_listening(scope, Some(Listening { fired: Some(ending), ..listening }));
        scopes.wake(scope, tasks.pass());
        let record = tasks.record_mut(task);
        if record.sleep() == Sleep::NextTick {
            record.set_sleep(Sleep::Idle);
        }
        tasks.clear_plain(task);
        tasks.wake(task.alone());
    }
}

fn deliver(scopes: &Scopes, mail: &mut Mail, scope: u64, channel: u64, letter: Letter) {
    let mut next = Some(scope);
    while let Some(scope) = next.filter(|&scope| mail.deliver((scope, channel), letter)) {
        next = scopes.parent(scope);
    }
}

impl Events {
    /// Wakes all that wait on `key`.
    #[inline(always)]
    pub fn fire(&mut self, tasks: &mut Tasks, key: Key, how: Ending) {
        if let Some(task) = self.listeners.lone_waiter(key) {
            tasks.wake(task.alone());
        }
        self.fire_listed(tasks, key, how);
    }

    /// Wakes all but the [lone waiter](Listeners::lone_waiter) of a signal.
    #[inline(always)]
    pub fn fire_listed(&mut self, tasks: &mut Tasks, key: Key, how: Ending) {
        self.listeners.for_each(key, |members, role| match role {
            Role::Group { ending, .. } => {
                if key.0 == Topic::Finished {
                    *ending = Some(how);
                }
                tasks.wake(members);
            }
            Role::Scope(scope) => notify(&mut self.scopes, tasks, members.first(), *scope, how),
            Role::Subscriber(_) => {}
        });
    }

    /// Gives a letter to all that wait on `channel` or have subscribed to it.
    pub fn send(&mut self, tasks: &mut Tasks, channel: u64, letter: Letter) {
        let Self { listeners, scopes, mail } = self;
        listeners.for_each(Key(Topic::Channel, channel), |members, role| match role {
            Role::Group { inbox, .. } => {
                mail.push(inbox, letter);
                tasks.wake(members);
            }
            Role::Scope(scope) => {
                deliver(scopes, mail, *scope, channel, letter);
                notify(scopes, tasks, members.first(), *scope, Ending::Completed);
            }
            Role::Subscriber(scope) => deliver(scopes, mail, *scope, channel, letter),
        });
    }

    /// Gives a letter to one scope, and so to those around it.
    pub fn deliver(&mut self, scope: u64, channel: u64, letter: Letter) {
        deliver(&self.scopes, &mut self.mail, scope, channel, letter);
    }

    /// Makes those that wait for a phase due in this pass. The key does not count as fired, as one
    /// that is paused at its turn goes on waiting.
    pub fn gather_for_phase(&mut self, tasks: &mut Tasks, phase: Key) {
        self.listeners.for_each(phase, |members, role| match *role {
            Role::Scope(scope)
                if self.scopes.listening(scope).is_some_and(|l| l.fired.is_none()) =>
            {
                self.scopes.wake(scope, tasks.pass());
                tasks.clear_plain(members.first());
                tasks.add_to_phase(members);
            }
            Role::Group { .. } => tasks.add_to_phase(tasks.asleep(members)),
            _ => {}
        });
    }

    /// Has a scope of `task` wait on `key`, which may count as `fired` already.
    pub fn listen(&mut self, task: Handle, scope: u64, key: Key, fired: Option<Ending>) {
        let listener = self.listeners.add(key, task, Role::Scope(scope));
        let before = self.scopes.set_listening(scope, Some(Listening { listener, fired }));
        debug_assert!(before.is_none());
    }

    /// Ends the wait of a scope. Gives the key, and whether it had fired.
    #[inline]
    pub fn stop_listening(&mut self, scope: u64) -> Option<(Key, Option<Ending>)> {
        let Listening { listener, fired } = self.scopes.set_listening(scope, None)?;
        Some((self.listeners.remove(listener).key, fired))
    }

    /// Adds `count` subscriptions. If they are the first, they bring the events from `since` on.
    pub fn subscribe(&mut self, task: Handle, scope: u64, channel: u64, count: u32, since: u64) {
        let subscription = match self.mail.subscription((scope, channel)) {
            Some(old) => Subscription { count: old.count.saturating_add(count), ..old },
            None => {
                let key = Key(Topic::Channel, channel);
                let listener = self.listeners.add(key, task, Role::Subscriber(scope));
                Subscription { count, since, listener }
            }
        };
        self.mail.set_subscription((scope, channel), subscription);
    }

    /// Ends one subscription.
    pub fn unsubscribe(&mut self, scope: u64, channel: u64) {
        match self.mail.subscription((scope, channel)) {
            Some(old @ Subscription { count: 2.., .. }) => self
                .mail
                .set_subscription((scope, channel), Subscription { count: old.count - 1, ..old }),
            _ => self.end_subscriptions(scope, channel),
        }
    }

    fn end_subscriptions(&mut self, scope: u64, channel: u64) {
        if let Some(subscription) = self.mail.unsubscribe((scope, channel)) {
            self.listeners.remove(subscription.listener);
        }
    }

    /// Ends a scope, if it has a record, with all that is inside it.
    pub fn close(&mut self, top: u64) {
        let mut next = self.scopes.contains(top).then_some(top);
        while let Some(scope) = next {
            next = self.scopes.children(scope).next();
            if next.is_some() {
                continue;
            }
            next = if scope == top { None } else { self.scopes.parent(scope) };
            if let Some(Listening { listener, .. }) = self.scopes.remove(scope) {
                self.listeners.remove(listener);
            }
            while let Some(channel) = self.first_channel(scope) {
                self.end_subscriptions(scope, channel);
                self.mail.discard_through((scope, channel), u64::MAX);
            }
        }
    }

    pub fn close_children(&mut self, scope: u64) {
        while let Some(child) = self.first_child(scope) {
            self.close(child);
        }
    }

    fn first_channel(&self, scope: u64) -> Option<u64> {
        self.mail.channels(scope).next()
    }

    fn first_child(&self, scope: u64) -> Option<u64> {
        self.scopes.children(scope).next()
    }

    /// Whether a scope that does not wait itself still needs its record.
    pub fn is_in_use(&self, scope: u64) -> bool {
        self.first_child(scope).is_some() || self.first_channel(scope).is_some()
    }
}
