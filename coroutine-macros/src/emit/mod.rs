//! Prints the function: its new signature, the enum, and the closure that takes one step.
//!
//! A macro sees no types, so the enum has a type parameter for each local, and the step is a
//! closure in which rustc infers them all.

mod bounds;
mod calls;
mod description;
mod editor;
mod lending;
mod lines;
mod locals;
mod pieces;
mod plain;
mod restore;
mod slots;
mod state;
mod step;
mod store;
mod tables;
mod views;

pub use editor::broken;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Pat, Type};

use crate::analysis::flow::{Graph, PieceId};
use crate::ir::{LocalId, Program, TargetId};
use crate::plan::{Layout, State};
use crate::syntax::signature::{Function, Parameter};
use crate::syntax::tokens::{any_world, hygienic, step_name};
use crate::syntax::{tokens, types};

struct Emitter<'a> {
    function: &'a Function,
    program: &'a Program,
    graph: &'a Graph<'a>,
    layout: &'a Layout<'a>,
    state: State,
    /// The piece being printed.
    piece: PieceId,
    /// The loops, and as `None` the labelled blocks, around the code being printed.
    breakable: Vec<Option<TargetId>>,
    /// Where the jumps go that the tokens being printed make out of themselves.
    targets: Vec<lines::Target>,
    /// Plain loops without a label that turned out to need one.
    labelled: std::collections::HashSet<TargetId>,
    /// Fields whose derived traits have been checked.
    checked: std::collections::HashSet<Ident>,
    /// While a child's loans are being printed: the `&mut` through which each local is reached.
    lent: std::collections::HashMap<LocalId, Ident>,
}

