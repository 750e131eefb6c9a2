//! `tween!(length, |t| …)`, which is a loop over the runtime's `Tween`.

use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Macro};

use super::Resolver;
use super::macros::arguments;
use crate::ir::{Expr, Kind};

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
        // As a constant block, the frame is not taken for a local.
        let (tween, frame) = (self.function.names.fresh("tween"), quote!(const { tween_frame }));
        self.program.tweens = true;
        let mut whole =
            self.generated(syn::parse2(quote_spanned! {crate::syntax::tokens::near(span)=>
                {
                    let mut #tween: co_rt::Tween = co_rt::Tween::new(#length);
                    loop {
                        co_rt::Tween::show(co_rt::Tween::advance(&mut #tween, #frame), #block);
                        if co_rt::Tween::is_over(&#tween) {
                            break;
                        }
                        yield_!(#(#label)*);
                    }
                }
            })?);
        put_frame(&mut whole, &frame.to_string());
        Ok(whole)
    }
}

fn put_frame(code: &mut Expr, mark: &str) {
    match &mut code.kind {
        Kind::Path(path) if path.to_string() == mark => *code = Expr::frame(code.span),
        kind => kind.children_mut().into_iter().for_each(|part| put_frame(part, mark)),
    }
}
