//! Names the variants after the source.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::format_ident;

use crate::analysis::flow::{Graph, Origin};
use crate::ir::Suspension;
use crate::syntax::known::lists;
use crate::syntax::tokens::upper_camel_case;

/// Numbers the names that would repeat.
#[derive(Default)]
pub struct Unique(HashSet<String>, HashMap<String, usize>);

impl Unique {
    pub fn name(&mut self, base: &str) -> Ident {
        let (count, mut name) = (self.1.entry(base.to_owned()).or_insert(1), base.to_owned());
        while !self.0.insert(name.clone()) {
            *count += 1;
            name = format!("{base}{count}");
        }
        format_ident!("{name}")
    }
}

/// The last word of the first operand: `fade` of `Self::fade(2.0).on(id)`, `hp` of `boss.hp < 9`.
fn subject(code: TokenStream) -> Option<String> {
    let mut word = None;
    for token in code {
        match token {
            TokenTree::Ident(name) if lists("as if match", &name) => break,
            TokenTree::Ident(name) if !lists("Box boxed clone into new on unwrap", &name) => {
                word = Some(name.to_string());
            }
            TokenTree::Group(inner) if word.is_none() => word = subject(inner.stream()),
            TokenTree::Punct(sign) if word.is_some() && !".:".contains(sign.as_char()) => break,
            _ => {}
        }
    }
    word
}

fn of_suspension(suspension: &Suspension) -> String {
    let Suspension { label, source, condition, is_call, .. } = suspension;
    let code = condition.as_ref().unwrap_or(source);
    let fallback = if *is_call {
        "call"
    } else if code.is_empty() {
        "next"
    } else {
        "yield"
    };
    let word = label.as_ref().map(syn::LitStr::value).or_else(|| subject(code.clone()));
    let word = word.unwrap_or_else(|| fallback.into());
    let is_constant = !word.contains(char::is_lowercase);
    upper_camel_case(&if is_constant { word.to_lowercase() } else { word })
}

/// One for each piece. A loop is named after its first suspension, and a join after the last before it.
pub fn variant_names(graph: &Graph) -> Vec<Ident> {
    let own =
        |origin| if let Origin::Suspension(at) = origin { Some(of_suspension(at)) } else { None };
    let own: Vec<_> = graph.pieces.iter().map(|piece| own(piece.origin)).collect();
    let mut unique = Unique::default();
    ["Finished", "Panicked", "Running", "Stepping"]
        .into_iter()
        .for_each(|taken| _ = unique.name(taken));
    let name = |(piece, origin): (usize, Origin)| {
        let first = |names: &mut dyn Iterator<Item = &Option<String>>| {
            names.flatten().next().cloned().unwrap_or_default()
        };
        unique.name(&match origin {
            Origin::Start => "Start".into(),
            Origin::Suspension(_) => first(&mut own[piece..].iter()),
            Origin::Loop => first(&mut own[piece..].iter()) + "Loop",
            Origin::Join => format!("After{}", first(&mut own[..piece].iter().rev())),
        })
    };
    graph.pieces.iter().map(|piece| piece.origin).enumerate().map(name).collect()
}
