//! Snapshots of expansions, and input that must not crash the macro.

mod fuzz;
mod patches;

use std::fs;

use proc_macro2::TokenStream;
use quote::ToTokens;

/// Expands a function whose first attribute is ours.
fn expand(source: &str) -> TokenStream {
    let mut function: syn::ItemFn = syn::parse_str(source).unwrap();
    let arguments = function.attrs.remove(0).meta.require_list().map(|list| list.tokens.clone());
    crate::expand(arguments.unwrap_or_default(), function.into_token_stream())
}

fn samples() -> Vec<(std::path::PathBuf, String)> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/tests/expansions")).unwrap();
    let mut paths: Vec<_> = files
        .map(|file| file.unwrap().path())
        .filter(|path| !path.to_string_lossy().contains(".expanded"))
        .collect();
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// `EXPANSIONS=overwrite cargo test -p coroutine-macros` records them anew.
#[test]
fn expansions_are_as_recorded() {
    for (path, source) in samples() {
        let (path, expansion) = (
            path.with_extension("expanded.rs"),
            prettyplease::unparse(&syn::parse2(expand(&source)).unwrap()),
        );
        if std::env::var_os("EXPANSIONS").is_some() {
            fs::write(&path, &expansion).unwrap();
        }
        assert_eq!(expansion, fs::read_to_string(path).unwrap().replace("\r\n", "\n"));
        assert!(["unsafe", "async", "Box", "Pin"].iter().all(|word| !expansion.contains(word)));
    }
}
