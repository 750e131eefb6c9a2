//! The table and the methods that describe the enum to the runtime.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use crate::analysis::flow::{Event, Graph, Origin, Use};
use crate::ir::{Program, Suspension};
use crate::plan::{Field, Restore, SavedNames, State};
use crate::syntax::known::lists;
use crate::syntax::signature::Function;
use crate::syntax::tokens::hygienic;

impl State {
    /// See the runtime's `State::OUTLINE`.
    fn outline(&self, graph: &Graph) -> String {
        let mut lines: Vec<_> =
            self.variants.iter().map(|variant| format!("{} ->", variant.name)).collect();
        for node in &graph.nodes {
            if let Event::Exit(target) = node.event {
                lines[node.piece] += &format!(" {target}");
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
        let (name, world, child) = (&self.name, super::any_world(), hygienic("child"));
        let child_of = |piece: usize| {
            self.variants[piece].child.as_ref().filter(|_| function.yields.is_none())
        };
        let tween_of = |piece: usize| {
            let ty = |field: &Field| {
                program.locals[graph.scopes[field.scope].local].ty.to_token_stream()
            };
            let is_tween =
                |field: &&Field| ty(field).to_string() == quote!(co_rt::Tween).to_string();
            self.variants[piece]
                .fields
                .iter()
                .filter(|field| field.restore == Restore::Saved)
                .find(is_tween)
        };
        let tweens = resting.clone().filter_map(tween_of).map(|field| &field.ty);
        let mut bounds: Vec<_> =
            tweens.map(|ty| quote!(#ty: ::core::borrow::Borrow<co_rt::Tween>)).collect();
        let positions = resting.map(|piece| {
            if let Some(Field { name, .. }) = tween_of(piece) {
                let (pattern, index) = (self.peek_with(piece, None, &quote!(), &quote!(#name,)), syn::Index::from(piece));
                return quote!(#pattern => co_rt::Tweening(#index, ::core::borrow::Borrow::borrow(#name)),);
            }
            let pattern = self.peek(piece, child_of(piece).map(|_| &child));
            let index = syn::Index::from(piece);
            match graph.pieces[piece].origin {
                _ if child_of(piece).is_some() => {
                    quote!(#pattern => co_rt::Calling(#index, #child),)
                }
                Origin::Suspension(Suspension { condition: Some(_), .. }) => {
                    quote!(#pattern => co_rt::Testing(#index),)
                }
                _ => quote!(#pattern => co_rt::At(#index),),
            }
        });
        let children: Vec<_> =
            (0..self.variants.len()).filter_map(child_of).map(|it| &it.ty).collect();
        let mut methods = Vec::new();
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
        let frame_use = frame_use(program, graph)
            .map(|how| quote!(const FRAME_USE: co_rt::FrameUse = co_rt::FrameUse::#how;));
        let tree = tree(&children);
        let fingerprint = saved.map(SavedNames::constants);
        let (function_name, file) =
            (function.name(), quote_spanned!(function.signature.ident.span()=> ::core::file!()));
        quote! {
            impl<#world, #(#parameters),*> co_rt::State<#world> for #name<#(#parameters),*>
            where #(#children: co_rt::Script<#world>,)* #(#bounds,)*
            {
                type Children = #tree;
                const FUNCTION: co_rt::Source = (#function_name, #file, &[#lines]);
                const OUTLINE: &'static str = #outline;
                #defers #frame_use #fingerprint
                fn ended(finished: bool) -> Self {
                    if finished { Self::Finished } else { Self::Panicked }
                }
                fn position(&self) -> co_rt::Position<'_, #world> {
                    match self { #(#positions)* Self::Finished => co_rt::Finished, _ => co_rt::Panicked }
                }
                #(#methods)*
            }
        }
    }
}

/// The runtime's `Children`. A list would soon be nested too deeply for rustc.
fn tree(children: &[&Ident]) -> TokenStream {
    if children.len() < 2 {
        return quote!((#(#children,)*));
    }
    let (left, right) = children.split_at(children.len() / 2);
    let (left, right) = (tree(left), tree(right));
    quote!((#left, #right))
}

/// The runtime's `FrameUse`, if the body may do more with its frame than to read the delta.
fn frame_use(program: &Program, graph: &Graph) -> Option<TokenStream> {
    // A procedural macro can name it unseen.
    let uses_all = program.frame.is_some() && program.has_unknown_macro
        || program.subscribes
        || graph.nodes.iter().any(|node| match node.event {
            Event::Use { how: Use::Method(name, 0), .. }
                if lists("delta delta_secs real_delta", name) =>
            {
                false
            }
            Event::Use { local, .. } => Some(local) == program.frame,
            _ => false,
        });
    if uses_all { Some(quote!(All)) } else { program.tweens.then(|| quote!(Time)) }
}
