//! Closure parameters that a function only calls. A parent can lend those, as it does references.
//!
//! ```text
//! fn ease(set: impl Fn(f32)) { … }
//!     ⇒  let set = |t: f32| match &closures.0.0 { Some(own) => own(t), None => loans.0.0.unwrap()(t) }; …
//! ```

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Error, Lifetime, Pat, PathArguments, ReturnType, Type, TypeParamBound, WherePredicate};

use crate::syntax::known::lists;
use crate::syntax::loans::may_borrow;
use crate::syntax::signature::{Callback, Function, Parameter};
use crate::syntax::tokens::list;
use crate::syntax::tokens::{self, hygienic};
use crate::syntax::types;

/// The runtime has a method for each number of parameters up to this.
pub const MOST_PARAMETERS: usize = 6;

/// Whether each mention of `name` is a call of it.
fn is_only_called(name: &Ident, tokens: TokenStream) -> bool {
    let list: Vec<_> = tokens.into_iter().collect();
    list.iter().enumerate().all(|(index, token)| match (token, list.get(index + 1)) {
        (TokenTree::Group(group), _) => is_only_called(name, group.stream()),
        (TokenTree::Ident(word), next) if word == name => {
            matches!(next, Some(TokenTree::Group(next)) if next.delimiter() == Delimiter::Parenthesis)
        }
        // What such a closure captures has to outlast a resume.
        (TokenTree::Ident(word), _) => word != "move" && word != "async",
        _ => true,
    })
}

