//! Tells the runtime the lengths of the [tables](crate::syntax::tables) around each suspension.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::analysis::flow::{Graph, Origin};
use crate::ir::Program;
use crate::syntax::signature::Function;
use crate::syntax::tables;
use crate::syntax::tokens::hygienic;

/// A closure from the number of a piece to a hash of the lengths, unless there are none.
pub fn lengths(function: &Function, program: &Program, graph: &Graph) -> Option<TokenStream> {
    let body = function.body.clone().filter(|_| function.uses_serde())?;
    let locals = program.locals.iter().map(|local| &local.name).chain(&program.capitals);
    let locals = locals.map(ToString::to_string).collect();
    let is_visible = tables::visibility(body, program.hoisted.iter().cloned().collect(), locals);
    // Pieces with the same tables share an arm.
    let mut arms = BTreeMap::<_, (TokenStream, Vec<_>)>::new();
    for (piece, at) in graph.pieces.iter().enumerate() {
        let Origin::Suspension(suspension) = at.origin else { continue };
        let (heads, indexed) =
            (tables::in_head(suspension.loops.clone()), suspension.indexed.borrow());
        let all = heads.iter().chain(indexed.iter()).filter(|table| is_visible(table));
        let all: BTreeMap<_, _> = all.map(|it| (it.to_token_stream().to_string(), it)).collect();
        let (names, all): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        if !all.is_empty() {
            let arm = || (quote!(co_rt::lengths!(#(#all),*)), Vec::new());
            arms.entry(names).or_insert_with(arm).1.push(syn::Index::from(piece));
        }
    }
    let piece = hygienic("piece");
    let printed = arms.values().map(|(lengths, pieces)| quote!(#(#pieces)|* => #lengths,));
    (!arms.is_empty()).then(|| quote!(|#piece| match #piece { #(#printed)* _ => 0 }))
}
