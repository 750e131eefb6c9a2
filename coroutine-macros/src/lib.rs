//! The compiler behind `coroutine-runtime`. Depend on that crate, which re-exports these macros.

mod analysis;
mod emit;
mod ir;
mod lower;
mod plan;
mod resolve;
mod syntax;
#[cfg(test)]
mod tests;

use proc_macro2::TokenStream;

use analysis::flow;
use syntax::signature::{Function, Source};
use syntax::{cfg, container, limits};

/// Turns a function with `yield_!` points into one that returns an enum state machine.
///
/// rustc reserves the bare name, so write it with a path, as `#[co::coroutine]`, or inside
/// [`macro@coroutines`].
///
/// | Argument | Meaning |
/// | --- | --- |
/// | none | A gameplay coroutine: it yields `Wait`s and a `Scheduler` drives it |
/// | `yields = T` | A generator: it yields `T`s and its caller drives it |
/// | `crate = path` | Where `coroutine_runtime` is, if it is renamed and its prelude is not imported |
#[proc_macro_attribute]
pub fn coroutine(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    expand(arguments.into(), item.into()).into()
}

/// Lets the functions in an inline `mod`, an `impl` or a `trait` use a bare `#[coroutine]`.
#[proc_macro_attribute]
pub fn coroutines(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    container::expand(&arguments.into(), item.into()).into()
}

fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    if let Err(error) = limits::check(&arguments).and(limits::check(&item)) {
        return error.into_compile_error();
    }
    let source = match syn::parse2::<Source>(item.clone()) {
        Ok(source) => source,
        Err(error) => return [error.into_compile_error(), item].into_iter().collect(),
    };
    let mut errors = Vec::new();
    let function = Function::new(&arguments, source, &item, &mut errors);
    if let Some(both_ways) = cfg::split(&function.runtime, &arguments, &item) {
        return both_ways;
    }
    match compile(&function, &mut errors) {
        Some(machine) if errors.is_empty() => machine,
        _ => emit::broken(&function, errors),
    }
}

/// The passes, in order.
fn compile(function: &Function, errors: &mut Vec<syn::Error>) -> Option<TokenStream> {
    let Some(body) = &function.body else { return Some(emit::declaration(function)) };
    let body = syn::parse2(body.clone()).map_err(|error| errors.push(error)).ok()?;
    let mut program = resolve::resolve(function, body, errors);
    lower::lower(function, &mut program, errors);
    program.number();
    let graph = flow::build(&program, function.uses_serde());
    let layout = plan::lay_out(function, &program, &graph, errors);
    Some(emit::machine(function, &program, &graph, &layout))
}
