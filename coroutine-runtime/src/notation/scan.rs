//! From text to words, strings and brackets.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::Cell;

use super::token::{Dialect, Error, MAX_DEPTH, Number};

/// Whether the byte is a part of a name or a number. It is written so that a loop over it is vectorised.
#[inline]
fn is_in_word(byte: u8) -> bool {
    let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
    is_letter | (byte.wrapping_sub(b'0') < 10) | (byte == b'_') | (byte >= 0x80)
}

fn word_length(bytes: &[u8]) -> usize {
    // The name of a state is long.
    let is_whole = |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, &byte| all & is_in_word(byte));
    let whole = 16 * bytes.as_chunks().0.iter().take_while(is_whole).count();
    let is_in = |&&byte: &&u8| is_in_word(byte) || matches!(byte, b'#' | b'+' | b'-' | b'.');
    whole + bytes[whole..].iter().take_while(is_in).count()
}

fn is_number(word: &str) -> bool {
    word.starts_with(|first| matches!(first, '0'..='9' | '-'))
        || matches!(word, "inf" | "inff32" | "inff64" | "NaN" | "NaNf32" | "NaNf64")
}

/// Whether a field or a variant can have this name with no quotes.
pub(super) fn is_plain_name(name: &str) -> bool {
    name.bytes().fold(true, |all, byte| all & is_in_word(byte))
        && !is_number(name)
        && !matches!(name, "" | "true" | "false" | "Some" | "None")
}

/// What a value is, as far as its text shows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Bool,
    Number,
    Char,
    Bytes,
    Option,
    /// Text, or the name of a variant.
    Name,
    Unit,
    /// One value in round brackets.
    Single,
    Tuple,
    Struct,
    List,
    Map,
}

pub(super) struct Scanner<'a> {
    text: &'a str,
    at: Cell<usize>,
    depth: Cell<u32>,
    dialect: Dialect,
    /// A group was left before its end.
    has_leftovers: Cell<bool>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { text, at: 0.into(), depth: 0.into(), dialect, has_leftovers: false.into() }
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn is_loose(&self) -> bool {
        self.dialect == Dialect::Loose
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at.get()..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at.get()).copied()
    }

    fn take(&self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.at.update(|at| at + length);
        taken
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        match self.has_leftovers.get() {
            true => Error::new("a value has more parts than its type"),
            false => Error::new(format_args!("expected {what}, and found `{:.24}`", self.rest())),
        }
    }

    pub fn eat(&self, sign: u8) -> bool {
        let is_next = self.peek() == Some(sign);
        self.at.update(|at| at + usize::from(is_next));
        is_next
    }

    pub fn expect(&self, sign: u8) -> Result<(), Error> {
        let missing = || self.expected(&alloc::format!("`{}`", char::from(sign)));
        self.eat(sign).then_some(()).ok_or_else(missing)
    }

    pub fn finish(&self) -> Result<(), Error> {
        let is_whole = self.peek().is_none() && !self.has_leftovers.get();
        is_whole.then_some(()).ok_or_else(|| self.expected("the end"))
    }

    fn next_word(&self) -> &'a str {
        let rest = self.rest();
        &rest[..word_length(rest.as_bytes())]
    }

    pub fn eat_word(&self, word: &str) -> bool {
        self.next_word() == word && !self.take(word.len()).is_empty()
    }

    pub fn bool(&self) -> Result<bool, Error> {
        let value = self.eat_word("true");
        (value || self.eat_word("false")).then_some(value).ok_or_else(|| self.expected("a `bool`"))
    }

    /// `suffix` is the type that is asked for, or empty.
    pub fn number(&self, suffix: &str) -> Result<Number, Error> {
        let word = self.next_word();
        let with = |suffix: &str| Number::parse(word.strip_suffix(suffix)?, suffix);
        let number = match (self.is_loose(), suffix) {
            (false, "") => Number::SUFFIXES.iter().find_map(|suffix| with(suffix)),
            (false, _) => with(suffix),
            (true, _) => [suffix, "u64", "i64", "u128", "i128", "f64"]
                .iter()
                .find_map(|suffix| Number::parse(word, suffix)),
        };
        let number = number.ok_or_else(|| self.expected(&alloc::format!("a number {suffix}")))?;
        self.take(word.len());
        Ok(number)
    }

    /// What is between two `quote`s, with its escapes as they stand.
    fn quoted(&self, quote: u8) -> Result<&'a str, Error> {
        self.expect(quote)?;
        let (bytes, mut length) = (self.rest().as_bytes(), 0);
        while *bytes.get(length).ok_or_else(|| self.expected("a closing quote"))? != quote {
            length += 1 + usize::from(bytes[length] == b'\\');
        }
        Ok(&self.take(length + 1)[..length])
    }

    fn unescaped(&self, quote: u8) -> Result<Cow<'a, str>, Error> {
        let text = self.quoted(quote)?;
        if !text.contains('\\') {
            return Ok(text.into());
        }
        unescape(text).map(Cow::Owned).ok_or_else(|| Error::new("a string has a bad escape"))
    }

    pub fn text(&self) -> Result<Cow<'a, str>, Error> {
        self.unescaped(b'"')
    }

    pub fn char(&self) -> Result<char, Error> {
        self.unescaped(b'\'')?.parse().map_err(Error::new)
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Error> {
        self.expect(b'b')?;
        self.text()?.chars().map(|byte| u8::try_from(byte).map_err(Error::new)).collect()
    }

    /// That of a field or a variant.
    pub fn name(&self) -> Result<Cow<'a, str>, Error> {
        match self.next_word() {
            "" if self.peek() == Some(b'"') => self.text(),
            "" => Err(self.expected("a name")),
            word => Ok(self.take(word.len()).strip_prefix("r#").unwrap_or(word).into()),
        }
    }

    /// That of the next value.
    pub fn shape(&self) -> Result<Shape, Error> {
        Ok(match (self.next_word(), self.peek()) {
            (_, Some(b'(')) => {
                let start = self.at.get();
                let shape = self.skip_first_item();
                self.at.set(start);
                shape?
            }
            (_, Some(b'[')) => Shape::List,
            (_, Some(b'{')) => Shape::Map,
            (_, Some(b'\'')) => Shape::Char,
            ("b", _) if self.rest().starts_with("b\"") => Shape::Bytes,
            ("true" | "false", _) => Shape::Bool,
            ("None" | "Some", _) => Shape::Option,
            (word, _) if is_number(word) => Shape::Number,
            _ => Shape::Name,
        })
    }

    /// What follows the first thing in round brackets tells what they hold.
    fn skip_first_item(&self) -> Result<Shape, Error> {
        if self.rest().starts_with("()") {
            return Ok(Shape::Unit);
        }
        let mut depth = 0usize;
        loop {
            match (self.peek().ok_or_else(|| self.expected("`)`"))?, depth) {
                (b')' | b']' | b'}', 1) => return Ok(Shape::Single),
                (b',', 1) => return Ok(Shape::Tuple),
                (b':', 1) => return Ok(Shape::Struct),
                (b'(' | b'[' | b'{', _) => depth += 1,
                (b')' | b']' | b'}', _) => depth -= 1,
                (quote @ (b'"' | b'\''), _) => {
                    self.quoted(quote)?;
                    continue;
                }
                _ => {}
            }
            self.take(self.rest().chars().next().map_or(0, char::len_utf8));
        }
    }

    /// Goes a level down. With no `brackets`, that does not show in the text.
    pub fn open(&'a self, brackets: Option<[u8; 2]>) -> Result<Level<'a>, Error> {
        if self.depth.get() == MAX_DEPTH {
            return Err(Error::too_deep());
        }
        brackets.map(|[opening, _]| self.expect(opening)).transpose()?;
        self.depth.update(|depth| depth + 1);
        Ok(Level { scanner: self, closing: brackets.map(|[_, closing]| closing), is_first: true })
    }
}

