//! Finds a saved yield again in code that has been patched. The macro's `site.rs` describes each
//! yield in the name of its variant.

use core::cell::Cell;
use core::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, EnumAccess, Error, SeqAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::notation::Parser;

const PATH: u32 = 1;
const OWN: u32 = 2;
const BEFORE: u32 = 4;
const AFTER: u32 = 8;
const ALL: u32 = PATH | OWN | BEFORE | AFTER;
/// The sets of parts that tell which yield it is, if no other yield has the same.
const EVIDENCE: [u32; 9] = [
    0,
    PATH,
    PATH | OWN,
    PATH | OWN | BEFORE,
    PATH | OWN | AFTER,
    PATH | BEFORE,
    PATH | AFTER,
    PATH | BEFORE | AFTER,
    OWN | BEFORE | AFTER,
];

/// Its fields are hashes, or sets of bits.
#[derive(Clone, Copy)]
struct Site {
    /// Its code and that which leads to it, without literals, and what its state means.
    kind: u64,
    /// With literals: what leads to it, its statement, and the statements on either side.
    parts: [u64; 4],
    /// Marks of the yields on either side.
    neighbours: [u64; 2],
    /// A Bloom filter of the statements of its function that differ from its own at most in literals.
    alike: u64,
    /// Its place among the equal statements next to its own, or 0 if there are none.
    run: u16,
    /// How many yields differ from it at most in literals.
    cousins: u16,
    /// How many yields have its very path and statement, and which of those it is.
    twins: u16,
    rank: u16,
    /// Its number, in a function that differs at most in literals.
    place: u64,
    /// Bit `n` is set if no other yield of its function is the same in the set of parts `n`.
    unique: u64,
}

impl Site {
    fn parse(name: &str) -> Option<Self> {
        let mut fields = name.split('_').skip(1).map(|hex| u64::from_str_radix(hex, 16).ok());
        let mut next = || fields.next().flatten();
        let (kind, parts) = (next()?, [next()?, next()?, next()?, next()?]);
        let (neighbours, alike, counts) = ([next()?, next()?], next()?, next()?);
        let [run, cousins, twins, rank] = [48, 32, 16, 0].map(|shift| (counts >> shift) as u16);
        let (place, unique) = (next()?, next()?);
        Some(Self { kind, parts, neighbours, alike, run, cousins, twins, rank, place, unique })
    }

    fn agrees(&self, other: &Self, set: u32) -> bool {
        (0..4).all(|part| set >> part & 1 == 0 || self.parts[part] == other.parts[part])
    }

    fn is_told_by(&self, other: &Self, set: u32) -> bool {
        (self.unique & other.unique) >> set & 1 == 1 && self.agrees(other, set)
    }

    fn has_same_sides(&self, other: &Self) -> bool {
        self.agrees(other, BEFORE | AFTER)
    }

    /// Whether `other`, which has the same statement, may be another of its twins.
    fn may_be_a_twin(&self, other: &Self) -> bool {
        // Twins that were added before it raise its rank, and those that were removed lower it.
        let more = i32::from(other.twins) - i32::from(self.twins);
        let later = i32::from(other.rank) - i32::from(self.rank);
        // That both are first or last in their block tells little.
        let has_a_neighbour =
            [2, 3].iter().any(|&n| self.parts[n] != 0 && self.agrees(other, 1 << n));
        self.run != other.run
            || !(more.min(0)..=more.max(0)).contains(&later)
            || more != 0 && !has_a_neighbour && !self.has_same_sides(other)
    }

    /// Whether `other`, which has other literals, may be another yield and not this one tuned.
    fn may_be_a_cousin(&self, other: &Self, all: impl Iterator<Item = Self>) -> bool {
        if self.place == other.place && self.has_same_sides(other) {
            return false;
        }
        let own = other.parts[1];
        let was_there = [own, own / 64].iter().all(|bit| self.alike >> (bit % 64) & 1 == 1);
        let untuned = all.filter(|site| self.agrees(site, PATH | OWN)).count();
        was_there
            || untuned >= self.twins.into()
            || self.cousins != other.cousins && !self.has_same_sides(other)
    }

    /// Whether `other` looks like the yield that came before or after this one.
    fn may_be_a_neighbour(&self, other: &Self) -> bool {
        [BEFORE, AFTER].into_iter().zip(self.neighbours).zip(&other.parts[2..]).any(
            |((side, mark), &beside)| {
                mark == other.parts[1] ^ u64::from((beside as u32).rotate_left(1))
                    && !self.agrees(other, OWN | side)
            },
        )
    }
}

