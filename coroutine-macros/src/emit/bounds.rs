//! The bounds that a function's derives put on its generic parameters, so that users need not.

use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Signature, Type, parse_quote};

use super::state::derived_traits;
use crate::function::Function;
use crate::{tokens, types};

/// Adds bounds to each `impl Trait` that is stored by value.
struct Bounder<'a>(&'a [proc_macro2::TokenStream]);

impl VisitMut for Bounder<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(any) => {
                self.0.iter().for_each(|bound| any.bounds.push(parse_quote!(#bound)))
            }
            Type::Reference(_) => {}
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// A machine holds its parameters, and `held` are other types that it does.
pub fn add_derived_bounds(function: &Function, signature: &mut Signature, held: &[Type]) {
    let runtime = &function.runtime;
    let traits = derived_traits(function, &quote!(#runtime::__private));
    if traits.is_empty() || function.body.is_none() {
        return;
    }
    let generics: Vec<_> =
        function.signature.generics.type_params().map(|generic| &generic.ident).collect();
    let is_generic = |ty: &&Type| {
        types::is_spelled_out(ty)
            && !crate::loans::may_borrow(ty)
            && !types::is_long_array(ty)
            && generics.iter().any(|name| tokens::count_ident(ty.to_token_stream(), name) > 0)
    };
    let stored = function.parameters.iter().map(|parameter| &parameter.ty).chain(held);
    for ty in stored.filter(is_generic) {
        signature.generics.make_where_clause().predicates.push(parse_quote!(#ty: #(#traits)+*));
    }
    for input in &mut signature.inputs {
        if let FnArg::Typed(typed) = input {
            Bounder(&traits).visit_type_mut(&mut typed.ty);
        }
    }
}
