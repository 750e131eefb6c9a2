//! Format 1, as docs/save-format.md describes it. Released saves have to load for ever, so neither
//! these types nor the checksum may change: a new format gets new types and a migration.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Deserializer, Serialize};

use crate::scheduler::clock::{Clock, Times};
use crate::scheduler::map::Topic;
use crate::scheduler::{FNV_START, fnv};
use crate::{CoroutineId, Ending, Owner};

pub(super) const FORMAT: u32 = 1;

/// A saved scheduler, ready for any serde format. See [`Registry::save`](crate::Registry::save).
///
/// It can also be a field of the game's own save, and be loaded with
/// [`Registry::open`](crate::Registry::open).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Save {
    #[serde(deserialize_with = "known_format")]
    pub(super) format: u32,
    pub(super) grouped: bool,
    pub(super) clocks: Times,
    pub(super) delta: u64,
    pub(super) time_scale_bits: u32,
    pub(super) next_serial: u64,
    pub(super) next_signal: u64,
    pub(super) end_of_frame_was_called: bool,
    pub(super) functions: Vec<Function>,
    pub(super) coroutines: Vec<Coroutine>,
    pub(super) stopped: Vec<Machine>,
    pub(super) endings: Vec<(CoroutineId, Ending)>,
    pub(super) forgotten_below: u64,
    /// In hexadecimal, as some JSON tools would round a number this large.
    pub(super) checksum: String,
}

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        FORMAT => Ok(FORMAT),
        other => Err(serde::de::Error::custom(format_args!(
            "it has format {other}, and this version reads format {FORMAT}"
        ))),
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) enum Function {
    /// Its key.
    Registered(String),
    /// The name of one that has no coroutine left, and only keeps its place in the order.
    Unregistered(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Machine {
    pub id: CoroutineId,
    pub function: u16,
    pub state: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Coroutine {
    pub machine: Machine,
    pub name: Option<String>,
    pub owner: Option<Owner>,
    pub paused: bool,
    /// How long it has been paused in all.
    pub lag: Times,
    pub awake: bool,
    /// Its machine keeps several waits, and has to be told which of them have fired.
    pub several: bool,
    pub waits: Vec<Waiting>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) enum Waiting {
    /// The one key that it waited on has fired.
    Woken,
    Expired {
        clock: Clock,
        late: u64,
    },
    Timer {
        clock: Clock,
        left: u64,
        slack: u16,
    },
    Key {
        topic: Topic,
        value: u64,
        fired: Option<Ending>,
    },
    Event {
        channel: u64,
        key: String,
        payload: String,
    },
}

struct Sum(u64);

impl Sum {
    fn numbers(&mut self, numbers: &[u64]) {
        self.0 = numbers.iter().fold(self.0, |hash, number| fnv(hash, &number.to_le_bytes()));
    }

    fn text(&mut self, text: &str) {
        self.numbers(&[text.len() as u64]);
        self.0 = fnv(self.0, text.as_bytes());
    }

    fn list<T>(&mut self, list: &[T], mut add: impl FnMut(&mut Self, &T)) {
        self.numbers(&[list.len() as u64]);
        list.iter().for_each(|item| add(self, item));
    }

    fn machine(&mut self, machine: &Machine) {
        self.numbers(&[machine.id.0, machine.function.into()]);
        self.text(&machine.state);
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
}

impl Save {
    /// Covers every field but `checksum`.
    pub(super) fn sum(&self) -> u64 {
        let mut sum = Sum(FNV_START);
        sum.numbers(&[
            self.format.into(),
            self.grouped.into(),
            self.delta,
            self.time_scale_bits.into(),
        ]);
        sum.numbers(&[
            self.next_serial,
            self.next_signal,
            self.end_of_frame_was_called.into(),
            self.forgotten_below,
        ]);
        sum.numbers(&self.clocks);
        sum.list(&self.functions, |sum, function| {
            let (Function::Registered(text) | Function::Unregistered(text)) = function;
            sum.numbers(&[matches!(function, Function::Registered(_)).into()]);
            sum.text(text);
        });
        sum.list(&self.coroutines, Sum::coroutine);
        sum.list(&self.stopped, Sum::machine);
        sum.list(&self.endings, |sum, &(id, ending)| sum.numbers(&[id.0, ending as u64]));
        sum.0
    }
}