/// The variant that the one named `saved` has become, unless that is in doubt.
pub fn find_site<'a>(saved: &str, variants: &[&'a str]) -> Option<&'a str> {
    let saved = Site::parse(saved)?;
    let alike = variants.iter().filter_map(|&name| Some((name, Site::parse(name)?)));
    let alike = alike.filter(|(_, site)| site.kind == saved.kind);
    if let Some((name, site)) = alike.clone().find(|(_, site)| saved.is_told_by(site, ALL)) {
        return (saved.run == site.run).then_some(name);
    }
    let mut likely = alike.clone().filter(|(_, site)| {
        site.place == saved.place && saved.agrees(site, PATH)
            || EVIDENCE.iter().any(|&set| saved.is_told_by(site, set))
    });
    let (name, site) = likely.next()?;
    let is_in_doubt = match saved.agrees(&site, OWN) {
        true => saved.may_be_a_twin(&site),
        false => saved.may_be_a_cousin(&site, alike.map(|(_, site)| site)),
    };
    (likely.next().is_none() && !is_in_doubt && !saved.may_be_a_neighbour(&site)).then_some(name)
}

/// What the saved name of a yield has before its first hash, if a `defer!` is pending there.
pub(crate) const CLEAN_UP_MARK: &str = "WithCleanUp_";

/// The variant around a state that has the lengths of tables beside it.
pub(super) const WITH_TABLES: &str = "Tables";

/// Reads a machine's enum, whose variant may have had another name when it was saved.
pub fn load_state<'de, D: Deserializer<'de>, S: Deserialize<'de>>(from: D) -> Result<S, D::Error> {
    if const { Parser::could_be::<D>() } || from.is_human_readable() {
        load_by_name(from, &Cell::new(None))
    } else {
        S::deserialize(from)
    }
}

/// The same for a text format, with a place for the lengths if it has them.
#[inline]
pub(super) fn load_by_name<'de, D: Deserializer<'de>, S: Deserialize<'de>>(
    from: D,
    lengths: &Cell<Option<u32>>,
) -> Result<S, D::Error> {
    S::deserialize(Renaming(from, &[], lengths))
}

/// Stands in for each of serde's parties in turn, until it comes to the name of the variant. It has
/// the names of all variants, and a place for the lengths of tables.
struct Renaming<'a, T>(T, &'static [&'static str], &'a Cell<Option<u32>>);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Renaming<'_, D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_enum(name, variants, Renaming(visitor, variants, self.2))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Renaming<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let (name, fields) = access.variant_seed(Name(self.1, self.2.get().is_none()))?;
        if name == WITH_TABLES {
            return fields.newtype_variant_seed(Pair(self));
        }
        self.0.visit_enum(Renamed(name, fields))
    }
}

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Renaming<'_, V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<V::Value, D::Error> {
        from.deserialize_enum("State", self.1, self)
    }
}

/// Reads the lengths of tables, and then the state.
struct Pair<'a, V>(Renaming<'a, V>);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Pair<'_, V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<V::Value, D::Error> {
        from.deserialize_tuple(2, self)
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Pair<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the lengths of tables, and a state")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<V::Value, A::Error> {
        let missing = || A::Error::custom("a state with tables is incomplete");
        self.0.2.set(Some(pair.next_element()?.ok_or_else(missing)?));
        pair.next_element_seed(self.0)?.ok_or_else(missing)
    }
}

/// A variant under its present name, with its fields.
struct Renamed<A>(&'static str, A);

impl<'de, A: VariantAccess<'de>> EnumAccess<'de> for Renamed<A> {
    type Error = A::Error;
    type Variant = A;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, A), A::Error> {
        Ok((seed.deserialize(StrDeserializer::new(self.0))?, self.1))
    }
}

/// Reads the name of a variant, and gives its present one among these. It may be [`WITH_TABLES`] if
/// the flag is set.
struct Name(&'static [&'static str], bool);

impl<'de> DeserializeSeed<'de> for Name {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<&'static str, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Name {
    type Value = &'static str;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a state")
    }

    fn visit_str<E: Error>(self, saved: &str) -> Result<&'static str, E> {
        let mut known = self.0.iter().copied().chain(self.1.then_some(WITH_TABLES));
        known.find(|&name| name == saved).or_else(|| find_site(saved, self.0)).ok_or_else(|| {
            let saved = saved.split('_').next().unwrap_or_default();
            E::custom(format_args!(
                "the place where it was saved (`{saved:.40}`) is gone, has changed, or cannot be told from another"
            ))
        })
    }
}
