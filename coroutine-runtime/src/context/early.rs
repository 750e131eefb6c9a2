//! Events that are kept for a task from its spawn until its first step.
//!
//! Until then it has a subscription with a count of 0. In that step they are unread events like any
//! others, and those of a channel that it does not ask for are dropped afterwards.

use super::fields::Context;
use crate::ids::CoroutineId;
use crate::state::mail::Subscription;
use crate::state::record::Flag;
use crate::state::scopes::root_of;
use crate::state::whole::State;

impl Context {
    /// `id` has just been spawned.
    pub fn keep_events_for(&mut self, id: CoroutineId, channel: u64) {
        let State { tasks, events, settings, .. } = &mut self.state;
        let (Some(task), root) = (tasks.find(id), root_of(id.serial())) else { return };
        if !tasks.record(task).has(Flag::Scoped) {
            tasks.record_mut(task).set(Flag::Scoped, true);
            tasks.clear_plain(task);
            events.scopes.insert(root, None);
        }
        events.subscribe(task, root, channel, 0, settings.next_sequence);
    }

    /// Before a step of the task with this scope.
    pub(super) fn stop_keeping_events(&mut self, root: u64) {
        let (events, first) = (&mut self.state.events, self.early_mail.len());
        let is_early =
            |&address: &_| events.mail.subscription(address).is_some_and(|s| s.count == 0);
        let all = events.mail.channels(root).map(|channel| (root, channel));
        self.early_mail.extend(all.filter(is_early));
        for &(_, channel) in &self.early_mail[first..] {
            let early = events.mail.subscription((root, channel)).expect("it was just found");
            events
                .mail
                .set_subscription((root, channel), Subscription { since: u64::MAX, ..early });
            events.unsubscribe(root, channel);
        }
    }

    pub(super) fn ask_for_early_mail(&mut self, channel: u64) {
        let address = (self.root().id, channel);
        self.early_mail.retain(|&other| other != address);
    }

    /// After that step.
    pub(super) fn drop_early_mail(&mut self, root: u64) {
        for address in self.early_mail.extract_if(.., |(scope, _)| *scope == root) {
            self.state.events.mail.discard_through(address, self.horizon - 1);
        }
    }
}
