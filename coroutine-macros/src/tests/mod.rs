//! Snapshots of expansions and of the IR, and input that must not crash the macro.

mod fuzz;
mod patches;

use std::fs;

use proc_macro2::TokenStream;
use quote::ToTokens;

use crate::syntax::signature::Function;
use crate::{ir, lower, resolve};

/// The arguments of a function's first attribute, which is ours, and the rest of it.
fn split(source: &str) -> (TokenStream, TokenStream) {
    let mut function: syn::ItemFn = syn::parse_str(source).unwrap();
    let arguments = function.attrs.remove(0).meta.require_list().map(|list| list.tokens.clone());
    (arguments.unwrap_or_default(), function.into_token_stream())
}

fn expand(source: &str) -> TokenStream {
    let (arguments, item) = split(source);
    crate::expand(arguments, item)
}

/// Its IR, as resolved and as lowered.
fn dump(source: &str) -> String {
    let ((arguments, item), mut errors) = (split(source), Vec::new());
    let function =
        Function::new(&arguments, syn::parse2(item.clone()).unwrap(), &item, &mut errors);
    let body = syn::parse2(function.body.clone().unwrap()).unwrap();
    let mut program = resolve::resolve(&function, body, &mut errors);
    let resolved = ir::dump::dump(&program);
    lower::lower(&function, &mut program, &mut errors);
    format!("# Resolved\n{resolved}\n# Lowered\n{}", ir::dump::dump(&program))
}

fn samples() -> Vec<(std::path::PathBuf, String)> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/tests/expansions")).unwrap();
    let mut paths: Vec<_> = files
        .map(|file| file.unwrap().path())
        .filter(|path| !path.to_string_lossy().contains(".expanded"))
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .collect();
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// `EXPANSIONS=overwrite cargo test -p coroutine-macros` records it anew.
fn assert_recorded(path: &std::path::Path, text: &str) {
    if std::env::var_os("EXPANSIONS").is_some() {
        fs::write(path, text).unwrap();
    }
    assert_eq!(text, fs::read_to_string(path).unwrap().replace("\r\n", "\n"));
}

#[test]
fn expansions_are_as_recorded() {
    for (path, source) in samples() {
        let expansion = prettyplease::unparse(&syn::parse2(expand(&source)).unwrap());
        assert_recorded(&path.with_extension("expanded.rs"), &expansion);
        assert!(["unsafe", "async", "Box", "Pin"].iter().all(|word| !expansion.contains(word)));
    }
}

#[test]
fn the_ir_is_as_recorded() {
    for (path, source) in samples() {
        assert_recorded(&path.with_extension("ir"), &dump(&source));
    }
}
