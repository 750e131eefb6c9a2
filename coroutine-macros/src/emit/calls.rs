//! Prints what resumes a child.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use super::Emitter;
use crate::analysis::flow::PieceId;
use crate::ir::{Branch, Jump};
use crate::syntax::tokens::{hygienic, located, returned_name, step_name};
use crate::syntax::types;

impl Emitter<'_> {
    /// What a generator passes on of its context.
    fn forwarded_context(&self, span: Span) -> TokenStream {
        let context = self.function.context_name();
        match self.function.context.as_ref().map(|lent| types::unwrapped(&lent.ty)) {
            None => quote_spanned!(span=> ()),
            Some(syn::Type::Reference(syn::TypeReference {
                lifetime: None, mutability, ..
            })) => {
                quote_spanned!(span=> &#mutability *#context)
            }
            Some(_) => quote_spanned!(span=> co_rt::Forward(&#context)),
        }
    }

    /// Resumes the child where it is, and goes on only once that has returned.
    pub(super) fn poll(&mut self, piece: PieceId) -> Option<TokenStream> {
        let field = self.state.variants[piece].child.clone()?;
        let (child, step, returned) = (
            hygienic("child"),
            step_name(),
            returned_name(&self.function.names, self.graph.pieces[piece].span),
        );
        let span = crate::syntax::tokens::near(self.graph.pieces[piece].span);
        let (context, frame) = (self.function.context_name(), self.function.frame_name());
        let (branch, mut before) = (self.branch(piece), TokenStream::new());
        self.piece = piece;
        before.extend(branch.map(|branch| self.reach_lenders(piece, branch)));
        let call = if self.function.yields.is_some() {
            let context = self.forwarded_context(span);
            let call = located(quote_spanned!(span=> #step.delegate(#child, #context)), span);
            match branch {
                Some(Branch::Borrower(borrower)) => self.delegation(borrower, &call, &context),
                _ => call,
            }
        } else {
            let driver = branch.map(|branch| self.driver(branch, &mut before)).into_iter();
            let call = hygienic(if branch.is_some() { "drive" } else { "call" });
            let arguments =
                [quote!(#child,), quote!(#context, #frame)].map(|part| located(part, span));
            let [first, last] = arguments;
            located(quote!(#step.#call(#first #(#driver,)* #last)), span)
        };
        self.lent.clear();
        let call = if before.is_empty() { call } else { quote!({ #before #call }) };
        let check = self.derive_check(&field, &quote_spanned!(span=> *#child), span);
        let suspend = self.jump(Jump::Stop, None, Span::call_site());
        let may_stop = self.program.has_defer && !self.layout.relays.skips_stop(piece);
        let is_running = may_stop.then(|| quote!(&& !#step.is_stopping()));
        Some(
            quote!(#check let #returned = #call; if let co_rt::None = #returned #is_running { #suspend; }),
        )
    }
}
