//! Removes `#[cfg]` from a function's parameters and body, so that no later pass has to know of it.
//!
//! A macro cannot evaluate a condition. So for the first one, this pass emits the function twice:
//!
//! ```text
//! #[cfg(P)]      #[coroutine] fn f() { kept(); }
//! #[cfg(not(P))] #[coroutine] fn f() { }
//! ```
//!
//! rustc expands only the copy that applies, which then comes back here for the next condition.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, FnArg, ItemFn, Stmt};

use crate::syntax::tokens;

pub fn split(
    runtime: &TokenStream,
    arguments: &TokenStream,
    item: &TokenStream,
) -> Option<TokenStream> {
    if tokens::count_ident(item.clone(), &quote::format_ident!("cfg")) == 0 {
        return None;
    }
    let mut enabled: ItemFn = syn::parse2(item.clone()).ok()?;
    let mut disabled = enabled.clone();
    let mut assume = Assume { condition: None, holds: true };
    assume.visit_item_fn_mut(&mut enabled);
    let condition = assume.condition.clone()?;
    assume.holds = false;
    assume.visit_item_fn_mut(&mut disabled);
    Some(quote! {
        #[cfg(#condition)] #[#runtime::coroutine(#arguments)] #enabled
        #[cfg(not(#condition))] #[#runtime::coroutine(#arguments)] #disabled
    })
}

/// Applies the assumption that the first condition it meets holds, or that it does not.
struct Assume {
    condition: Option<TokenStream>,
    holds: bool,
}

impl Assume {
    fn keeps(&mut self, attributes: &mut Vec<Attribute>) -> bool {
        let before = attributes.len();
        attributes.retain(|attribute| match &attribute.meta {
            syn::Meta::List(list) if list.path.is_ident("cfg") => {
                let mut own: Vec<TokenTree> = list.tokens.clone().into_iter().collect();
                own.pop_if(|last| tokens::is_punct(Some(last), ','));
                let own: TokenStream = own.into_iter().collect();
                own.to_string() != self.condition.get_or_insert_with(|| own.clone()).to_string()
            }
            _ => true,
        });
        self.holds || attributes.len() == before
    }

    fn filter<T, P: Default>(
        &mut self,
        list: &mut Punctuated<T, P>,
        attributes: fn(&mut T) -> Option<&mut Vec<Attribute>>,
    ) {
        let pairs = std::mem::take(list).into_pairs().filter_map(|mut pair| {
            attributes(pair.value_mut()).is_none_or(|found| self.keeps(found)).then_some(pair)
        });
        *list = pairs.collect();
    }
}

impl VisitMut for Assume {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.filter(&mut signature.inputs, |input| match input {
            FnArg::Receiver(receiver) => Some(&mut receiver.attrs),
            FnArg::Typed(typed) => Some(&mut typed.attrs),
        });
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain_mut(|statement| match statement {
            Stmt::Local(local) => self.keeps(&mut local.attrs),
            Stmt::Macro(call) => self.keeps(&mut call.attrs),
            Stmt::Expr(expr, _) => attributes(expr).is_none_or(|found| self.keeps(found)),
            Stmt::Item(item) => {
                let split = |input: syn::parse::ParseStream| {
                    Ok((Attribute::parse_outer(input)?, input.parse::<TokenStream>()?))
                };
                let Ok((mut found, rest)) =
                    syn::parse::Parser::parse2(split, item.to_token_stream())
                else {
                    return true;
                };
                let keeps = self.keeps(&mut found);
                *item = syn::Item::Verbatim(quote!(#(#found)* #rest));
                keeps
            }
        });
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        self.filter(&mut pattern.fields, |field| Some(&mut field.attrs));
        visit_mut::visit_pat_struct_mut(self, pattern);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Match(expr) => expr.arms.retain_mut(|arm| self.keeps(&mut arm.attrs)),
            Expr::Struct(expr) => self.filter(&mut expr.fields, |field| Some(&mut field.attrs)),
            Expr::Array(expr) => self.filter(&mut expr.elems, attributes),
            Expr::Tuple(expr) => self.filter(&mut expr.elems, attributes),
            Expr::Call(expr) => self.filter(&mut expr.args, attributes),
            Expr::MethodCall(expr) => self.filter(&mut expr.args, attributes),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

/// The attributes written before `expr`. syn hangs those of `#[a] x = y` on the `x`.
pub fn attributes(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    macro_rules! of {
        ($($variant:ident)*) => {
            match expr {
                Expr::Assign(expr) => attributes(&mut expr.left),
                Expr::Binary(expr) => attributes(&mut expr.left),
                Expr::Cast(expr) => attributes(&mut expr.expr),
                $(Expr::$variant(expr) => Some(&mut expr.attrs),)*
                _ => None,
            }
        };
    }
    of!(Array Async Await Block Break Call Closure Const Continue Field ForLoop Group If Index Infer
        Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference Repeat Return Struct
        Try Tuple Unary Unsafe While)
}
