//! Finds the named constants that a suspending loop may keep a position in.
//!
//! A macro cannot see what is in them, so a save records their lengths, and is refused if those
//! have changed.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;

use crate::syntax::known::lists;
use crate::syntax::tokens::{each_ident, is_punct};

/// The path of a constant.
#[derive(Clone)]
pub struct Table(Vec<TokenTree>);

impl ToTokens for Table {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().cloned());
    }
}

/// Those that the outermost loop indexes. It is filled while that loop is resolved.
pub type Indexed = Rc<RefCell<Vec<Table>>>;

fn is_constant(name: &Ident) -> bool {
    let name = name.to_string();
    !name.contains(char::is_lowercase) && name.starts_with(char::is_uppercase)
}

/// Those that the head of a `for` loop borrows, or calls a method on.
pub fn in_head(head: TokenStream) -> Vec<Table> {
    let mut tables = Vec::new();
    find(head, &mut tables);
    tables
}

/// The one that `code` indexes, unless that is by a literal.
pub fn indexed(code: &syn::ExprIndex) -> Option<Table> {
    let syn::Expr::Path(base) = &*code.expr else { return None };
    (is_constant(&base.path.segments.last()?.ident) && !matches!(*code.index, syn::Expr::Lit(_)))
        .then(|| Table(base.to_token_stream().into_iter().collect()))
}

/// Tells whether code that sees only the `hoisted` items of `body`, and none of its `locals`, can
/// borrow a table.
pub fn visibility(
    body: TokenStream,
    hoisted: TokenStream,
    locals: HashSet<String>,
) -> impl Fn(&Table) -> bool {
    let mut unseen = HashMap::<_, i32>::new();
    for (code, count) in [(body, 1), (hoisted, -1)] {
        let mut last = String::new();
        each_ident(code, &mut |word| {
            if lists("unsafe use", word)
                || lists("const enum let mod mut static struct type", &last)
            {
                *unseen.entry(word.to_string()).or_default() += count;
            }
            last = word.to_string();
        });
    }
    let is_seen = move |name: &str| unseen.get(name).is_none_or(|&count| count == 0);
    move |Table(path)| {
        let first = path[0].to_string();
        is_seen(&first)
            && !locals.contains(&first)
            && is_seen("unsafe")
            && (is_seen("use") || lists("Self crate", &first))
    }
}

fn find(tokens: TokenStream, tables: &mut Vec<Table>) {
    let list: Vec<_> = tokens.into_iter().collect();
    let before = |index: usize, back: usize| list.get(index.checked_sub(back)?);
    for (end, token) in list.iter().enumerate() {
        match token {
            TokenTree::Group(group) if !is_punct(before(end, 1), '!') => {
                find(group.stream(), tables)
            }
            TokenTree::Ident(name) if is_constant(name) => {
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
                    tables.push(Table(list[start..=end].to_vec()));
                }
            }
            _ => {}
        }
    }
}
