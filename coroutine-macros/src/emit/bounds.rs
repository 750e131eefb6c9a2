//! The bounds that a function's derives put on its generic parameters, so that users need not.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Signature, Type, TypeParamBound, parse_quote};

use super::state::{derived_traits, local_traits};
use crate::syntax::known::lists;
use crate::syntax::signature::{Function, Parameter};
use crate::syntax::{tokens, types};

/// Types that have a derived trait only if what they hold has it.
const HOLDERS: &str = "Box Option Vec VecDeque";

/// Traits that do not imply `DeserializeOwned`, which rustc finds ambiguous beside a looser bound.
const UNRELATED_TO_SERDE: &str = "AsRef Clone Copy Debug Display Fn FnMut FnOnce Into ToString";

/// Adds bounds to each `impl Trait` that is stored by value.
struct Bounder<'a> {
    strict: &'a [TokenStream],
    /// These take a `&'static str` too.
    loose: &'a [TokenStream],
}

fn is_unrelated_to_serde(bound: &TypeParamBound) -> bool {
    let TypeParamBound::Trait(bound) = bound else { return true };
    bound.path.segments.last().is_some_and(|last| lists(UNRELATED_TO_SERDE, &last.ident))
}

impl VisitMut for Bounder<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(any) => {
                let is_loose = any.bounds.iter().all(is_unrelated_to_serde);
                let traits = if is_loose { self.loose } else { self.strict };
                traits.iter().for_each(|bound| any.bounds.push(parse_quote!(#bound)));
            }
            Type::Path(path)
                if path.path.segments.last().is_some_and(|last| lists(HOLDERS, &last.ident)) =>
            {
                visit_mut::visit_type_mut(self, ty);
            }
            Type::Array(_) | Type::Paren(_) | Type::Tuple(_) => visit_mut::visit_type_mut(self, ty),
            _ => {}
        }
    }
}

/// A machine holds its parameters, and `held` are other types that it does.
pub fn add_derived_bounds(function: &Function, signature: &mut Signature, held: &[Type]) {
    let runtime = &function.runtime;
    let private = quote!(#runtime::__private);
    let (traits, loose) = (derived_traits(function, &private), local_traits(function, &private));
    if traits.is_empty() || function.body.is_none() {
        return;
    }
    let generics: Vec<_> =
        function.signature.generics.type_params().map(|generic| &generic.ident).collect();
    let is_generic = |ty: &&Type| {
        types::is_spelled_out(ty)
            && !crate::syntax::loans::may_borrow(ty)
            && !types::is_long_array(ty)
            && generics.iter().any(|name| tokens::count_ident(ty.to_token_stream(), name) > 0)
    };
    // A closure that can be lent is neither saved nor printed.
    let clone = Vec::from_iter(function.derives("Clone").then(|| quote!(#private::derived::Clone)));
    let of = |parameter: &Parameter| parameter.callback.as_ref().map(|_| &clone);
    let stored = function.parameters.iter().map(|it| (&it.ty, of(it)));
    let stored = stored.chain(held.iter().map(|ty| (ty, None)));
    for (ty, traits) in stored.map(|(ty, own)| (ty, own.unwrap_or(&traits))) {
        if !is_generic(&ty) || traits.is_empty() {
            continue;
        }
        // Clippy objects to a parameter that has bounds in two places.
        let mut bounded = signature.generics.type_params_mut().filter(|p| !p.bounds.is_empty());
        if let Some(own) = bounded.find(|p| p.ident == ty.to_token_stream().to_string()) {
            traits.iter().for_each(|bound| own.bounds.push(parse_quote!(#bound)));
        } else {
            drop(bounded);
            signature.generics.make_where_clause().predicates.push(parse_quote!(#ty: #(#traits)+*));
        }
    }
    for (input, parameter) in signature.inputs.iter_mut().zip(&function.parameters) {
        if let FnArg::Typed(typed) = input {
            let [strict, loose] = [&traits, &loose].map(|all| of(parameter).unwrap_or(all));
            Bounder { strict, loose }.visit_type_mut(&mut typed.ty);
        }
    }
}

/// A child that is lent to has to be `'static`, and the types of its own children name the world.
/// No scheduler takes any other world, so this only spares the user the bound.
pub fn make_world_static(function: &Function, signature: &mut Signature, world: &TokenStream) {
    let call = quote::format_ident!("yield_from");
    if function.body.clone().is_some_and(|body| tokens::count_ident(body, &call) == 0) {
        return;
    }
    let syn::Generics { params, where_clause, .. } = &mut signature.generics;
    for parameter in params.iter_mut() {
        let syn::GenericParam::Type(own) = parameter else { continue };
        if tokens::count_ident(world.clone(), &own.ident) == 0 {
            continue;
        }
        // Clippy objects to a parameter that has bounds in two places.
        let name = &own.ident;
        match where_clause.as_mut().filter(|_| own.bounds.is_empty()) {
            Some(clause) => clause.predicates.push(parse_quote!(#name: 'static)),
            None => own.bounds.push(parse_quote!('static)),
        }
    }
}
