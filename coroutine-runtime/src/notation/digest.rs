//! A hash of a value that is equal for equal values, on every platform.
//!
//! It does not depend on the order of a map or a set, or on which NaN a float is.

use alloc::vec::Vec;
use core::mem::replace;

use super::token::{Group, Number, Sink, Token};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Digest(u64);

impl Digest {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn get(self) -> u64 {
        self.0
    }

    /// Each step is one to one, so a change to a single word always shows.
    #[inline]
    pub fn add(&mut self, word: u64) {
        let mixed = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 = mixed ^ mixed >> 29;
    }

    /// Their number is not added.
    #[inline]
    pub fn add_bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.add(u64::from_le_bytes(word)));
        self.add(rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
}

pub(super) struct Digester {
    digest: Digest,
    /// For each map or set that is open: the digest before it, and the sum of those of its entries.
    unordered: Vec<(Digest, u64)>,
}

impl Digester {
    pub fn new(digest: Digest) -> Self {
        Self { digest, unordered: Vec::new() }
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    fn end_entry(&mut self) {
        let (_, sum) = self.unordered.last_mut().expect("a map or a set is open");
        *sum = sum.wrapping_add(replace(&mut self.digest, Digest::EMPTY).0);
    }

    fn number(&mut self, number: Number) -> (u8, u64) {
        let mut wide = |kind, number: u128| {
            self.digest.add((number >> 64) as u64);
            (kind, number as u64)
        };
        // The variants of an untagged enum may differ only in these types.
        match number {
            Number::U8(number) => (16, number.into()),
            Number::U16(number) => (17, number.into()),
            Number::U32(number) => (18, number.into()),
            Number::U64(number) => (19, number),
            Number::U128(number) => wide(20, number),
            Number::I8(number) => (21, number as u64),
            Number::I16(number) => (22, number as u64),
            Number::I32(number) => (23, number as u64),
            Number::I64(number) => (24, number as u64),
            Number::I128(number) => wide(25, number as u128),
            Number::F32(number) if !number.is_nan() => (3, number.to_bits().into()),
            Number::F64(number) if !number.is_nan() => (4, number.to_bits()),
            Number::F32(_) | Number::F64(_) => (5, 0),
        }
    }
}

impl Sink for Digester {
    fn put(&mut self, token: &Token<'_>) {
        let mut bytes = |kind, bytes: &[u8]| {
            self.digest.add_bytes(bytes);
            (kind, bytes.len() as u64)
        };
        // `kind` tells apart values that would otherwise give the same words.
        let (kind, word) = match *token {
            Token::Bool(value) => (0, value.into()),
            Token::Text(text) => bytes(6, text.as_bytes()),
            Token::Bytes(all) => bytes(7, all),
            Token::Number(number) => self.number(number),
            Token::Char(letter) => (8, letter.into()),
            Token::Unit => (9, 0),
            Token::None => (9, 1),
            Token::Variant(index, ..) => (10, index.into()),
            Token::Open(Group::Map | Group::Set) => {
                return self.unordered.push((replace(&mut self.digest, Digest::EMPTY), 0));
            }
            Token::Item(Group::Map | Group::Set) => return self.end_entry(),
            Token::Close(Group::Map | Group::Set) => {
                self.end_entry();
                let (before, sum) = self.unordered.pop().expect("a map or a set is open");
                self.digest = before;
                (11, sum)
            }
            Token::Open(Group::Some) => (9, 2),
            Token::Open(Group::Tuple | Group::Struct | Group::List) => (9, 3),
            Token::Close(Group::Tuple | Group::Struct | Group::List) => (9, 4),
            // A struct may skip a field, and then the next one could pass for it.
            Token::Field(name) => bytes(12, name.as_bytes()),
            Token::Open(_) | Token::Close(_) | Token::Item(_) | Token::Value | Token::Id => return,
        };
        self.digest.0 = self.digest.0.rotate_left(8) ^ u64::from(kind);
        self.digest.add(word);
    }
}
