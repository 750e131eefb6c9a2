//! Prints the function: its new signature, the enum, and the closure that takes one step.
//!
//! A macro sees no types, so the enum has a type parameter for each local, and the step is a
//! closure in which rustc infers them all.

mod locals;
mod pieces;
mod plain;
mod state;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Pat, Type};

use crate::flow::{Graph, PieceId};
use crate::function::{Function, Parameter};
use crate::layout::Layout;
use crate::tree::{Program, TargetId};
use crate::{tokens, types};

fn hygienic(name: &str) -> Ident {
    format_ident!("{name}", span = Span::mixed_site())
}

pub fn step_name() -> Ident {
    hygienic("step")
}

pub fn returned_name() -> Ident {
    hygienic("returned")
}

struct Emitter<'a> {
    function: &'a Function,
    program: &'a Program,
    graph: &'a Graph<'a>,
    layout: &'a Layout<'a>,
    state: state::State,
    /// The piece being printed.
    piece: PieceId,
    /// The loops, and as `None` the labelled blocks, around the code being printed.
    breakable: Vec<Option<TargetId>>,
    /// Plain loops without a label that turned out to need one.
    labelled: std::collections::HashSet<TargetId>,
    /// Fields whose derived traits have been checked.
    checked: std::collections::HashSet<Ident>,
}

