//! The enum: its variants, their fields and its derives.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::names::{Unique, variant_names};
use super::saved_names::{SavedNames, SavedVariant};
use crate::analysis::flow::{Graph, PieceId};
use crate::ir::{Program, Role};
use crate::plan::{Layout, Restore, ScopeId};
use crate::syntax::known::lists;
use crate::syntax::signature::{Function, Parameter};
use crate::syntax::tokens::{near, upper_camel_case};
use crate::syntax::types::is_scalar;

#[derive(Clone)]
pub struct Field {
    pub name: Ident,
    pub ty: Ident,
    pub scope: ScopeId,
    pub restore: Restore,
    /// It is to be saved, and may be longer than serde allows.
    pub is_saved_array: bool,
}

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

pub struct Variant {
    pub name: Ident,
    /// In the order of declaration.
    pub fields: Vec<Field>,
    pub child: Option<Field>,
    is_inside: bool,
    /// It is in the enum, and not just in the outline.
    is_declared: bool,
    /// It has no braces.
    is_unit: bool,
}

impl Variant {
    pub fn field(&self, scope: ScopeId, restore: Restore) -> Option<&Field> {
        self.fields.iter().find(|field| (field.scope, field.restore) == (scope, restore))
    }

    fn saved<'a>(&'a self, program: &'a Program, graph: &Graph) -> SavedVariant<'a> {
        let field = |field: &'a Field| {
            let local = &program.locals[graph.scopes[field.scope].local];
            (&field.name, local, matches!(field.restore, Restore::Slot(_)))
        };
        let named = self.fields.iter().filter(|field| field.restore != Restore::Lodged);
        SavedVariant { fields: named.map(field).collect() }
    }
}

pub struct State {
    pub name: Ident,
    /// The enum inside `Running`, if there are residents.
    pub inner: Option<Ident>,
    pub variants: Vec<Variant>,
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
    /// Whether a variant holds the function's result.
    pub fn holds_result(&self, function: &Function, program: &Program, graph: &Graph) -> bool {
        let mut locals = self
            .variants
            .iter()
            .flat_map(|variant| &variant.fields)
            .map(|field| graph.scopes[field.scope].local);
        locals.any(|local| {
            program.result == Some(local)
                || program.locals[local].ty.to_token_stream().to_string()
                    == function.output.to_token_stream().to_string()
        })
    }

    pub fn new(function: &Function, program: &Program, graph: &Graph, layout: &Layout) -> Self {
        let named = |suffix| {
            format_ident!(
                "{}",
                function.names.fresh(&(upper_camel_case(&function.name()) + suffix)).to_string()
            )
        };
        let (name, inner) = (named("State"), (!layout.residents.is_empty()).then(|| named("At")));
        let (mut types, mut type_of) = (Unique::default(), HashMap::new());
        for taken in [Some(&name), inner.as_ref(), Some(&super::any_world())].into_iter().flatten()
        {
            types.name(&taken.to_string());
        }
        let variants = variant_names(graph).into_iter().enumerate().map(|(piece, name)| {
            let (variant, is_call) =
                (&layout.variants[piece], graph.pieces[piece].origin.is_call());
            let (mut names, mut fields) = (Unique::default(), Vec::new());
            inner.iter().for_each(|_| _ = names.name("at"));
            // Residents are named first, to have the same names beside every variant.
            let is_field = |pass, restore| {
                matches!(
                    (pass, restore),
                    (0, Restore::Resident)
                        | (1, Restore::Saved | Restore::Slot(_))
                        | (2, Restore::Lodged)
                )
            };
            for (scope, restore) in [0, 1, 2].into_iter().flat_map(|pass| {
                variant
                    .restores
                    .iter()
                    .copied()
                    .filter(move |(_, restore)| is_field(pass, *restore))
            }) {
                let local = &program.locals[graph.scopes[scope].local];
                let (slot, suffix) = match restore {
                    Restore::Lodged if local.loan.is_some() => continue,
                    Restore::Lodged => (Some(usize::MAX - type_of.len()), "Lent"),
                    Restore::Slot(slot) => (Some(slot), "Kept"),
                    _ => (None, ""),
                };
                let is_saved_array = local.is_long_array && slot.is_none() && function.uses_serde();
                // Without its number, a hidden local keeps its name in saves when another is added.
                let (name, is_hidden) = (local.name.to_string(), local.role != Role::User);
                let local = name.trim_end_matches(|char: char| is_hidden && char.is_ascii_digit());
                let ty = type_of
                    .entry((scope, slot))
                    .or_insert_with(|| types.name(&(upper_camel_case(local) + suffix)));
                fields.push(Field {
                    name: names.name(local),
                    ty: ty.clone(),
                    scope,
                    restore,
                    is_saved_array,
                });
            }
            fields.sort_by_key(|field| field.scope);
            let child = is_call.then(|| Field {
                name: names.name("child"),
                ty: types.name(&name.to_string()),
                scope: usize::MAX,
                restore: Restore::Saved,
                is_saved_array: false,
            });
            let (is_inside, is_declared) = (variant.is_inside, layout.relays.has_variant(piece));
            let is_unit = fields.is_empty() && child.is_none() && !function.uses_serde();
            Variant { name, fields, child, is_inside, is_declared, is_unit }
        });
        Self { variants: variants.collect(), name, inner }
    }

    /// The inner enum, if the variant of `piece` is in it.
    pub fn inner_of(&self, piece: PieceId) -> Option<&Ident> {
        self.inner.as_ref().filter(|_| self.variants[piece].is_inside)
    }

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
