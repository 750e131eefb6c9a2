//! Refuses input that is nested deeply enough to overflow the compiler's stack.
//!
//! The parser and the passes recurse once for each bracket and each operator in a chain, so this
//! check runs first, on tokens, and overestimates the depth of the syntax tree.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const MAX_DEPTH: usize = 400;
/// A bracket costs the parser about this many times the stack that an operator does.
const BRACKET: usize = 4;
const NESTING_WORDS: [&str; 12] =
    ["as", "become", "box", "break", "dyn", "fn", "for", "if", "match", "return", "while", "yield"];

pub fn check(tokens: &TokenStream) -> syn::Result<()> {
    check_below(tokens.clone(), 0)
}

fn check_below(tokens: TokenStream, mut outer: usize) -> syn::Result<()> {
    let (mut chain, mut open_angles, mut in_closure_head) = (0, 0usize, false);
    let mut after_braces = false;
    for token in tokens {
        let begins_statement = match &token {
            TokenTree::Ident(word) => word != "else" && word != "as",
            TokenTree::Punct(punct) => matches!(punct.as_char(), '#' | '\''),
            _ => true,
        };
        if std::mem::take(&mut after_braces) && begins_statement {
            (chain, open_angles, in_closure_head) = (0, 0, false);
        }
        match &token {
            TokenTree::Punct(punct) => match punct.as_char() {
                ';' => (chain, open_angles, in_closure_head) = (0, 0, false),
                ',' if !in_closure_head => chain = 0,
                ',' | ':' | '#' | '\'' => {}
                '<' => open_angles += 1,
                '>' => {
                    (open_angles, in_closure_head) = (open_angles.saturating_sub(1), false);
                    chain += 1;
                }
                char => {
                    in_closure_head ^= char == '|';
                    chain += 1;
                }
            },
            // It encloses the rest of its block.
            TokenTree::Ident(word) if word == "defer" || word == "subscribe" => {
                outer += 2 * BRACKET
            }
            TokenTree::Ident(word) => {
                chain += usize::from(NESTING_WORDS.contains(&word.to_string().as_str()));
            }
            TokenTree::Group(_) | TokenTree::Literal(_) => {}
        }
        let depth = outer + chain + open_angles * BRACKET;
        if depth > MAX_DEPTH {
            let message = format!(
                "this is nested too deeply for a coroutine: the limit is {} brackets, half as many `defer!`s, or a chain of \
                 {MAX_DEPTH} operators; move a part of it into a function",
                MAX_DEPTH / BRACKET,
            );
            return Err(syn::Error::new(token.span(), message));
        }
        if let TokenTree::Group(group) = token {
            check_below(group.stream(), depth + BRACKET)?;
            after_braces = group.delimiter() == Delimiter::Brace;
            chain += usize::from(!after_braces && !is_attribute_like(&group));
        }
    }
    Ok(())
}

/// Doc comments come in long runs that nest nothing.
fn is_attribute_like(group: &proc_macro2::Group) -> bool {
    group.delimiter() == Delimiter::Bracket
        && matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(word)) if word == "doc")
}
