//! `tween!(length, |t| …)`, which is a loop over the runtime's `Tween`.

use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::{Error, Macro};

use super::Resolver;
use super::macros::arguments;
use crate::ir::Expr;

impl Resolver<'_> {
    pub(super) fn tween(&mut self, call: &Macro) -> syn::Result<Expr> {
        let (path, span) = (&call.path, call.path.span());
        if let Some(error) = self.refuse_if_enclosed(span, "tween") {
            return Ok(error);
        }
        if self.function.yields.is_some() {
            let message = "only a gameplay coroutine can `tween!`: remove `yields = …`";
            return Err(Error::new(span, message));
        }
        let arguments = arguments(call)?;
        let ([length, block, label @ ..], ..=3) = (&arguments[..], arguments.len()) else {
            let message =
                "`tween!` takes a `Wait` and a closure, and optionally `label = \"name\"`";
            return Err(Error::new(span, message));
        };
        self.program.hoisted.push(quote_spanned!(span=> const _: () = #path!(@is_ours);));
        let tween = self.function.names.fresh("tween");
        Ok(self.generated(syn::parse2(quote_spanned! {crate::syntax::tokens::near(span)=>
            {
                let mut #tween = co_rt::Tween::new(#length);
                loop {
                    #tween = yield_from!(#tween #(, #label)*);
                    co_rt::Tween::show(&#tween, #block);
                    if co_rt::Tween::is_over(&#tween) {
                        break;
                    }
                }
            }
        })?))
    }
}
