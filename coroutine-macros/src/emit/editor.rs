//! Prints the body as it was written, for editors to find their way in.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use super::{context_kind, declaration, loans_parameter, with_body, with_loans, world};
use crate::syntax::known::{OUR_MACROS, lists};
use crate::syntax::signature::Function;
use crate::syntax::{tokens, types};

/// The errors, beside a function that keeps callers and the editor working: it has the right
/// signature, and holds the body as written.
pub fn broken(function: &Function, errors: Vec<syn::Error>) -> TokenStream {
    let mut output: TokenStream = errors.into_iter().map(syn::Error::into_compile_error).collect();
    let Some(body) = function.body.clone() else {
        return [output, declaration(function)].into_iter().collect();
    };
    let (exit, loans) = (function.exit(), loans_parameter(function));
    let kind = context_kind(function, &quote!(co_rt));
    let (make, closures) = super::constructor(function, Span::call_site());
    let machine = match &function.yields {
        Some(_) => {
            quote!(co_rt::#make(co_rt::Inferred::<(#kind, _)>, #closures co_rt::Broken, || co_rt::generator_step(co_rt::Inferred, #exit, |_, _, _, #loans| co_rt::any())))
        }
        None => {
            quote!(co_rt::#make(co_rt::Inferred, #closures co_rt::Broken, || co_rt::script_step(co_rt::Inferred, #exit, |_, _, _, _, #loans| co_rt::any()), |_| co_rt::any()))
        }
    };
    let machine = with_loans(function, machine);
    let unused = unused_copy(function, tokens::rename_self(body, &function.this));
    output.extend(with_body(function, &[], &quote!(#unused #[allow(warnings)] return #machine;)));
    output
}

/// Each piece of the step binds its locals anew, so a rename would otherwise miss those in the others.
pub fn copy_for_renaming(function: &Function) -> TokenStream {
    // rustc would only spend time on it.
    let is_for_editor = proc_macro::is_available() && !tokens::is_in_rustc();
    let Some(mut body) = function.body.clone().filter(|_| is_for_editor) else { return quote!() };
    if function.names.is_taken("self") {
        // rustc parses the copy too, and a method that is declared in it would have lost its `self`.
        let has = |word| tokens::count_ident(body.clone(), &format_ident!("{word}")) > 0;
        if has("fn") && has("self") {
            return quote!();
        }
        body = tokens::rename_self(body, &function.this);
    }
    let copy = unused_copy(function, body);
    quote!(#[allow(unexpected_cfgs)] { #[cfg(rust_analyzer)] #copy })
}

/// A statement that holds the body, with stand-ins for our macros, and never runs it.
fn unused_copy(function: &Function, body: TokenStream) -> TokenStream {
    let world = world(function);
    let output_of = if function.yields.is_some() {
        quote!(co_rt::inert::return_of)
    } else {
        quote!(co_rt::inert::output_of::<#world, _>)
    };
    let body = tokens::edit_lists(body, &mut |list| {
        for index in (0..list.len()).rev() {
            if let TokenTree::Ident(name) = &list[index]
                && (lists(OUR_MACROS, name) || lists("subscribe tween", name))
                && tokens::is_punct(list.get(index + 1), '!')
                && !tokens::is_punct(index.checked_sub(1).map(|before| &list[before]), ':')
            {
                if let (true, Some(TokenTree::Group(child))) =
                    (name == "yield_from", list.get(index + 2))
                {
                    let (delimiter, span, child) =
                        (child.delimiter(), child.span(), child.stream());
                    list.splice(
                        index + 2..=index + 2,
                        tokens::group(delimiter, span, quote!([#output_of] #child)),
                    );
                }
                list.splice(index..index, quote!(co_rt::inert::));
            }
        }
    });
    let parameters =
        function.parameters.iter().chain(&function.context).chain(&function.frame).map(
            |parameter| {
                let (pattern, ty) = (&parameter.pattern, types::nameable(&parameter.ty));
                let value = if function.parameters.iter().any(|p| std::ptr::eq(p, parameter)) {
                    parameter.received.to_token_stream()
                } else {
                    quote!(co_rt::any())
                };
                quote!(let #pattern: #ty = #value;)
            },
        );
    let result = types::nameable(&function.output);
    quote!(#[allow(warnings)] let _ = || -> #result { #(#parameters)* #body };)
}