impl Function {
    /// The bounds of a parameter's type, if that is an `impl Trait` or a type parameter that nothing
    /// else names.
    fn bounds_of<'a>(&'a self, ty: &'a Type) -> Option<Vec<&'a TypeParamBound>> {
        let name = match types::unwrapped(ty) {
            Type::ImplTrait(any) => return Some(any.bounds.iter().collect()),
            Type::Path(path) => path.path.get_ident()?,
            _ => return None,
        };
        let (generics, types) = (&self.signature.generics, self.parameters.iter().map(|p| &p.ty));
        let (body, output, yields) = (&self.body, &self.output, &self.yields);
        let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let in_clauses = clauses.filter_map(|clause| match clause {
            WherePredicate::Type(own) if *name == own.bounded_ty.to_token_stream().to_string() => {
                own.lifetimes.is_none().then_some(&own.bounds)
            }
            _ => None,
        });
        let own = generics.type_params().find(|parameter| parameter.ident == *name)?;
        (tokens::count_ident(quote!(#(#types)* #body #output #yields), name) == 1)
            .then(|| own.bounds.iter().chain(in_clauses.flatten()).collect())
    }

    /// Whether a parameter's type is an `FnMut` rather than an `Fn`, and its inputs and output. A
    /// function pointer counts only where it could not be saved.
    fn closure_signature(&self, ty: &Type) -> Option<(bool, Vec<Type>, ReturnType)> {
        if let Type::FnPtr(pointer) = types::unwrapped(ty) {
            let is_plain = pointer.lifetimes.is_none() && pointer.unsafety.is_none();
            let inputs = pointer.inputs.iter().map(|input| input.ty.clone()).collect();
            return (is_plain && self.uses_serde())
                .then(|| (false, inputs, pointer.output.clone()));
        }
        self.bounds_of(ty)?.into_iter().find_map(|bound| {
            let TypeParamBound::Trait(syn::TraitBound { lifetimes: None, path, .. }) = bound else {
                return None;
            };
            let last = path.segments.last().filter(|last| lists("Fn FnMut", &last.ident))?;
            let PathArguments::Parenthesized(signature) = &last.arguments else { return None };
            let inputs = signature.inputs.iter().map(|input| input.ty.clone()).collect();
            Some((last.ident == "FnMut", inputs, signature.output.clone()))
        })
    }

    /// No closure can be saved, so under the serde derives each has to be lent.
    pub(crate) fn check_callbacks(&self, errors: &mut Vec<Error>) {
        for Parameter { ty, callback, .. } in self.parameters.iter().filter(|_| self.uses_serde()) {
            if let (None, Some((.., ReturnType::Type(_, output)))) =
                (callback, self.closure_signature(ty))
                && may_borrow(&output)
            {
                let message = "a coroutine that is saved cannot take a closure that returns a borrow: \
                               take one that reads or sets the value, such as `impl Fn(&mut World, f32)`";
                errors.push(Error::new_spanned(output, message));
            }
        }
    }

    /// How the parameter at `index` is called, if it can be lent.
    pub(crate) fn callback(&self, index: usize) -> Option<Callback> {
        let (Parameter { pattern, ty, .. }, body) = (&self.parameters[index], self.body.clone()?);
        let Pat::Ident(syn::PatIdent { ident: name, by_ref: None, subpat: None, .. }) = pattern
        else {
            return None;
        };
        let (is_unique, inputs, output) = self.closure_signature(ty)?;
        let returns_a_borrow = matches!(&output, ReturnType::Type(_, ty) if may_borrow(ty));
        // It drops after all that the machine holds. Without lending it could not be saved at all.
        let drops_in_order = self.parameters[..index].iter().all(|it| types::is_plain(&it.ty));
        // A lent closure has none of its auto traits, on which the body may rely.
        let is_harmless = |bound: &&TypeParamBound| match bound {
            TypeParamBound::Trait(bound) => bound
                .path
                .segments
                .last()
                .is_some_and(|last| lists("Clone Copy Fn FnMut", &last.ident)),
            _ => true,
        };
        let is_as_before = drops_in_order && self.bounds_of(ty).iter().flatten().all(is_harmless);
        let fits = !returns_a_borrow
            && inputs.len() <= MOST_PARAMETERS
            && tokens::count_ident(body.clone(), name) > 0
            && !["PartialEq", "Hash"].into_iter().any(|derive| self.derives(derive))
            && (self.uses_serde() || is_as_before && is_only_called(name, body));
        let lifetime =
            || Lifetime::new(&format!("'{}", self.names.fresh("loan")), Span::call_site());
        fits.then(|| Callback { is_unique, inputs, output, lifetime: lifetime() })
    }

    fn callbacks(&self) -> impl DoubleEndedIterator<Item = (usize, &Parameter)> {
        self.parameters.iter().enumerate().filter(|(_, parameter)| parameter.callback.is_some())
    }

    /// The list of the closures that the function has received, if it has any.
    pub fn received_closures(&self) -> Option<TokenStream> {
        self.callbacks().next()?;
        let is_clone = if self.derives("Clone") { quote!(co_rt::Yes) } else { quote!(co_rt::No) };
        let own = |(_, Parameter { received, .. }): (_, &_)| quote!(co_rt::OwnClosure(co_rt::Some(#received), #is_clone));
        Some(list(self.callbacks().map(own)))
    }

    /// Statements that fail the build if a closure would be seen to drop after an earlier parameter.
    pub fn drop_order_checks(&self) -> TokenStream {
        let check = |(index, closure): (usize, &Parameter)| {
            let earlier = self.parameters[..index].iter().filter(|it| !types::is_plain(&it.ty));
            let (closure, earlier) = (&closure.received, earlier.map(|it| &it.received));
            quote_spanned!(tokens::near(closure.span())=> #(co_rt::drop_in_any_order(&#earlier, &#closure);)*)
        };
        self.callbacks().map(check).collect()
    }

    /// For each, the statement that declares what the body calls under its name.
    pub fn callback_declarations(&self) -> Vec<syn::Local> {
        let declare = |(number, (index, parameter)): (usize, (usize, &Parameter))| {
            let Callback { is_unique, inputs, output, .. } = parameter.callback.as_ref()?;
            let names: Vec<_> = (0..inputs.len())
                .map(|at| format_ident!("input{at}", span = Span::mixed_site()))
                .collect();
            let entry = |list, index| {
                let (list, rest) = (hygienic(list), vec![syn::Index::from(1); index]);
                quote!(#list #(.#rest)*.0.0)
            };
            let (own, lent, closure) =
                (entry("closures", number), entry("loans", index), hygienic("closure"));
            let (pattern, borrow) =
                (&parameter.pattern, if *is_unique { quote!(&mut) } else { quote!(&) });
            let statement = syn::parse_quote! {
                let #pattern = |#(#names: #inputs),*| #output {
                    match (#borrow #own, #borrow #lent) {
                        (co_rt::Some(#closure), _) => #closure(#(#names),*),
                        (_, co_rt::Some(#closure)) => #closure(#(#names),*),
                        _ => co_rt::never(),
                    }
                };
            };
            if let syn::Stmt::Local(local) = statement { Some(local) } else { None }
        };
        self.callbacks().enumerate().filter_map(declare).collect()
    }
}
