//! `subscribe!(channel)`, which is a call now and a `defer!` that undoes it.

use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Macro, parse_quote_spanned};

use super::Resolver;
use crate::ir::{Access, Expr, Shape, Stmt};

impl Resolver<'_> {
    /// The call, if `statement` is ours.
    pub(super) fn subscription<'s>(&self, statement: &'s syn::Stmt) -> Option<&'s Macro> {
        let (syn::Stmt::Macro(syn::StmtMacro { mac, .. })
        | syn::Stmt::Expr(syn::Expr::Macro(syn::ExprMacro { mac, .. }), _)) = statement
        else {
            return None;
        };
        self.is_our_keyword(mac, "subscribe").then_some(mac)
    }

    /// With any other path, it is the user's own macro.
    pub(super) fn is_our_keyword(&self, call: &Macro, name: &str) -> bool {
        let path = &call.path.segments;
        (path.len() == 1 && self.own_macro(name).is_none() || path[0].ident == "coroutine_runtime")
            && path.last().is_some_and(|last| last.ident == name)
    }

    pub(super) fn subscribe(&mut self, call: &Macro) -> Vec<Stmt> {
        let span = call.path.span();
        let refusal = if self.function.yields.is_some() {
            let message = "only a gameplay coroutine can `subscribe!`: remove `yields = …`";
            Some(self.error(span, message))
        } else {
            self.refuse_if_enclosed(span, "subscribe")
        };
        let channel: syn::Expr = match (refusal, call.parse_body()) {
            (None, Ok(channel)) => channel,
            (Some(refusal), _) => return vec![Stmt::of(refusal)],
            (_, Err(_)) => {
                return vec![Stmt::of(self.error(span, "`subscribe!` takes one channel"))];
            }
        };
        (self.program.has_defer, self.program.subscribes) = (true, true);
        let name = self.function.names.fresh("subscription");
        let keep = self.statement(parse_quote_spanned!(span=> let #name = #channel;));
        let path = &call.path;
        let [begin, end] = [quote!(subscribe), quote!(unsubscribe)].map(|function| {
            let channel = self.expr(parse_quote_spanned!(span=> #name));
            let operands = vec![(Access::Value, Expr::frame(span)), (Access::Borrow, channel)];
            Stmt::of(Expr::op(Shape::Other, span, operands, |parts| {
                let (frame, channel) = (&parts[0], &parts[1]);
                quote_spanned!(span=> co_rt::#function(#frame, &#channel))
            }))
        });
        let check = Stmt::of(Expr::verbatim(quote_spanned!(span=> #path!(@is_ours))));
        vec![keep, check, begin, Stmt::Defer(Expr::block(None, vec![end]))]
    }
}
