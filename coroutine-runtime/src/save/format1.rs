//! Turns a save of format 1 into one of format 2.
//!
//! In format 1 the waits and events of all branches belong to their coroutine, and a branch has no
//! id. So each key gets a scope that stands for it, until the branches take over in their next step.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::format::{
    Contents, Coroutine, Direction, Event, Extension, FORMAT, Mailbox, Scope, Scopes, Waiting,
};
use crate::fault::Ending;
use crate::state::directions::Subject;
use crate::state::export::OWN_SCOPE;
use crate::state::whole::FIRST_SEQUENCE;
use crate::wait::{Key, Topic};

pub(super) fn migrate(mut save: Contents) -> Contents {
    let mut next_sequence = FIRST_SEQUENCE;
    let scopes =
        save.coroutines.iter_mut().map(|old| take_scopes(old, &mut next_sequence)).collect();
    let (recent_from, recent_endings) = (save.next_serial, Vec::new());
    let paused = save.coroutines.iter().filter(|old| old.paused);
    let pause = |old: &Coroutine| Direction {
        paused: true,
        ..Direction::none(Subject::Coroutine(old.machine.id))
    };
    let extension = Some(Extension {
        next_sequence,
        recent_from,
        recent_endings,
        scopes,
        // It was not kept, and only a phase before the next tick can ask for it.
        real_delta: save.delta,
        fixed_delta: 0,
        scaled_by_engine: false,
        leads: Vec::new(),
        directions: paused.map(pause).collect(),
        results: Vec::new(),
    });
    Contents { format: FORMAT, extension, ..save }
}

fn take_scopes(coroutine: &mut Coroutine, next_sequence: &mut u64) -> Scopes {
    let mut take_sequence = || core::mem::replace(next_sequence, *next_sequence + 1);
    let (mut keys, mut mail) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    let of_branch = |wait: &mut _| coroutine.several && !matches!(wait, Waiting::Timer { .. });
    for wait in coroutine.waits.extract_if(.., of_branch) {
        let (key, fired) = match wait {
            Waiting::Key { topic, value, fired } => (Key(topic, value), fired),
            Waiting::Event { channel, key, payload } => {
                let event = Event { sequence: take_sequence(), key, payload };
                mail.entry(channel).or_default().push(event);
                (Key(Topic::Channel, channel), Some(Ending::Completed))
            }
            _ => continue,
        };
        let (_, known) = keys.entry((key.0 as u8, key.1)).or_insert((key, None));
        *known = known.or(fired);
    }
    let mailbox = |(&channel, events): (&u64, &Vec<Event>)| Mailbox {
        channel,
        subscription: None,
        events: events.clone(),
    };
    let (id, parent, mailboxes) = (OWN_SCOPE, OWN_SCOPE, mail.iter().map(mailbox).collect());
    let mut list =
        Vec::from([Scope { id, parent, key: None, fired: None, woken: false, mailboxes }]);
    for (key, fired) in keys.into_values() {
        let events = mail.get_key_value(&key.1).filter(|_| key.0 == Topic::Channel);
        let (id, mailboxes) = (take_sequence(), events.map(mailbox).into_iter().collect());
        list.push(Scope { id, parent, key: Some(key), fired, woken: fired.is_some(), mailboxes });
    }
    Scopes { coroutine: coroutine.machine.id, inherited: true, list }
}