pub fn machine(
    function: &Function,
    program: &Program,
    graph: &Graph,
    layout: &Layout,
) -> TokenStream {
    let state = State::new(function, program, graph, layout);
    let (definition, start) = (state.definition(function, program, graph), state.start(function));
    let (targets, breakable, labelled, checked, lent) = Default::default();
    let mut emitter = Emitter {
        function,
        program,
        graph,
        layout,
        state,
        targets,
        piece: 0,
        breakable,
        labelled,
        checked,
        lent,
    };
    let (hoisted, step) = (&program.hoisted, emitter.step());
    // With one child at most, inlining cannot make the code grow exponentially.
    let is_small = graph.nodes.len() < 200
        && emitter.state.variants.iter().filter(|variant| variant.child.is_some()).count() < 2;
    let code = match tables::lengths(function, program, graph) {
        Some(lengths) => {
            let code = step_closure(function, &step, is_small);
            quote!({ #(#hoisted)* co_rt::with_tables(#code, #lengths) })
        }
        None => step_closure(function, &quote!(#(#hoisted)* #step), is_small),
    };
    let machine = construction(function, &start, &code);
    let machine = with_loans(function, machine);
    let copy = editor::copy_for_renaming(function);
    let held =
        emitter.state.holds_result(function, program, graph).then(|| function.output.clone());
    with_body(function, held.as_slice(), &quote!(#copy #definition #machine))
}

/// A trait method without a body.
pub fn declaration(function: &Function) -> TokenStream {
    let header = header(function, &[]);
    quote!(#header;)
}

fn with_body(function: &Function, held: &[Type], body: &TokenStream) -> TokenStream {
    let (header, runtime) = (header(function, held), &function.runtime);
    quote!(#header { use #runtime::__private as co_rt; #body })
}

fn with_loans(function: &Function, machine: TokenStream) -> TokenStream {
    if !function.takes_loans() {
        return machine;
    }
    let (loans, checks) = (function.received_loans(), function.drop_order_checks());
    let machine = quote!(co_rt::WithLoans::new(#loans, #machine));
    if checks.is_empty() { machine } else { quote!({ #checks #machine }) }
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

fn header(function: &Function, held: &[Type]) -> TokenStream {
    let Function { attributes, visibility, runtime, output, .. } = function;
    let (private, mut signature) = (quote!(#runtime::__private), function.signature.clone());
    bounds::add_derived_bounds(function, &mut signature, held);
    let (mut bounds, loans) = (Vec::new(), function.takes_loans().then(|| function.loans()));
    if let Some(yields) = &function.yields {
        let context = context_kind(function, &private);
        let types = quote!(Yield = #yields, Return = #output);
        bounds.push(match &loans {
            Some(loans) => quote!(#private::BorrowingGenerator<#context, #loans, #types>),
            None => quote!(#runtime::Coroutine<#context, #types>),
        });
        if function.context.is_none() && loans.is_none() {
            bounds.push(quote!(::core::iter::Iterator<Item = #yields>));
        }
    } else {
        let world = world(function);
        bounds.push(match &loans {
            Some(loans) => quote!(#private::BorrowingScript<#world, #loans, Output = #output>),
            None => quote!(#runtime::Script<#world, Output = #output>),
        });
        if function.world().is_none() {
            signature.generics.params.push(syn::parse_quote!(#world));
        }
        bounds::make_world_static(function, &mut signature, &world);
    }
    bounds.extend(state::derived_traits(function, &private));
    let mut opaque = tokens::located(quote!(impl #(#bounds)+*), signature.ident.span());
    // The declaration in a trait has no loans.
    let allow = loans.as_ref().map(|_| quote!(#[allow(refining_impl_trait)]));
    if let Some(loans) = loans {
        let name = crate::syntax::loans::name_hash(&function.name());
        opaque = quote!(#private::WithLoans<#loans, #opaque, #name>);
    }
    signature.output =
        syn::ReturnType::Type(<syn::Token![->]>::default(), Box::new(Type::Verbatim(opaque)));
    quote!(#(#attributes)* #allow #visibility #signature)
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

fn loans_parameter(function: &Function) -> TokenStream {
    let (name, ty) = (hygienic("loans"), function.loans());
    match (function.received_closures(), hygienic("closures")) {
        (Some(_), closures) => quote!((#name, #closures): &mut (#ty, _)),
        _ if function.takes_loans() => quote!(#name: &mut #ty),
        _ => quote!(()),
    }
}

/// The runtime's function that makes a machine, and the argument that it has for closures.
fn constructor(function: &Function, span: Span) -> (Ident, Option<TokenStream>) {
    let closures = function.received_closures().map(|all| quote!(#all,));
    let kind = if function.yields.is_some() { "generator" } else { "script" };
    let suffix = if closures.is_some() { "_with_closures" } else { "" };
    (format_ident!("{kind}{suffix}", span = span), closures)
}

/// The runtime's wrapper around the closure that runs `body` at each step.
fn step_closure(function: &Function, body: &TokenStream, is_small: bool) -> TokenStream {
    let inline = if is_small {
        quote!(#[cfg_attr(not(debug_assertions), inline(always))])
    } else {
        quote!(#[inline])
    };
    let (state, step, exit) = (hygienic("state"), step_name(), function.exit());
    let (context, loans) =
        (lent_parameter(function.context.as_ref(), "context"), loans_parameter(function));
    let span = tokens::near(function.signature.ident.span());
    if function.yields.is_some() {
        let context =
            if function.sent().is_some() { hygienic("input").into_token_stream() } else { context };
        return quote_spanned! {span=>
            co_rt::generator_step(co_rt::Inferred, #exit, #inline |#state: &mut _, #context, #step, #loans| { #body })
        };
    }
    let frame = lent_parameter(function.frame.as_ref(), "frame");
    quote_spanned! {span=>
        co_rt::script_step(co_rt::Inferred, #exit, #inline |#state: &mut _, #context, #frame, #step, #loans| { #body })
    }
}

/// The call that makes the machine out of its first state and the `code` of its step.
fn construction(function: &Function, start: &TokenStream, code: &TokenStream) -> TokenStream {
    let span = tokens::near(function.signature.ident.span());
    let (make, closures) = constructor(function, span);
    if let Some(yields) = &function.yields {
        let (kind, yields) = (context_kind(function, &quote!(co_rt)), types::nameable(yields));
        return quote_spanned!(span=> co_rt::#make(co_rt::Inferred::<(#kind, #yields)>, #closures #start, || #code));
    }
    let world = world(function);
    let abilities = if function.returns_unit() || types::is_scalar(&function.output) {
        quote!(co_rt::copy_abilities)
    } else {
        quote!(|output| co_rt::abilities!(output))
    };
    quote_spanned!(span=> co_rt::#make(co_rt::Inferred::<#world>, #closures #start, || #code, #abilities))
}
