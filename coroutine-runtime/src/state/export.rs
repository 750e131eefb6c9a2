//! What a task waits for, as plain values that do not depend on how the state stores it.
//!
//! Equal games give equal exports. An import uses the calls that a running scheduler uses, so no
//! export that has passed the loader's checks can give a broken state.

use alloc::vec::Vec;

use super::payloads::Letter;
use super::record::{Flag, Sleep};
use super::scopes::{Repair, root_of};
use super::tasks::Handle;
use super::whole::State;
use crate::fault::Ending;
use crate::ids::CoroutineId;
use crate::time::{Clock, Deadline, Times};
use crate::wait::{Key, Topic};

/// The id of the task's own scope in an export.
pub(crate) const OWN_SCOPE: u64 = 0;

/// What the task's own code waits for. Deadlines are on its own clocks.
#[derive(Clone, Copy)]
pub(crate) enum Awaited {
    NextTick,
    Timer(Clock, Deadline),
    /// Its branches, and their earliest deadline on each clock.
    Branches(Times),
    Key(Key, Option<Ending>),
    Nothing,
}

pub(crate) struct Mailbox {
    pub channel: u64,
    /// How many times the scope has subscribed, and from which event on.
    pub subscription: Option<(u32, u64)>,
    pub letters: Vec<Letter>,
}

pub(crate) struct Scope {
    pub id: u64,
    pub parent: u64,
    /// For a branch: the key that it waits on, and whether that has fired.
    pub key: Option<(Key, Option<Ending>)>,
    pub is_woken: bool,
    /// In the order of their channels.
    pub mailboxes: Vec<Mailbox>,
}

pub(crate) struct Task {
    pub paused: bool,
    /// What its clocks read, and the fraction of a nanosecond of game time beyond that.
    pub now: (Times, u32),
    pub awake: bool,
    pub awaited: Awaited,
    /// Each comes after its parent.
    pub scopes: Vec<Scope>,
    /// See [`Repair::Inherited`].
    pub inherits_waits: bool,
}

pub(crate) fn export(state: &State, task: Handle) -> Task {
    let record = state.tasks.record(task);
    let root = root_of(record.serial());
    let awaited = match (state.awaited_key(task), record.sleep()) {
        (Some((key, fired)), _) => Awaited::Key(key, fired),
        (_, Sleep::NextTick) => Awaited::NextTick,
        (_, Sleep::Timer(clock, deadline)) => Awaited::Timer(clock, deadline),
        (_, Sleep::Branches(..)) => Awaited::Branches(state.timers.deadlines(record)),
        _ => Awaited::Nothing,
    };
    let mut scopes = Vec::new();
    if record.has(Flag::Scoped) {
        scopes = export_scopes(state, root);
    } else if let Sleep::Listening(group) = record.sleep() {
        let group = state.events.listeners.get(group);
        let letters: Vec<_> = state.events.mail.iter(group.inbox()).collect();
        if !letters.is_empty() {
            let mailboxes = [Mailbox { channel: group.key.1, subscription: None, letters }].into();
            let (id, parent) = (OWN_SCOPE, OWN_SCOPE);
            scopes.push(Scope { id, parent, key: None, is_woken: false, mailboxes });
        }
    }
    Task {
        paused: state.tasks.is_paused(task),
        now: (state.timers.local_now(record), state.timers.fraction(record)),
        awake: state.is_awake(task),
        awaited,
        scopes,
        inherits_waits: state.events.scopes.repair(root) == Some(Repair::Inherited),
    }
}

fn export_scopes(state: &State, root: u64) -> Vec<Scope> {
    let (events, mut scopes) = (&state.events, Vec::new());
    let (mut ids, mut next) = (Vec::from([root]), 0);
    let exported = |id| if id == root { OWN_SCOPE } else { id };
    while let Some(&id) = ids.get(next) {
        next += 1;
        ids.extend(events.scopes.children(id));
        let mailbox = |channel| Mailbox {
            channel,
            subscription: events.mail.subscription((id, channel)).map(|s| (s.count, s.since)),
            letters: events.mail.iter(events.mail.queue((id, channel))).collect(),
        };
        let mut mailboxes: Vec<_> = events.mail.channels(id).map(mailbox).collect();
        mailboxes.sort_unstable_by_key(|mailbox| mailbox.channel);
        let listening = events.scopes.listening(id).filter(|_| id != root);
        if id != root || !mailboxes.is_empty() {
            scopes.push(Scope {
                id: exported(id),
                parent: events.scopes.parent(id).map_or(OWN_SCOPE, exported),
                key: listening.map(|l| (events.listeners.get(l.listener).key, l.fired)),
                is_woken: events.scopes.is_woken(id),
                mailboxes,
            });
        }
    }
    scopes
}

/// Has a task that was just added wait as `saved` says. It takes over the letters in there.
pub(crate) fn import(state: &mut State, task: Handle, saved: Task) {
    let root = root_of(state.tasks.record(task).serial());
    let is_scoped = !saved.scopes.is_empty() || saved.inherits_waits;
    if is_scoped {
        state.tasks.record_mut(task).set(Flag::Scoped, true);
        state.events.scopes.insert(root, None);
        state.events.scopes.set_repair(root, saved.inherits_waits.then_some(Repair::Inherited));
    }
    saved.scopes.into_iter().for_each(|scope| import_scope(state, task, root, scope));
    let State { tasks, timers, events, .. } = state;
    tasks.record_mut(task).set_sleep(Sleep::Idle);
    tasks.set_next(task, saved.awake, false);
    if saved.paused || saved.now != (timers.now(), 0) {
        timers.set_clock(tasks, task, saved.now, saved.paused);
    }
    match saved.awaited {
        Awaited::NextTick => timers.sleep_one_tick(tasks, task, !is_scoped),
        Awaited::Timer(clock, deadline) => timers.sleep(tasks, task, clock, deadline),
        Awaited::Branches(deadlines) => timers.sleep_until_any(tasks, task, deadlines),
        Awaited::Key(key, fired) if is_scoped => events.listen(task, root, key, fired),
        // Only a scope can hold how the other has ended for this task alone.
        Awaited::Key(key @ Key(Topic::Finished, _), fired @ Some(_)) => {
            tasks.record_mut(task).set(Flag::Scoped, true);
            events.scopes.insert(root, None);
            events.listen(task, root, key, fired);
        }
        Awaited::Key(key, _) => events.listeners.listen(tasks, key, task),
        Awaited::Nothing => {}
    }
}

fn import_scope(state: &mut State, task: Handle, root: u64, scope: Scope) {
    let (events, imported) = (&mut state.events, |id| if id == OWN_SCOPE { root } else { id });
    let id = imported(scope.id);
    if id != root {
        events.scopes.insert(id, Some(imported(scope.parent)));
        scope.key.into_iter().for_each(|(key, fired)| events.listen(task, id, key, fired));
    }
    if scope.is_woken {
        events.scopes.wake(id, state.tasks.pass());
    }
    for Mailbox { channel, subscription, letters } in scope.mailboxes {
        if let Some((count, since)) = subscription {
            events.subscribe(task, id, channel, count, since);
        }
        for letter in letters {
            events.mail.deliver((id, channel), letter);
            events.mail.payloads_mut().release(letter);
        }
    }
}

/// After all imports: has the end of `id` fire its key, or fires that now if `id` was left out.
pub(crate) fn watch_or_release(state: &mut State, id: CoroutineId) {
    if !state.watch(id) {
        state.events.fire(&mut state.tasks, Key(Topic::Finished, id.0), Ending::Stopped);
    }
}
