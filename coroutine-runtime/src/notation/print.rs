//! From tokens to text.

use alloc::string::String;
use core::fmt::Write;

use super::scan::is_plain_name;
use super::token::{Group, Number, Sink, Token};

pub(super) struct Printer<'a> {
    text: &'a mut String,
    is_loose: bool,
    new_id: &'a dyn Fn(u64) -> u64,
    is_before_id: bool,
}

impl<'a> Printer<'a> {
    pub fn new(text: &'a mut String, is_loose: bool, new_id: &'a dyn Fn(u64) -> u64) -> Self {
        Self { text, is_loose, new_id, is_before_id: false }
    }

    fn quoted(&mut self, text: &str) {
        self.text.push('"');
        if text.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
            self.text.push_str(text);
        } else {
            self.text.extend(text.chars().flat_map(char::escape_debug));
        }
        self.text.push('"');
    }

    fn name(&mut self, name: &str) {
        if self.is_loose || !is_plain_name(name) {
            self.quoted(name);
        } else {
            self.text.push_str(name);
        }
    }

    fn comma(&mut self) {
        if !self.text.ends_with(['(', '[', '{']) {
            self.text.push(',');
        }
    }

    fn brackets(&self, group: Group) -> [&'static str; 2] {
        match (group, self.is_loose) {
            (Group::Variant, false) | (Group::Some | Group::Newtype, true) => ["", ""],
            (Group::Variant, true) => [":", "}"],
            (Group::Some, false) => ["Some(", ")"],
            (Group::Newtype | Group::Tuple | Group::Struct, false) => ["(", ")"],
            (Group::List | Group::Set, _) | (Group::Tuple, true) => ["[", "]"],
            (Group::Map, _) | (Group::Struct, true) => ["{", "}"],
        }
    }
}

impl Sink for Printer<'_> {
    fn put(&mut self, token: &Token<'_>) {
        let is_id = core::mem::take(&mut self.is_before_id);
        match *token {
            Token::Bool(value) => self.text.push_str(if value { "true" } else { "false" }),
            Token::Number(number) => {
                let number = match (number, is_id) {
                    (Number::U64(id), true) => Number::U64((self.new_id)(id)),
                    _ => number,
                };
                let suffix = number.print(self.text);
                self.text.push_str(if self.is_loose { "" } else { suffix });
            }
            Token::Char(letter) if self.is_loose => self.quoted(letter.encode_utf8(&mut [0; 4])),
            Token::Char(letter) => _ = write!(self.text, "{letter:?}"),
            Token::Text(text) => self.quoted(text),
            Token::Bytes(bytes) if self.is_loose => {
                self.text.push('[');
                bytes.iter().for_each(|byte| _ = write!(self.text, "{byte},"));
                self.text.push(']');
            }
            Token::Bytes(bytes) => _ = write!(self.text, "b\"{}\"", bytes.escape_ascii()),
            Token::Unit => self.text.push_str("()"),
            Token::None => self.text.push_str("None"),
            Token::Variant(_, name, is_unit) => {
                self.text.push_str(if self.is_loose && !is_unit { "{" } else { "" });
                self.name(name);
            }
            Token::Open(group) => {
                self.is_before_id = is_id && group == Group::Newtype;
                self.text.push_str(self.brackets(group)[0]);
            }
            Token::Close(group) => self.text.push_str(self.brackets(group)[1]),
            Token::Item(_) => self.comma(),
            Token::Field(name) => {
                self.comma();
                self.name(name);
                self.text.push(':');
            }
            Token::Value => self.text.push(':'),
            Token::Id => self.is_before_id = true,
        }
    }
}
