//! What the spelling of a type tells a macro that sees no types.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, PathArguments, Type};

use crate::syntax::known::{COLLECTIONS, SCALARS, SMALL, WITH_PLACEHOLDER, lists};

pub fn unwrapped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => unwrapped(&group.elem),
        Type::Paren(paren) => unwrapped(&paren.elem),
        _ => ty,
    }
}

fn last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    match unwrapped(ty) {
        Type::Path(path) if path.qself.is_none() => path.path.segments.last(),
        _ => None,
    }
}

pub fn first_argument(ty: &Type) -> Option<&Type> {
    match &last_segment(ty)?.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first()? {
            GenericArgument::Type(argument) => Some(argument),
            _ => None,
        },
        _ => None,
    }
}

pub fn is_scalar(ty: &Type) -> bool {
    last_segment(ty).is_some_and(|segment| lists(SCALARS, &segment.ident))
}

/// An array is long if its length is above 32, or is not a literal.
fn is_long(len: &syn::Expr) -> bool {
    !len.to_token_stream().to_string().parse::<u8>().is_ok_and(|len| len <= 32)
}

pub fn is_long_array(ty: &Type) -> bool {
    matches!(unwrapped(ty), Type::Array(array) if is_long(&array.len))
}

pub fn makes_long_array(value: &syn::Expr) -> bool {
    match value {
        syn::Expr::Repeat(array) => is_long(&array.len),
        syn::Expr::Group(group) => makes_long_array(&group.expr),
        _ => false,
    }
}

/// Whether `ty` certainly has no destructor.
pub fn is_plain(ty: &Type) -> bool {
    match unwrapped(ty) {
        Type::Reference(_) | Type::Ptr(_) | Type::FnPtr(_) => true,
        Type::Array(array) => is_plain(&array.elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(is_plain),
        other => is_scalar(other),
    }
}

/// Whether `ty` leaves nothing to inference.
pub fn is_spelled_out(ty: &Type) -> bool {
    let mut is_whole = true;
    crate::syntax::tokens::each_ident(ty.to_token_stream(), &mut |name| {
        is_whole &= name != "_" && name != "impl"
    });
    is_whole
}

/// Whether calling a `ty` consumes it.
pub fn is_fn_once(ty: &Type) -> bool {
    let boxed =
        first_argument(ty).filter(|_| last_segment(ty).is_some_and(|last| last.ident == "Box"));
    let bounds = match unwrapped(boxed.unwrap_or(ty)) {
        Type::ImplTrait(any) => &any.bounds,
        Type::TraitObject(any) => &any.bounds,
        _ => return false,
    };
    let has = |names: &str| {
        bounds.iter().any(|bound| {
            matches!(bound, syn::TypeParamBound::Trait(bound)
                if bound.path.segments.last().is_some_and(|last| lists(names, &last.ident)))
        })
    };
    has("FnOnce AsyncFnOnce") && !has("Fn FnMut AsyncFn AsyncFnMut")
}

/// Whether `ty` is spelled as a standard collection, or a reference to one.
pub fn is_collection(ty: &Type) -> bool {
    match unwrapped(ty) {
        Type::Reference(reference) => is_collection(&reference.elem),
        Type::Array(_) | Type::Slice(_) => true,
        other => last_segment(other).is_some_and(|last| lists(COLLECTIONS, &last.ident)),
    }
}

pub fn makes_collection(value: &syn::Expr) -> bool {
    let names_one = |tokens| {
        let mut found = false;
        crate::syntax::tokens::each_ident(tokens, &mut |name| found |= lists(COLLECTIONS, name));
        found
    };
    match value {
        syn::Expr::Array(_) | syn::Expr::Repeat(_) => true,
        syn::Expr::Macro(call) => call.mac.path.is_ident("vec") || call.mac.path.is_ident("format"),
        syn::Expr::Call(call) => matches!(&*call.func, syn::Expr::Path(function)
            if function.path.segments.iter().any(|segment| lists(COLLECTIONS, &segment.ident))),
        syn::Expr::MethodCall(call) => {
            lists("to_string to_vec", &call.method)
                || call.method == "collect" && names_one(call.turbofish.to_token_stream())
        }
        _ => false,
    }
}

pub fn is_small_name(name: &syn::Ident) -> bool {
    lists(SMALL, name) || lists(SCALARS, name)
}

pub fn is_small(ty: &Type) -> bool {
    match unwrapped(ty) {
        Type::Reference(_) | Type::Ptr(_) | Type::FnPtr(_) => true,
        Type::Tuple(tuple) => tuple.elems.iter().all(is_small),
        other => last_segment(other).is_some_and(|segment| is_small_name(&segment.ident)),
    }
}

/// Whether the runtime can make a `ty` out of nothing, with no visible effect. See its `Exit`.
pub fn has_placeholder(ty: &Type) -> bool {
    match (unwrapped(ty), last_segment(ty)) {
        (Type::Tuple(tuple), _) => tuple.elems.is_empty(),
        (_, Some(segment)) if segment.ident == "Result" => {
            first_argument(ty).is_some_and(has_placeholder)
        }
        (_, Some(segment)) => lists(WITH_PLACEHOLDER, &segment.ident) || is_scalar(ty),
        _ => false,
    }
}

/// `ty` as a `let` or a closure may spell it: with `_` for each `impl Trait`.
pub fn nameable(ty: &Type) -> Type {
    struct Infer;
    impl VisitMut for Infer {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(_) => *ty = syn::parse_quote!(_),
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }
    let mut ty = ty.clone();
    Infer.visit_type_mut(&mut ty);
    ty
}
