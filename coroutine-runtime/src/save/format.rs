//! The types of a save, as docs/save-format.md describes them. Released saves have to load for
//! ever, so what format 1 has may not change: format 2 is that and an [`Extension`].

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::fault::Ending;
use crate::ids::{CoroutineId, Owner};
use crate::state::directions::Subject;
use crate::time::{Clock, Times};
use crate::wait::{Key, Topic};

pub(super) const FORMAT: u32 = 2;

/// A saved scheduler, ready for any serde format. See [`Registry::save`](crate::Registry::save).
///
/// It can also be a field of the game's own save, and be loaded with
/// [`Registry::open`](crate::Registry::open).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Save(pub(super) Contents);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "Save", deny_unknown_fields)]
pub(super) struct Contents {
    #[serde(deserialize_with = "known_format")]
    pub format: u32,
    pub grouped: bool,
    #[serde(with = "crate::big::times")]
    pub clocks: Times,
    #[serde(with = "crate::big")]
    pub delta: u64,
    pub time_scale_bits: u32,
    pub next_serial: u64,
    pub next_signal: u64,
    pub end_of_frame_was_called: bool,
    pub functions: Vec<Function>,
    pub coroutines: Vec<Coroutine>,
    pub stopped: Vec<Machine>,
    pub endings: Vec<(CoroutineId, Ending)>,
    pub forgotten_below: u64,
    /// In hexadecimal, as some JSON tools would round a number this large.
    pub checksum: String,
    /// `None` in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extension: Option<Extension>,
}

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        known @ 1..=FORMAT => Ok(known),
        other => Err(serde::de::Error::custom(format_args!(
            "it has format {other}, and this version reads formats 1 to {FORMAT}"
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
    /// How far its clocks are behind the scheduler's.
    #[serde(with = "crate::big::times")]
    pub lag: Times,
    pub awake: bool,
    /// The waits are those of its branches. From format 2 on, only their timers are listed here.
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
        #[serde(with = "crate::big")]
        late: u64,
    },
    Timer {
        clock: Clock,
        #[serde(with = "crate::big")]
        left: u64,
        slack: u16,
    },
    Key {
        topic: Topic,
        #[serde(with = "crate::big")]
        value: u64,
        fired: Option<Ending>,
    },
    Event {
        #[serde(with = "crate::big")]
        channel: u64,
        key: String,
        payload: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Extension {
    pub next_sequence: u64,
    /// As `forgotten_below` and `endings`, for the newer generation of endings.
    pub recent_from: u64,
    pub recent_endings: Vec<(CoroutineId, Ending)>,
    /// For the coroutines that have any, in their order.
    pub scopes: Vec<Scopes>,
    #[serde(with = "crate::big")]
    pub real_delta: u64,
    #[serde(with = "crate::big")]
    pub fixed_delta: u64,
    pub scaled_by_engine: bool,
    /// For the coroutines whose `lag` does not tell all of their time, in their order.
    pub leads: Vec<Lead>,
    /// Those of coroutines in their order, and then those of owners.
    pub directions: Vec<Direction>,
    pub results: Vec<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lead {
    pub coroutine: CoroutineId,
    /// How far its clocks are ahead of the scheduler's.
    #[serde(with = "crate::big::times")]
    pub lead: Times,
    /// Of a nanosecond of game time, out of 2^32.
    pub fraction: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Direction {
    pub subject: Subject,
    pub time_scale_bits: u32,
    /// By `pause`, and not only through a hold or its parent.
    pub paused: bool,
    pub holds: Vec<u64>,
    pub parent: Option<CoroutineId>,
}

impl Direction {
    /// One that says nothing.
    pub fn none(subject: Subject) -> Self {
        let (time_scale_bits, holds) = (1f32.to_bits(), Vec::new());
        Self { subject, time_scale_bits, paused: false, holds, parent: None }
    }
}

/// A result that a handle can ask for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Outcome {
    pub coroutine: CoroutineId,
    /// `None` while it is running.
    pub ending: Option<Ending>,
    /// That of its type.
    pub key: String,
    pub payload: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scopes {
    pub coroutine: CoroutineId,
    /// It has not run since it was loaded from format 1, and these stand for the waits that it had.
    pub inherited: bool,
    /// Each comes after its parent.
    pub list: Vec<Scope>,
}

/// The coroutine's own code, with id 0, or one of its branches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scope {
    pub id: u64,
    pub parent: u64,
    pub key: Option<Key>,
    pub fired: Option<Ending>,
    pub woken: bool,
    pub mailboxes: Vec<Mailbox>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Mailbox {
    #[serde(with = "crate::big")]
    pub channel: u64,
    /// How many times the scope has subscribed, and from which sequence number on.
    pub subscription: Option<(u32, u64)>,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Event {
    pub sequence: u64,
    pub key: String,
    pub payload: String,
}

impl Serialize for Save {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

const FIELDS: [&str; 15] = [
    "format",
    "grouped",
    "clocks",
    "delta",
    "time_scale_bits",
    "next_serial",
    "next_signal",
    "end_of_frame_was_called",
    "functions",
    "coroutines",
    "stopped",
    "endings",
    "forgotten_below",
    "checksum",
    "extension",
];

/// A binary format cannot tell that a field is missing, and would read the game's next one instead.
impl<'de> Deserialize<'de> for Save {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Save", &FIELDS, AnyFormat).map(Self)
    }
}

struct AnyFormat;

impl<'de> Visitor<'de> for AnyFormat {
    type Value = Contents;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a saved scheduler")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Contents, A::Error> {
        Contents::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Contents, A::Error> {
        let common = First(&mut fields, FIELDS.len() - 1);
        let mut contents = Contents::deserialize(SeqAccessDeserializer::new(common))?;
        if contents.format > 1 {
            contents.extension = fields.next_element()?.flatten();
        }
        Ok(contents)
    }
}

/// The first so many elements of a sequence.
struct First<A>(A, usize);

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for First<A> {
    type Error = A::Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, A::Error> {
        let Some(left) = self.1.checked_sub(1) else { return Ok(None) };
        self.1 = left;
        self.0.next_element_seed(seed)
    }
}
