//! Prints the enum: its variants, their fields and its derives.

use std::collections::HashSet;
use std::fmt::Display;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};

use crate::analysis::flow::{Graph, PieceId};
use crate::ir::Program;
use crate::plan::{Field, Restore, SavedNames, State};
use crate::syntax::known::lists;
use crate::syntax::signature::{Function, Parameter};
use crate::syntax::tokens::near;
use crate::syntax::types::is_scalar;

/// The declaration.
impl ToTokens for Field {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { name, ty, .. } = self;
        if self.is_saved_array {
            let bound = bound(ty, "SaveArray", "LoadArray");
            tokens.extend(quote!(#[serde(
                serialize_with = "co_rt::SaveArray::save",
                deserialize_with = "co_rt::LoadArray::load",
                #bound,
            )]));
        }
        tokens.extend(quote!(#name: #ty));
    }
}

/// Has serde ask these traits of a field's type, rather than its own of each type parameter.
fn bound(ty: &impl Display, save: &str, load: &str) -> TokenStream {
    let (save, load) = (format!("{ty}: co_rt::{save}"), format!("{ty}: co_rt::{load}<'de>"));
    quote!(bound(serialize = #save, deserialize = #load))
}

pub fn derived_traits(function: &Function, private: &TokenStream) -> Vec<TokenStream> {
    let bound = |path: &syn::Path| {
        let name = &path.segments.last()?.ident;
        (name != "PartialEq" || !function.derives("Eq")).then(|| quote!(#private::derived::#name))
    };
    function.derives.iter().filter_map(bound).collect()
}

/// What those ask of each local. Their errors say what to write.
pub fn local_traits(function: &Function, private: &TokenStream) -> Vec<TokenStream> {
    let of_local = |bound: TokenStream| match bound.clone().into_iter().last() {
        Some(TokenTree::Ident(name)) if lists("Clone Serialize Deserialize", &name) => {
            quote!(#private::held::#name)
        }
        _ => bound,
    };
    derived_traits(function, private).into_iter().map(of_local).collect()
}

/// The derives that have a test in the runtime's `held!`. The others are checked as bounds.
const TESTS: [(&str, &str); 3] =
    [("Serialize", "can_be_saved"), ("Deserialize", "can_be_loaded"), ("Clone", "can_be_cloned")];

/// Whether `field` needs such a check.
pub fn is_checked_as_bound(function: &Function, field: &Field) -> bool {
    let tested = TESTS.iter().filter(|(derive, _)| function.derives(derive)).count();
    function.derives.len() > tested || field.is_saved_array
}

/// `value`, on its way into `field`. An error is shown at `span`.
pub fn held(function: &Function, field: &Field, value: TokenStream, span: Span) -> TokenStream {
    let tests =
        TESTS.iter().filter(|(derive, _)| function.derives(derive) && !field.is_saved_array);
    let tests: Vec<_> = tests.map(|(_, test)| Ident::new(test, near(span))).collect();
    if tests.is_empty() {
        value
    } else {
        quote_spanned!(near(span)=> co_rt::held!(#value #(, #tests)*))
    }
}

impl State {
    /// The pattern or the expression for the variant of `piece`, given those of its fields.
    pub fn variant(
        &self,
        piece: PieceId,
        residents: &TokenStream,
        own: &TokenStream,
    ) -> TokenStream {
        let (name, variant) = (&self.name, &self.variants[piece].name);
        match self.inner_of(piece) {
            Some(inner) => quote!(#name::Running { #residents at: #inner::#variant { #own } }),
            None if self.variants[piece].is_unit => quote!(#name::#variant),
            None => quote!(#name::#variant { #own }),
        }
    }

    /// A pattern that binds at most the child.
    pub fn peek(&self, piece: PieceId, child: Option<&Ident>) -> TokenStream {
        self.peek_with(piece, child, &quote!(), &quote!())
    }

    /// One that also has these patterns for fields.
    pub fn peek_with(
        &self,
        piece: PieceId,
        child: Option<&Ident>,
        residents: &TokenStream,
        fields: &TokenStream,
    ) -> TokenStream {
        let own =
            child.zip(self.variants[piece].child.as_ref()).map(|(binding, Field { name, .. })| {
                if name == binding { quote!(#binding,) } else { quote!(#name: #binding,) }
            });
        let (name, variant) = (&self.name, &self.variants[piece].name);
        match self.inner_of(piece) {
            Some(inner) => {
                quote!(#name::Running { at: #inner::#variant { #own #fields .. }, #residents .. })
            }
            None if self.variants[piece].is_unit => quote!(#name::#variant),
            None if own.is_some() && self.variants[piece].fields.is_empty() => {
                quote!(#name::#variant { #own })
            }
            None => quote!(#name::#variant { #own #fields .. }),
        }
    }

    pub fn start(&self, function: &Function) -> TokenStream {
        let fields = self.variants[0]
            .fields
            .iter()
            .zip(function.parameters.iter().filter(|p| !p.is_loan))
            .map(|(field @ Field { name, .. }, Parameter { received, ty, .. })| {
                let mut value = received.to_token_stream();
                if !is_scalar(ty) {
                    value = held(function, field, value, received.span());
                }
                if *name == value.to_string() { value } else { quote!(#name: #value) }
            });
        self.variant(0, &quote!(), &quote!(#(#fields),*))
    }

    fn parameters<'s>(fields: impl Iterator<Item = &'s Field>) -> Vec<&'s Ident> {
        let mut seen = HashSet::new();
        fields.map(|field| &field.ty).filter(|ty| seen.insert(*ty)).collect()
    }

    pub fn definition(&self, function: &Function, program: &Program, graph: &Graph) -> TokenStream {
        let all =
            || self.variants.iter().flat_map(|variant| variant.fields.iter().chain(&variant.child));
        let (name, parameters) = (&self.name, Self::parameters(all()));
        let uses_serde = function.uses_serde();
        let serde = |arguments: TokenStream| uses_serde.then(|| quote!(#[serde(#arguments)]));
        let (derives, skip) = (&function.derives, serde(quote!(skip)));
        let derive = (!derives.is_empty()).then(|| {
            let options = serde(quote!(crate = "co_rt::serde", deny_unknown_fields));
            quote!(#[derive(#(#derives),*)] #options)
        });
        let saved = uses_serde.then(|| {
            SavedNames::new(
                function,
                graph,
                self.variants.iter().map(|variant| variant.saved(program, graph)),
            )
        });
        let print = |piece: PieceId| {
            let variant = &self.variants[piece];
            let mut fields: Vec<_> = variant
                .fields
                .iter()
                .filter(|f| f.restore != Restore::Resident)
                .chain(&variant.child)
                .collect();
            // Fields drop from first to last, locals from last to first.
            if piece > 0 {
                fields.reverse();
            }
            let names = saved.as_ref().and_then(|saved| saved.attribute(piece));
            let attribute = names.map_or_else(|| skip.clone(), serde);
            let name = &variant.name;
            if variant.is_unit { quote!(#name) } else { quote!(#attribute #name { #(#fields),* }) }
        };
        // Those that serde skips come last: in a binary format it misnumbers the variants after one.
        let listed = |is_inside, is_resting| {
            let is_meant = move |&piece: &PieceId| {
                (self.variants[piece].is_inside, graph.pieces[piece].origin.is_resting())
                    == (is_inside, is_resting)
                    && self.variants[piece].is_declared
            };
            let variants = (0..self.variants.len()).filter(is_meant).map(print);
            quote!(#(#variants,)*)
        };
        let inside = || self.variants.iter().filter(|variant| variant.is_inside);
        let (running, inner) = self
            .inner
            .as_ref()
            .zip(inside().next())
            .map(|(inner, first)| {
                let is_resident = |field: &&Field| field.restore == Restore::Resident;
                let residents = first.fields.iter().rev().filter(is_resident);
                let own = inside().flat_map(|variant| variant.fields.iter().chain(&variant.child));
                let (own, resting, passing) = (
                    Self::parameters(own.filter(|field| !is_resident(field))),
                    listed(true, true),
                    listed(true, false),
                );
                let ty = quote!(#inner<#(#own),*>);
                let bound = bound(&ty, "serde::Serialize", "serde::Deserialize");
                let bound = serde(quote!(#bound, deserialize_with = "co_rt::load_state"));
                (
                    quote!(Running { #bound at: #ty, #(#residents),* },),
                    quote!(#derive enum #ty { #resting #passing #skip Stepping }),
                )
            })
            .unzip();
        let (resting, passing) = (listed(false, true), listed(false, false));
        let enums = quote!(#derive enum #name<#(#parameters),*> { #resting #running Finished, Panicked, #passing } #inner);
        let traits = local_traits(function, &quote!(co_rt));
        let check = all()
            .any(|field| is_checked_as_bound(function, field))
            .then(|| quote!(fn needed_by_derive<T: #(#traits)+*>(_: &T) {}));
        let owned = self.owned(function, graph, &parameters);
        let feature = uses_serde.then(|| quote!(co_rt::require_serde_feature!();));
        let description = self.description(function, program, graph, &parameters, saved.as_ref());
        quote!(#feature #enums #description #owned #check)
    }

    /// Tells a parent that could do without lending whether it is sure to work.
    fn owned(
        &self,
        function: &Function,
        graph: &Graph,
        parameters: &[&Ident],
    ) -> Option<TokenStream> {
        let has_child = self.variants.iter().any(|variant| variant.child.is_some());
        let is_in_any_world = function.yields.is_none() && function.world().is_none();
        if !function.takes_loans() || has_child && (is_in_any_world || function.is_generic()) {
            return None;
        }
        let in_doubt = self.variants.iter().zip(&graph.pieces).flat_map(|(variant, piece)| {
            let fields = variant.fields.iter();
            let fields =
                fields.filter(|field| function.is_generic() || graph.scopes[field.scope].from_loan);
            fields.chain(variant.child.iter().filter(|_| piece.child_from_loan))
        });
        let (name, in_doubt) = (&self.name, Self::parameters(in_doubt));
        Some(
            quote!(impl<#(#parameters),*> co_rt::Owned for #name<#(#parameters),*> where #(#in_doubt: co_rt::Owned),* {}),
        )
    }
}
