//! The table and the methods that describe the enum to the runtime.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use super::saved_names::SavedNames;
use super::state::State;
use crate::analysis::flow::{Event, Graph, Origin, Use};
use crate::ir::{Program, Suspension};
use crate::syntax::known::lists;
use crate::syntax::signature::Function;

impl State {
    /// See the runtime's `Function`.
    fn outline(&self, graph: &Graph) -> String {
        let mut lines: Vec<_> =
            self.variants.iter().map(|variant| format!("{} ->", variant.name)).collect();
        for node in &graph.nodes {
            if let Event::Exit(target) = node.event {
                lines[node.piece] += &format!(" {}", self.variants[target].name);
            }
        }
        for (line, piece) in lines.iter_mut().zip(&graph.pieces) {
            if piece.ends {
                *line += " [*]";
            }
            if let Origin::Suspension(Suspension { source, .. }) = piece.origin
                && !source.is_empty()
            {
                *line += &format!(": {source}").replace('\n', " ");
            }
        }
        lines.join("\n")
    }

    pub(super) fn description(
        &self,
        function: &Function,
        program: &Program,
        graph: &Graph,
        parameters: &[&Ident],
        saved: Option<&SavedNames>,
    ) -> TokenStream {
        let starts = graph.pieces[1..].iter().map(|piece| piece.span);
        let mut lines = TokenStream::new();
        for span in std::iter::once(function.signature.ident.span()).chain(starts) {
            lines.extend(quote_spanned!(span=> ::core::line!(),));
        }
        let outline = self.outline(graph);
        let resting =
            (0..graph.pieces.len()).filter(|&piece| graph.pieces[piece].origin.is_resting());
        let indices = resting.map(|piece| {
            let (pattern, index) = (self.peek(piece, None), syn::Index::from(piece));
            quote!(#pattern => co_rt::Position::At(#index),)
        });

        let (name, world, child) =
            (&self.name, super::any_world(), crate::syntax::tokens::hygienic("child"));
        let calls: Vec<_> = (0..self.variants.len())
            .filter(|&piece| self.variants[piece].child.is_some() && function.yields.is_none())
            .collect();
        let children = calls
            .iter()
            .filter_map(|&piece| self.variants[piece].child.as_ref())
            .map(|child| &child.ty);
        let mut methods = Vec::new();
        for (method, mutability) in [(quote!(child), quote!()), (quote!(child_mut), quote!(mut))]
            .into_iter()
            .filter(|_| !calls.is_empty())
        {
            let is_listed = |&&piece: &&usize| {
                mutability.is_empty() || graph.pieces[piece].origin.branch().is_none()
            };
            let patterns =
                calls.iter().filter(is_listed).map(|&piece| self.peek(piece, Some(&child)));
            methods.push(quote! {
                fn #method(&#mutability self) -> co_rt::Option<&#mutability dyn co_rt::Child<#world>> {
                    match self { #(#patterns => co_rt::Some(#child),)* _ => co_rt::None }
                }
            });
        }
        let children: Vec<_> = children.collect();
        if !children.is_empty() {
            methods.push(quote!(fn outline_children(outliner: &mut co_rt::Outliner) { #(#children::outline(outliner);)* }));
        }
        if uses_frame(program, graph) {
            methods.push(quote!(
                fn uses_frame() -> bool {
                    true
                }
            ));
        } else if !children.is_empty() {
            methods.push(quote!(fn uses_frame() -> bool { #(#children::uses_frame())||* }));
        }
        let is_poll = |&piece: &usize| matches!(graph.pieces[piece].origin, Origin::Suspension(s) if s.is_poll);
        let polls: Vec<_> =
            (0..graph.pieces.len()).filter(is_poll).map(|piece| self.peek(piece, None)).collect();
        if !polls.is_empty() {
            methods.push(quote!(
                fn awaits_condition(&self) -> bool {
                    matches!(self, #(#polls)|*)
                }
            ));
        }
        let mut bounds = Vec::new();
        if function.derives("Clone") {
            bounds.push(quote!(Self: co_rt::derived::Clone));
            methods.push(quote!(
                #[inline]
                fn try_clone(&self) -> co_rt::Option<Self> {
                    co_rt::Some(co_rt::derived::Clone::clone(self))
                }
            ));
        }
        if function.derives("Debug") {
            bounds.push(quote!(Self: co_rt::derived::Debug));
            methods.push(quote!(
                fn locals(&self) -> co_rt::Option<&dyn co_rt::derived::Debug> {
                    co_rt::Some(self)
                }
            ));
        }
        let defers = program.has_defer.then(|| {
            quote!(
                const DEFERS: bool = true;
            )
        });
        let fingerprint = saved.map(SavedNames::constants);
        let (function_name, file) =
            (function.name(), quote_spanned!(function.signature.ident.span()=> ::core::file!()));
        quote! {
            impl<#world, #(#parameters),*> co_rt::State<#world> for #name<#(#parameters),*>
            where #(#children: co_rt::Script<#world>,)* #(#bounds,)*
            {
                const FUNCTION: co_rt::Function = co_rt::Function(#function_name, #file, #outline, &[#lines]);
                #defers #fingerprint
                fn ended(finished: bool) -> Self {
                    if finished { Self::Finished } else { Self::Panicked }
                }
                fn position(&self) -> co_rt::Position {
                    match self { #(#indices)* Self::Finished => co_rt::Position::Finished, _ => co_rt::Position::Panicked }
                }
                #(#methods)*
            }
        }
    }
}

/// Whether the body may do more with its frame than to read the delta.
fn uses_frame(program: &Program, graph: &Graph) -> bool {
    // A procedural macro can name it unseen.
    program.frame.is_some() && program.has_unknown_macro
        || program.subscribes
        || graph.nodes.iter().any(|node| match node.event {
            Event::Use { how: Use::Method(name, 0), .. }
                if lists("delta delta_secs real_delta", name) =>
            {
                false
            }
            Event::Use { local, .. } => Some(local) == program.frame,
            _ => false,
        })
}
