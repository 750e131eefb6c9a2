//! The checksum of a save, and the order of what goes into it. For format 1 it may never change.

use super::format::{Contents, Coroutine, Extension, Function, Machine, Scope, Waiting};
use crate::collections::fnv::{FNV_START, fnv};
use crate::fault::Ending;
use crate::ids::CoroutineId;
use crate::notation::Digest;
use crate::state::directions::Subject;
use crate::wait::Key;

/// A way to hash.
pub(super) trait Hash {
    fn number(&mut self, number: u64);
    fn bytes(&mut self, bytes: &[u8]);
}

/// That of format 1.
struct Fnv(u64);

impl Hash for Fnv {
    fn number(&mut self, number: u64) {
        self.bytes(&number.to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.0 = fnv(self.0, bytes);
    }
}

impl Hash for Digest {
    #[inline]
    fn number(&mut self, number: u64) {
        self.add(number);
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        self.add_bytes(bytes);
    }
}

pub(super) struct Sum<H>(pub H);

impl<H: Hash> Sum<H> {
    #[inline]
    fn numbers(&mut self, numbers: &[u64]) {
        numbers.iter().for_each(|&number| self.0.number(number));
    }

    fn text(&mut self, text: &str) {
        self.0.number(text.len() as u64);
        self.0.bytes(text.as_bytes());
    }

    fn list<T>(&mut self, list: &[T], mut add: impl FnMut(&mut Self, &T)) {
        self.numbers(&[list.len() as u64]);
        list.iter().for_each(|item| add(self, item));
    }

    fn machine(&mut self, machine: &Machine) {
        self.numbers(&[machine.id.0, machine.function.into()]);
        self.text(&machine.state);
    }

    pub fn with_coroutine(mut self, coroutine: &Coroutine) -> H {
        self.coroutine(coroutine);
        self.0
    }

    fn coroutine(&mut self, coroutine: &Coroutine) {
        self.machine(&coroutine.machine);
        self.list(coroutine.name.as_slice(), |sum, name| sum.text(name));
        self.list(coroutine.owner.as_slice(), |sum, owner| sum.numbers(&[owner.0]));
        self.numbers(&[coroutine.paused.into(), coroutine.awake.into(), coroutine.several.into()]);
        self.numbers(&coroutine.lag);
        self.list(&coroutine.waits, |sum, wait| match *wait {
            Waiting::Woken => sum.numbers(&[0]),
            Waiting::Expired { clock, late } => sum.numbers(&[1, clock as u64, late]),
            Waiting::Timer { clock, left, slack } => {
                sum.numbers(&[2, clock as u64, left, slack.into()])
            }
            Waiting::Key { topic, value, fired } => {
                sum.numbers(&[3, topic as u64, value, fired.map_or(0, |ending| ending as u64 + 1)])
            }
            Waiting::Event { channel, ref key, ref payload } => {
                sum.numbers(&[4, channel]);
                sum.text(key);
                sum.text(payload);
            }
        });
    }

    fn endings(&mut self, endings: &[(CoroutineId, Ending)]) {
        self.list(endings, |sum, &(id, ending)| sum.numbers(&[id.0, ending as u64]));
    }

    fn extension(&mut self, extension: &Extension) {
        self.numbers(&[extension.next_sequence, extension.recent_from]);
        self.endings(&extension.recent_endings);
        self.list(&extension.scopes, |sum, scopes| {
            sum.numbers(&[scopes.coroutine.0, scopes.inherited.into()]);
            sum.list(&scopes.list, Self::scope);
        });
        self.numbers(&[
            extension.real_delta,
            extension.fixed_delta,
            extension.scaled_by_engine.into(),
        ]);
        self.list(&extension.leads, |sum, lead| {
            sum.numbers(&[lead.coroutine.0, lead.fraction.into()]);
            sum.numbers(&lead.lead);
        });
        self.list(&extension.directions, |sum, direction| {
            sum.numbers(&match direction.subject {
                Subject::Coroutine(id) => [0, id.0],
                Subject::Owner(owner) => [1, owner.0],
            });
            sum.numbers(&[direction.time_scale_bits.into(), direction.paused.into()]);
            sum.list(&direction.holds, |sum, &hold| sum.numbers(&[hold]));
            sum.list(direction.parent.as_slice(), |sum, parent| sum.numbers(&[parent.0]));
        });
        self.list(&extension.results, |sum, result| {
            sum.numbers(&[result.coroutine.0, result.ending.map_or(0, |ending| ending as u64 + 1)]);
            sum.text(&result.key);
            sum.list(result.payload.as_slice(), |sum, payload| sum.text(payload));
        });
    }

    fn scope(&mut self, scope: &Scope) {
        self.numbers(&[scope.id, scope.parent, scope.woken.into()]);
        self.list(scope.key.as_slice(), |sum, &Key(topic, value)| {
            sum.numbers(&[topic as u64, value])
        });
        self.numbers(&[scope.fired.map_or(0, |ending| ending as u64 + 1)]);
        self.list(&scope.mailboxes, |sum, mailbox| {
            sum.numbers(&[mailbox.channel]);
            sum.list(mailbox.subscription.as_slice(), |sum, &(count, since)| {
                sum.numbers(&[count.into(), since])
            });
            sum.list(&mailbox.events, |sum, event| {
                sum.numbers(&[event.sequence]);
                sum.text(&event.key);
                sum.text(&event.payload);
            });
        });
    }
}

/// Covers every field but `checksum`.
pub(super) fn checksum(save: &Contents) -> u64 {
    match save.format {
        1 => add_save(Sum(Fnv(FNV_START)), save).0,
        _ => add_save(Sum(Digest::EMPTY), save).get(),
    }
}

pub(super) fn add_save<H: Hash>(mut sum: Sum<H>, save: &Contents) -> H {
    sum.numbers(&[
        save.format.into(),
        save.grouped.into(),
        save.delta,
        save.time_scale_bits.into(),
    ]);
    sum.numbers(&[
        save.next_serial,
        save.next_signal,
        save.end_of_frame_was_called.into(),
        save.forgotten_below,
    ]);
    sum.numbers(&save.clocks);
    sum.list(&save.functions, |sum, function| {
        let (Function::Registered(text) | Function::Unregistered(text)) = function;
        sum.numbers(&[matches!(function, Function::Registered(_)).into()]);
        sum.text(text);
    });
    sum.list(&save.coroutines, Sum::coroutine);
    sum.list(&save.stopped, Sum::machine);
    sum.endings(&save.endings);
    save.extension.iter().for_each(|extension| sum.extension(extension));
    sum.0
}
