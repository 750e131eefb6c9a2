//! A hash of code that ignores the values of literals, comments and layout.
//!
//! It is part of the save format: a change to what is hashed makes released saves unreadable.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// 64-bit FNV-1a, which unlike the standard hasher is the same in every release.
#[derive(Clone, Copy)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn text(self, text: &str) -> Self {
        let bytes = text.bytes().chain([0xff]);
        Self(
            bytes
                .fold(self.0, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)),
        )
    }

    pub fn and(self, other: Self) -> Self {
        self.text(&other.0.to_string())
    }

    pub fn code(mut self, tokens: TokenStream) -> Self {
        let list: Vec<_> = tokens.into_iter().collect();
        let mut index = 0;
        while let Some(token) = list.get(index) {
            index += 1;
            self = match (token, list.get(index)) {
                (TokenTree::Punct(hash), Some(TokenTree::Group(attribute)))
                    if hash.as_char() == '#' =>
                {
                    index += 1;
                    if attribute.stream().to_string().starts_with("doc") {
                        self
                    } else {
                        self.code(attribute.stream())
                    }
                }
                // rustfmt adds and removes trailing commas, and a sign is a part of its number.
                (TokenTree::Punct(comma), None) if comma.as_char() == ',' => self,
                (TokenTree::Punct(sign), Some(TokenTree::Literal(_))) if sign.as_char() == '-' => {
                    self
                }
                (TokenTree::Punct(punct), _) => self.text(&punct.as_char().to_string()),
                (TokenTree::Ident(word), _) if word == "true" || word == "false" => {
                    self.text("bool")
                }
                (TokenTree::Ident(word), _) => self.text(&word.to_string()),
                (TokenTree::Literal(_), _) if is_tuple_index(&list[..index - 1]) => {
                    self.text(&token.to_string())
                }
                (TokenTree::Literal(literal), _) => match syn::Lit::new(literal.clone()) {
                    syn::Lit::Int(number) => self.text("integer").text(number.suffix()),
                    syn::Lit::Float(number) => self.text("float").text(number.suffix()),
                    syn::Lit::Char(_) => self.text("char"),
                    _ => self.text("string"),
                },
                (TokenTree::Group(group), _) if group.delimiter() == Delimiter::None => {
                    self.code(group.stream())
                }
                (TokenTree::Group(group), _) => self.text("(").code(group.stream()).text(")"),
            };
        }
        self
    }
}

fn is_tuple_index(before: &[TokenTree]) -> bool {
    let mut before = before.iter().rev();
    crate::syntax::tokens::is_punct(before.next(), '.')
        && !crate::syntax::tokens::is_punct(before.next(), '.')
}