/// It is left when this is dropped, so that the value in it is returned without a copy.
pub(super) struct Level<'a> {
    scanner: &'a Scanner<'a>,
    closing: Option<u8>,
    is_first: bool,
}

impl Level<'_> {
    /// Goes to its next item, if it has one.
    pub fn advance(&mut self) -> Result<bool, Error> {
        if !core::mem::take(&mut self.is_first) && self.scanner.peek() != self.closing {
            self.scanner.expect(b',')?;
        }
        Ok(self.scanner.peek() != self.closing)
    }
}

impl Drop for Level<'_> {
    fn drop(&mut self) {
        let scanner = self.scanner;
        scanner.depth.update(|depth| depth - 1);
        let Some(closing) = self.closing else { return };
        scanner.eat(b',');
        if !scanner.eat(closing) {
            scanner.has_leftovers.set(true);
            scanner.at.set(scanner.text.len());
        }
    }
}

/// Undoes Rust's escapes. `\xff` gives the character of that number.
fn unescape(mut text: &str) -> Option<String> {
    let mut plain = String::with_capacity(text.len());
    let numbered = |hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?);
    while let Some((before, escape)) = text.split_once('\\') {
        let (kind, rest) = escape.split_at_checked(1)?;
        let (letter, rest) = match kind {
            "n" => ('\n', rest),
            "r" => ('\r', rest),
            "t" => ('\t', rest),
            "0" => ('\0', rest),
            "\\" | "'" | "\"" => (kind.parse().ok()?, rest),
            "x" => (numbered(rest.get(..2)?)?, &rest[2..]),
            "u" => {
                let (hex, rest) = rest.strip_prefix('{')?.split_once('}')?;
                (numbered(hex)?, rest)
            }
            _ => return None,
        };
        plain.push_str(before);
        plain.push(letter);
        text = rest;
    }
    Some(plain + text)
}