pub fn machine(
    function: &Function,
    program: &Program,
    graph: &Graph,
    layout: &Layout,
) -> TokenStream {
    let state = state::State::new(function, program, graph, layout);
    let (definition, start) = (state.definition(function, program, graph), state.start(function));
    let (breakable, labelled, checked) = Default::default();
    let mut emitter =
        Emitter { function, program, graph, layout, state, piece: 0, breakable, labelled, checked };
    let (hoisted, step) = (&program.hoisted, emitter.step());
    // With one child at most, inlining cannot make the code grow exponentially.
    let is_small = graph.nodes.len() < 200
        && emitter.state.variants.iter().filter(|variant| variant.child.is_some()).count() < 2;
    let machine = construction(function, &start, &quote!(#(#hoisted)* #step), is_small);
    with_body(function, &quote!(#definition #machine))
}

/// A trait method without a body.
pub fn declaration(function: &Function) -> TokenStream {
    let header = header(function);
    quote!(#header;)
}

/// The errors, beside a function that keeps callers and the editor working: it has the right
/// signature, and holds the body as written.
pub fn broken(function: &Function, errors: Vec<syn::Error>) -> TokenStream {
    let mut output: TokenStream = errors.into_iter().map(syn::Error::into_compile_error).collect();
    let Some(body) = function.body.clone() else {
        return [output, declaration(function)].into_iter().collect();
    };
    let world = world(function);
    let output_of = if function.yields.is_some() {
        quote!(co_rt::inert::return_of)
    } else {
        quote!(co_rt::inert::output_of::<#world, _>)
    };
    let body = tokens::edit_lists(tokens::rename_self(body, &function.this), &mut |list| {
        for index in (0..list.len()).rev() {
            if let TokenTree::Ident(name) = &list[index]
                && types::lists("yield_ yield_from wait_until wait_while defer", name)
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
    let (result, exit) = (types::nameable(&function.output), exit_type(function));
    let kind = context_kind(function, &quote!(co_rt));
    let machine = match &function.yields {
        Some(_) => {
            quote!(co_rt::generator::<#kind, _, _, _, _>(co_rt::Broken, || co_rt::generator_step(co_rt::Inferred, |_, _, _| -> #exit { co_rt::any() })))
        }
        None => {
            quote!(co_rt::script(co_rt::Broken, || co_rt::script_step(co_rt::Inferred, |_, _, _, _| -> #exit { co_rt::any() }), |_| co_rt::any()))
        }
    };
    let unused = quote!(#[allow(warnings)] let _ = || -> #result { #(#parameters)* #body };);
    output.extend(with_body(function, &quote!(#unused #[allow(warnings)] return #machine;)));
    output
}

fn with_body(function: &Function, body: &TokenStream) -> TokenStream {
    let (header, runtime) = (header(function), &function.runtime);
    quote!(#header { use #runtime::__private as co_rt; #body })
}

fn any_world() -> Ident {
    format_ident!("AnyWorld")
}

fn world(function: &Function) -> TokenStream {
    function.world().map_or_else(|| any_world().into_token_stream(), ToTokens::to_token_stream)
}

/// What a generator is given at each resume, as one of the runtime's `Context` types.
fn context_kind(function: &Function, private: &TokenStream) -> TokenStream {
    match function.context.as_ref().map(|context| types::unwrapped(&context.ty)) {
        None => quote!(()),
        Some(Type::Reference(syn::TypeReference { lifetime: None, mutability, elem, .. })) => {
            if mutability.is_some() {
                quote!(#private::Lent<#elem>)
            } else {
                quote!(#private::Shared<#elem>)
            }
        }
        Some(value) => quote!(#private::Sent<#value>),
    }
}

fn header(function: &Function) -> TokenStream {
    let Function { attributes, visibility, runtime, output, .. } = function;
    let (private, mut signature) = (quote!(#runtime::__private), function.signature.clone());
    let mut bounds = Vec::new();
    if let Some(yields) = &function.yields {
        let context = context_kind(function, &private);
        bounds.push(quote!(#runtime::Coroutine<#context, Yield = #yields, Return = #output>));
        bounds.extend(
            function.context.is_none().then(|| quote!(::core::iter::Iterator<Item = #yields>)),
        );
    } else {
        let world = world(function);
        bounds.push(quote!(#runtime::Script<#world, Output = #output>));
        if function.world().is_none() {
            signature.generics.params.push(syn::parse_quote!(#world));
        }
    }
    bounds.extend(state::derived_traits(function, &private));
    let opaque = tokens::located(quote!(impl #(#bounds)+*), signature.ident.span());
    signature.output =
        syn::ReturnType::Type(<syn::Token![->]>::default(), Box::new(Type::Verbatim(opaque)));
    quote!(#(#attributes)* #visibility #signature)
}

/// The name under which the step closure receives a lent parameter.
fn lent_name(parameter: Option<&Parameter>, fallback: &str) -> Ident {
    match parameter.map(|parameter| &parameter.pattern) {
        Some(Pat::Ident(name)) => name.ident.clone(),
        _ => hygienic(fallback),
    }
}

fn lent_parameter(parameter: Option<&Parameter>, fallback: &str) -> TokenStream {
    match parameter {
        Some(Parameter { pattern: Pat::Ident(name), ty, .. }) => quote!(#name: #ty),
        Some(Parameter { ty, .. }) => {
            let name = hygienic(fallback);
            quote!(#name: #ty)
        }
        None => hygienic(fallback).into_token_stream(),
    }
}

/// What the step closure returns.
fn exit_type(function: &Function) -> TokenStream {
    let output = types::nameable(&function.output);
    if function.returns_natively() { quote!(#output) } else { quote!(co_rt::Outcome<#output>) }
}

/// The call that makes the machine out of its first state and the body of its step closure.
fn construction(
    function: &Function,
    start: &TokenStream,
    body: &TokenStream,
    is_small: bool,
) -> TokenStream {
    let inline = if is_small {
        quote!(#[cfg_attr(not(debug_assertions), inline(always))])
    } else {
        quote!(#[inline])
    };
    let (state, step, exit) = (hygienic("state"), step_name(), exit_type(function));
    let context = lent_parameter(function.context.as_ref(), "context");
    let span = Span::call_site().located_at(function.signature.ident.span());
    if let Some(yields) = &function.yields {
        let (kind, yields) = (context_kind(function, &quote!(co_rt)), types::nameable(yields));
        let is_sent =
            function.context.as_ref().is_some_and(|context| !types::is_plain(&context.ty));
        let context = if is_sent { hygienic("input").into_token_stream() } else { context };
        return quote_spanned! {span=>
            co_rt::generator::<#kind, #yields, _, _, _>(#start, || co_rt::generator_step(co_rt::Inferred, #inline |#state, #context, #step| -> #exit { #body }))
        };
    }
    let (world, frame) = (world(function), lent_parameter(function.frame.as_ref(), "frame"));
    let abilities = if function.returns_unit() {
        quote!(co_rt::unit_abilities)
    } else {
        quote!(|output| co_rt::abilities!(output))
    };
    quote_spanned! {span=>
        co_rt::script::<#world, _, _, _, _>(#start, || co_rt::script_step(co_rt::Inferred, #inline |#state, #context, #frame, #step| -> #exit { #body }), #abilities)
    }
}
