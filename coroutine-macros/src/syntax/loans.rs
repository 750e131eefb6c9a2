//! The reference parameters of a function, which it returns apart from its machine.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Lifetime, ReceiverKind, Type, parse_quote};

use crate::syntax::fingerprint::Fingerprint;
use crate::syntax::signature::{Callback, Function};
use crate::syntax::tokens::list;
use crate::syntax::{tokens, types};

/// What the runtime's `WithLoans` has of a function's name.
pub fn name_hash(name: &str) -> TokenStream {
    let hash = Fingerprint::EMPTY.text(name.trim_start_matches("r#")).0 as u32;
    proc_macro2::Literal::u32_unsuffixed(hash).into_token_stream()
}

/// Whether a value of `ty` may hold a borrow or a type that its spelling leaves open.
pub fn may_borrow(ty: &Type) -> bool {
    let spelling = ty.to_token_stream().to_string().replace("& 'static", "").replace("'static", "");
    spelling.contains(['&', '\'']) || !types::is_spelled_out(ty)
}

fn is_lendable(ty: &Type) -> bool {
    let Type::Reference(reference) = types::unwrapped(ty) else { return false };
    let has_impl = tokens::count_ident(ty.to_token_stream(), &quote::format_ident!("impl")) > 0;
    reference.lifetime.as_ref().is_none_or(|lifetime| lifetime.ident != "static") && !has_impl
}

/// Gives elided lifetimes names, so that the return type can repeat them.
struct Namer<'a>(&'a tokens::Names, Vec<Lifetime>);

impl VisitMut for Namer<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if let Type::Reference(reference) = ty {
            reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        }
        if !matches!(ty, Type::FnPtr(_)) {
            visit_mut::visit_type_mut(self, ty);
        }
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = Lifetime::new(&format!("'{}", self.0.fresh("loan")), Span::call_site());
            self.1.push(lifetime.clone());
        }
    }

    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}

impl Function {
    /// What a function yields or returns outlasts a resume, so it could not borrow from a loan.
    pub(crate) fn find_loans(&mut self) {
        if self.body.is_none() || self.yields.iter().chain([&self.output]).any(may_borrow) {
            return;
        }
        let mut namer = Namer(&self.names, Vec::new());
        for index in 0..self.parameters.len() {
            let callback = self.callback(index);
            namer.1.extend(callback.iter().map(|callback| callback.lifetime.clone()));
            (self.parameters[index].is_loan, self.parameters[index].callback) =
                (callback.is_some(), callback);
        }
        for (parameter, input) in self.parameters.iter_mut().zip(&mut self.signature.inputs) {
            if !is_lendable(&parameter.ty) {
                continue;
            }
            parameter.is_loan = true;
            namer.visit_type_mut(&mut parameter.ty);
            match (input, types::unwrapped(&parameter.ty)) {
                (FnArg::Typed(typed), ty) => *typed.ty = ty.clone(),
                (FnArg::Receiver(receiver), ty) => match (&mut receiver.kind, ty) {
                    (ReceiverKind::Reference(_, lifetime, _), Type::Reference(named)) => {
                        lifetime.clone_from(&named.lifetime);
                    }
                    (ReceiverKind::Typed(_, own), _) => **own = ty.clone(),
                    _ => {}
                },
            }
        }
        for lifetime in namer.1.into_iter().rev() {
            self.signature.generics.params.insert(0, parse_quote!(#lifetime));
        }
    }

    pub fn takes_loans(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.is_loan)
    }

    /// The type of the list of its loans.
    pub fn loans(&self) -> TokenStream {
        let entries = self.parameters.iter().filter(|_| self.takes_loans());
        let runtime = &self.runtime;
        list(entries.map(|parameter| {
            match (parameter.is_loan, &parameter.callback, &parameter.ty) {
                (_, Some(Callback { is_unique, inputs, output, lifetime }), _) => {
                    let kind = if *is_unique {
                        quote!(mut dyn ::core::ops::FnMut)
                    } else {
                        quote!(dyn ::core::ops::Fn)
                    };
                    quote!(#runtime::__private::LentClosure<&#lifetime #kind(#(#inputs),*) #output>)
                }
                (true, _, ty) => quote!(::core::option::Option<#ty>),
                (false, ..) => quote!(()),
            }
        }))
    }

    /// What is stored of that list, as the function has received it.
    pub fn received_loans(&self) -> TokenStream {
        list(self.parameters.iter().map(|parameter| {
            match (parameter.is_loan && parameter.callback.is_none(), &parameter.received) {
                (true, name) => quote!(co_rt::Some(#name)),
                (false, _) => quote!(()),
            }
        }))
    }

    /// Whether the types in its machine may depend on a type parameter that can be seen here.
    pub fn is_generic(&self) -> bool {
        let is_callback = |name: &syn::Ident| {
            let is_its_type = |ty: &Type| *name == ty.to_token_stream().to_string();
            self.parameters.iter().any(|p| p.callback.is_some() && is_its_type(&p.ty))
        };
        self.signature.generics.type_params().any(|generic| !is_callback(&generic.ident))
            || self.parameters.iter().any(|p| !p.is_loan && may_borrow(&p.ty))
    }
}
