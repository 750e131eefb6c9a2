//! The enum: the names of its variants, and the names and types of their fields.

use std::collections::HashMap;

use proc_macro2::Ident;
use quote::{ToTokens, format_ident};

use super::names::{Unique, variant_names};
use super::saved_names::SavedVariant;
use super::{Layout, Restore, ScopeId};
use crate::analysis::flow::{Graph, PieceId};
use crate::ir::{Program, Role};
use crate::syntax::signature::Function;
use crate::syntax::tokens::{any_world, upper_camel_case};

#[derive(Clone)]
pub struct Field {
    pub name: Ident,
    pub ty: Ident,
    pub scope: ScopeId,
    pub restore: Restore,
    /// It is to be saved, and may be longer than serde allows.
    pub is_saved_array: bool,
}

pub struct Variant {
    pub name: Ident,
    /// In the order of declaration.
    pub fields: Vec<Field>,
    pub child: Option<Field>,
    pub is_inside: bool,
    /// It is in the enum, and not just in the outline.
    pub is_declared: bool,
    /// It has no braces.
    pub is_unit: bool,
}

impl Variant {
    pub fn field(&self, scope: ScopeId, restore: Restore) -> Option<&Field> {
        self.fields.iter().find(|field| (field.scope, field.restore) == (scope, restore))
    }

    pub fn saved<'a>(&'a self, program: &'a Program, graph: &Graph) -> SavedVariant<'a> {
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

impl State {
    pub fn new(function: &Function, program: &Program, graph: &Graph, layout: &Layout) -> Self {
        let named = |suffix| {
            format_ident!(
                "{}",
                function.names.fresh(&(upper_camel_case(&function.name()) + suffix)).to_string()
            )
        };
        let (name, inner) = (named("State"), (!layout.residents.is_empty()).then(|| named("At")));
        let (mut types, mut type_of) = (Unique::default(), HashMap::new());
        for taken in [Some(&name), inner.as_ref(), Some(&any_world())].into_iter().flatten() {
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

    /// The inner enum, if the variant of `piece` is in it.
    pub fn inner_of(&self, piece: PieceId) -> Option<&Ident> {
        self.inner.as_ref().filter(|_| self.variants[piece].is_inside)
    }
}
