//! Items declared in the body.
//!
//! A block that suspends is cut into pieces, and each piece must see its items. A `use` or a
//! `macro_rules!` is repeated in each. Any other item must exist once, so it moves to the top.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Error, Item};

use super::{Meaning, Resolver};
use crate::ir::{Block, MacroKind, Stmt};
use crate::syntax::tokens;

/// A block's items, with the number of times that the block mentions the name of each.
pub struct Items(Vec<(Item, usize)>);

fn name_mut(item: &mut Item) -> Option<&mut Ident> {
    Some(match item {
        Item::Const(item) => &mut item.ident,
        Item::Enum(item) => &mut item.ident,
        Item::Fn(item) => &mut item.sig.ident,
        Item::Mod(item) => &mut item.ident,
        Item::Static(item) => &mut item.ident,
        Item::Struct(item) => &mut item.ident,
        Item::Trait(item) => &mut item.ident,
        Item::Type(item) => &mut item.ident,
        Item::Union(item) => &mut item.ident,
        _ => return None,
    })
    .filter(|name| *name != "_")
}

fn is_value(item: &Item) -> bool {
    matches!(item, Item::Const(_) | Item::Fn(_) | Item::Static(_))
}

impl Resolver<'_> {
    pub(super) fn declare_items(&mut self, block: &syn::Block) -> Items {
        let mut items = Vec::new();
        for statement in &block.stmts {
            let mut item = match statement {
                syn::Stmt::Item(item) => item.clone(),
                syn::Stmt::Macro(call) if super::macros::is_item(&call.mac) => {
                    Item::Verbatim(call.to_token_stream())
                }
                _ => continue,
            };
            let name = name_mut(&mut item).cloned();
            if let Some(name) = name.as_ref().filter(|_| is_value(&item) && self.depth > 1) {
                self.declare(name.to_string(), name.span(), Meaning::Item);
            }
            let mentions = name
                .filter(|_| self.depth > 1)
                .map(|name| tokens::count_ident(block.to_token_stream(), &name));
            items.push((item, mentions.unwrap_or(usize::MAX)));
        }
        Items(items)
    }

    pub(super) fn item(&mut self, item: &Item) -> Stmt {
        let Item::Macro(syn::ItemMacro { ident: Some(name), mac, .. }) = item else {
            return Stmt::Item(item.to_token_stream());
        };
        let locals = self.mentioned_locals(mac.tokens.clone());
        let declares = tokens::count_ident(mac.tokens.clone(), &Ident::new("let", name.span())) > 0;
        let kind = if declares { MacroKind::Declaring } else { MacroKind::Unknown };
        self.declare(format!("{name}!"), name.span(), Meaning::Macro(locals, kind));
        Stmt::Item(self.with_this(item.to_token_stream()))
    }

    pub(super) fn hoist_items(&mut self, Items(items): Items, block: &mut Block) {
        let suspends = || {
            block.statements.iter().any(Stmt::suspends)
                || block.tail.as_ref().is_some_and(|tail| tail.suspends)
        };
        if items.is_empty() || self.depth > 1 && !suspends() {
            return;
        }
        let all_items: TokenStream = items.iter().map(|(item, _)| item.to_token_stream()).collect();
        let has_definitions =
            items.iter().any(|(item, _)| !matches!(item, Item::Use(_) | Item::Macro(_)));
        let mut imports = Vec::new();
        let statements = block.statements.iter_mut();
        let slots =
            statements.filter_map(
                |statement| if let Stmt::Item(slot) = statement { Some(slot) } else { None },
            );
        for ((mut item, mentions), slot) in items.into_iter().zip(slots) {
            match &item {
                Item::Macro(_) => {
                    // The other items may use it.
                    self.program
                        .hoisted
                        .extend(has_definitions.then(|| quote!(#[allow(unused_macros)] #slot)));
                    *slot = quote!(#[allow(unused_macros)] #slot);
                    continue;
                }
                Item::Use(_) if self.depth > 1 => {
                    imports.push(quote!(#[allow(unused_imports)] #item))
                }
                _ => {
                    imports.extend(self.keep_private(&mut item, mentions, &all_items));
                    self.program.hoisted.push(item.into_token_stream());
                }
            }
            *slot = TokenStream::new();
        }
        block.statements.splice(0..0, imports.into_iter().map(Stmt::Item));
    }

    /// Renames an item that would capture a name used outside its block, and imports it back.
    fn keep_private(
        &mut self,
        item: &mut Item,
        mentions: usize,
        siblings: &TokenStream,
    ) -> Option<TokenStream> {
        let is_value = is_value(item);
        let name = name_mut(item)?;
        if tokens::count_ident(self.function.body.clone()?, name) <= mentions {
            return None;
        }
        if !is_value || tokens::count_ident(siblings.clone(), name) > 1 {
            let message = format!(
                "`{name}` is declared in a block that suspends, and the name is also used outside \
                 that block: rename it, or move it out of the coroutine"
            );
            self.errors.push(Error::new(name.span(), message));
            return None;
        }
        let renamed = tokens::respanned(
            &self.function.names.fresh(&name.to_string().replace("r#", "")),
            name.span(),
        );
        let original = std::mem::replace(name, renamed.clone());
        Some(quote!(#[allow(unused_imports)] use #renamed as #original;))
    }
}
