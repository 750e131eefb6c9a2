//! `#[coroutines]`: gives each bare `#[coroutine]` in an item a path, before rustc can object to it.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};

use crate::syntax::limits;
use crate::syntax::tokens;

pub fn expand(arguments: &TokenStream, item: TokenStream) -> TokenStream {
    let mut output = TokenStream::new();
    if !arguments.is_empty() {
        let message = "`#[coroutines]` takes no arguments; put them on each `#[coroutine]`";
        output.extend(syn::Error::new_spanned(arguments, message).into_compile_error());
    }
    if let Err(error) = limits::check(&item) {
        return error.into_compile_error();
    }
    tokens::edit_lists(item, &mut |list| {
        for index in 1..list.len() {
            if tokens::is_punct(list.get(index - 1), '#')
                && let TokenTree::Group(attribute) = &list[index]
                && attribute.delimiter() == Delimiter::Bracket
                && let content = attribute.stream().into_iter().collect::<Vec<_>>()
                && let Some(TokenTree::Ident(name)) = content.first()
                && name == "coroutine"
                && !tokens::is_punct(content.get(1), ':')
            {
                let path = quote_spanned!(name.span()=> coroutine_runtime:: #(#content)*);
                list.splice(
                    index..=index,
                    tokens::group(Delimiter::Bracket, attribute.span(), path),
                );
            }
        }
    })
    .to_tokens(&mut output);
    output
}
