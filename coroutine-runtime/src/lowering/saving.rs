//! How a machine is written and read. In text, a variant's name holds its fingerprint. A binary
//! format drops names, so it gets the function's.

use core::cell::Cell;
use core::fmt::Display;
use core::marker::PhantomData;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::code::{Code, Conjured};
use super::machine::{Machine, State};
use super::reader::read;
use super::site::{WITH_TABLES, load_by_name};
use crate::notation::Parser;

fn table_lengths<S: State<W>, W>(code: &impl Code, state: &S) -> u32 {
    state.position().piece().map_or(0, code.table_lengths())
}

impl<S: Serialize + State<W>, F: Code<State = S>, G, W> Serialize for Machine<F, G, W> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        match (serializer.is_human_readable(), table_lengths(&self.code.0, &self.state)) {
            (true, 0) => self.state.serialize(serializer),
            (true, lengths) => serializer.serialize_newtype_variant(
                "State",
                u32::MAX,
                WITH_TABLES,
                &(lengths, &self.state),
            ),
            (false, lengths) => {
                (S::FINGERPRINTS[0] ^ u64::from(lengths), &self.state).serialize(serializer)
            }
        }
    }
}

/// A state that has been found to fit its function.
struct Checked<F: Code, W>(F::State, PhantomData<W>);

#[cold]
fn misfit<E: Error>(function: &str, reason: &dyn Display) -> E {
    E::custom(format_args!("the saved state does not fit coroutine `{function}`: {reason}"))
}

impl<S, F, W> Deserialize<'static> for Checked<F, W>
where
    S: Deserialize<'static> + State<W>,
    F: Code<State = S> + Copy + 'static,
{
    fn deserialize<D: Deserializer<'static>>(from: D) -> Result<Self, D::Error> {
        let [present, of_format_1] = S::FINGERPRINTS;
        let (lengths, mut fingerprint) = (Cell::new(None), of_format_1);
        let state = if const { Parser::could_be::<D>() } || from.is_human_readable() {
            load_by_name(from, &lengths)
        } else {
            Deserialize::deserialize(from).map(|(saved, state): (_, S)| {
                fingerprint = saved;
                state
            })
        };
        // Format 1 has no lengths.
        let fingerprint = lengths.get().map_or(fingerprint, |lengths| present ^ u64::from(lengths));
        let fits = |state: &S| {
            let lengths = table_lengths(&Conjured::<F>::VALUE, state);
            [present ^ u64::from(lengths), of_format_1].contains(&fingerprint)
        };
        match state {
            Ok(state) if fits(&state) => Ok(Self(state, PhantomData)),
            Ok(_) => Err(misfit(
                S::FUNCTION.0,
                &"its code has changed, or a constant that it loops over",
            )),
            Err(error) => Err(misfit(S::FUNCTION.0, &error)),
        }
    }
}

impl<'de, S, F, G, W> Deserialize<'de> for Machine<F, G, W>
where
    S: Deserialize<'static> + State<W>,
    F: Code<State = S> + Copy + 'static,
    G: Copy + 'static,
{
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match read::<Checked<F, W>, D>(from) {
            Ok(Checked(state, _)) => Ok(Self { state, code: Conjured::VALUE, world: PhantomData }),
            Err(error) => Err(error),
        }
    }
}
