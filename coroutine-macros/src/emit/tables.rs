//! Finds the named constants that a suspending loop may keep a position in.
//!
//! A macro cannot see what is in them, so a save records their lengths, and is refused if those
//! have changed.

use std::collections::HashSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use crate::function::Function;
use crate::tokens::{each_ident, is_punct};
use crate::types::lists;

/// The paths in `heads` that are spelled as constants, and that an item beside the body can name.
pub fn tables(function: &Function, heads: TokenStream) -> Vec<TokenStream> {
    let mut paths = Vec::new();
    find(heads, &mut paths);
    if paths.is_empty() {
        return Vec::new();
    }
    let (mut own, mut last) = (HashSet::from(["Self".to_owned()]), String::new());
    each_ident(function.signature.generics.to_token_stream(), &mut |name| {
        _ = own.insert(name.to_string())
    });
    let mut imports = false;
    each_ident(function.body.to_token_stream(), &mut |name| {
        imports |= name == "use";
        if lists("const enum let mod mut static struct type", &last) {
            own.insert(name.to_string());
        }
        last = name.to_string();
    });
    paths.retain(|path| !imports && !own.contains(&path[0].to_string()));
    paths.into_iter().map(TokenStream::from_iter).collect()
}

fn find(tokens: TokenStream, paths: &mut Vec<Vec<TokenTree>>) {
    let list: Vec<_> = tokens.into_iter().collect();
    let before = |index: usize, back: usize| list.get(index.checked_sub(back)?);
    for (end, token) in list.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            find(group.stream(), paths);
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
        // A type may be spelled like this too, but not in these places.
        let is_value = is_punct(list.get(end + 1), '.')
            || is_punct(before(start, 1), '&') && end + 1 == list.len();
        if is_value && !is_field && !is_punct(before(start, 1), ':') {
            paths.push(list[start..=end].to_vec());
        }
    }
}
