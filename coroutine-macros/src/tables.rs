//! Finds the named constants that a suspending loop may keep a position in.
//!
//! A macro cannot see what is in them, so a save records their lengths, and is refused if those
//! have changed.

use std::collections::HashMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::tokens::{each_ident, is_punct};
use crate::types::lists;

/// The path of a constant.
#[derive(Clone)]
pub struct Table(Vec<TokenTree>);

impl quote::ToTokens for Table {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().cloned());
    }
}

/// Those that the head of a `for` loop borrows, or calls a method on.
pub fn in_head(head: TokenStream) -> Vec<Table> {
    // A type may be spelled as a constant too, but not in these places.
    let is_value = |before: Option<&_>, after: Option<&_>| {
        is_punct(after, '.') || is_punct(before, '&') && after.is_none()
    };
    let mut tables = Vec::new();
    find(head, &is_value, &mut tables);
    tables
}

/// Those that `code` indexes by something other than a literal.
pub fn indexed(code: TokenStream) -> Vec<Table> {
    let is_indexed = |_: Option<&_>, after: Option<&_>| {
        let Some(TokenTree::Group(index)) = after else { return false };
        index.delimiter() == Delimiter::Bracket
            && index.stream().into_iter().any(|token| matches!(token, TokenTree::Ident(_)))
    };
    // Under these, a constant may not exist, or may not be safe to borrow.
    let (mut is_hidden, mut tables) = (false, Vec::new());
    each_ident(code.clone(), &mut |word| is_hidden |= lists("cfg macro_rules unsafe", word));
    if !is_hidden {
        find(code, &is_indexed, &mut tables);
    }
    tables
}

/// Tells whether code that sees only the `hoisted` items of `body` can name a table.
pub fn visibility(body: TokenStream, hoisted: TokenStream) -> impl Fn(&Table) -> bool {
    let mut unseen = HashMap::<_, i32>::new();
    for (code, count) in [(body, 1), (hoisted, -1)] {
        let mut last = String::new();
        each_ident(code, &mut |word| {
            if word == "use" || lists("const enum let mod mut static struct type", &last) {
                *unseen.entry(word.to_string()).or_default() += count;
            }
            last = word.to_string();
        });
    }
    let is_seen = move |name: &str| unseen.get(name).is_none_or(|&count| count == 0);
    move |Table(path)| {
        let first = path[0].to_string();
        is_seen(&first) && (is_seen("use") || lists("Self crate", &first))
    }
}

type Neighbours<'a> = dyn Fn(Option<&TokenTree>, Option<&TokenTree>) -> bool + 'a;

fn find(tokens: TokenStream, is_wanted: &Neighbours, tables: &mut Vec<Table>) {
    let list: Vec<_> = tokens.into_iter().collect();
    let before = |index: usize, back: usize| list.get(index.checked_sub(back)?);
    for (end, token) in list.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            find(group.stream(), is_wanted, tables);
        }
        let TokenTree::Ident(name) = token else { continue };
        let name = name.to_string();
        if name.contains(char::is_lowercase) || !name.starts_with(char::is_uppercase) {
            continue;
        }
        let mut start = end;
        while is_punct(before(start, 1), ':')
            && is_punct(before(start, 2), ':')
            && matches!(before(start, 3), Some(TokenTree::Ident(_)))
        {
            start -= 3;
        }
        let is_field = is_punct(before(start, 1), '.') && !is_punct(before(start, 2), '.');
        let is_qualified = is_punct(before(start, 1), ':') && is_punct(before(start, 2), ':');
        if is_wanted(before(start, 1), list.get(end + 1)) && !is_field && !is_qualified {
            tables.push(Table(list[start..=end].to_vec()));
        }
    }
}
