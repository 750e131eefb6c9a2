//! Reads and validates all of an annotated function but its body.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, FnArg, Pat, ReceiverKind, ReturnType, Token, Type, parse_quote};

use crate::syntax::known::lists;
use crate::syntax::tokens::{self, Names};
use crate::syntax::types;

/// A function whose body is still tokens, so that an error in it leaves the signature usable.
pub struct Source {
    attributes: Vec<Attribute>,
    visibility: syn::Visibility,
    signature: syn::Signature,
    body: Option<TokenStream>,
}

impl Parse for Source {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, visibility) = (Attribute::parse_outer(input)?, input.parse()?);
        let signature = input.parse().map_err(|error: Error| {
            Error::new(error.span(), format!("`#[coroutine]` goes on a function: {error}"))
        })?;
        let mut body = input.parse::<TokenTree>()?;
        while let TokenTree::Group(fragment) = &body
            && fragment.delimiter() == Delimiter::None
            && let Some(block) = fragment.stream().into_iter().next()
        {
            body = block;
        }
        let body = matches!(body, TokenTree::Group(_)).then(|| body.into());
        Ok(Self { attributes, visibility, signature, body })
    }
}

pub struct Parameter {
    pub pattern: Pat,
    pub ty: Type,
    /// The name under which the generated function receives it.
    pub received: Ident,
    /// It is a reference or a closure that a parent can lend at each resume.
    pub is_loan: bool,
    /// `Some` if it is such a closure.
    pub callback: Option<Callback>,
}

/// The signature of a closure parameter.
pub struct Callback {
    /// It is an `FnMut`.
    pub is_unique: bool,
    pub inputs: Vec<Type>,
    pub output: ReturnType,
    /// That of its loan.
    pub lifetime: syn::Lifetime,
}

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: syn::Visibility,
    /// The signature without the parameters that are lent at each resume.
    pub signature: syn::Signature,
    pub body: Option<TokenStream>,
    /// `Some` for a generator.
    pub yields: Option<Type>,
    pub output: Type,
    pub parameters: Vec<Parameter>,
    pub context: Option<Parameter>,
    pub frame: Option<Parameter>,
    pub derives: Vec<syn::Path>,
    /// What stands for `self` in the body.
    pub this: Ident,
    /// The path of the runtime crate.
    pub runtime: TokenStream,
    pub names: Names,
}

const DERIVES: &str = "Clone Debug PartialEq Eq Hash Serialize Deserialize";

impl Function {
    pub fn new(
        arguments: &TokenStream,
        source: Source,
        item: &TokenStream,
        errors: &mut Vec<Error>,
    ) -> Self {
        let names = Names::new(&quote!(#arguments #item));
        let output = match &source.signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => {
                parse_quote!(::core::convert::Infallible)
            }
            ReturnType::Type(_, ty) => (**ty).clone(),
        };
        let mut function = Self {
            attributes: Vec::new(),
            visibility: source.visibility,
            signature: source.signature,
            body: source.body,
            yields: None,
            output,
            parameters: Vec::new(),
            context: None,
            frame: None,
            derives: Vec::new(),
            this: names.fresh("this"),
            // Not absolute: the prelude has this name too, which covers a renamed dependency.
            runtime: quote!(coroutine_runtime),
            names,
        };
        errors.extend(function.read_arguments(arguments.clone()).err());
        for attribute in source.attributes {
            errors.extend(function.read_attribute(attribute).err());
        }
        function.read_qualifiers(errors);
        for input in std::mem::take(&mut function.signature.inputs) {
            errors.extend(function.read_input(input).err());
        }
        function.find_loans();
        function.check_callbacks(errors);
        function
    }

    pub fn name(&self) -> String {
        self.signature.ident.unraw().to_string()
    }

    pub fn uses_serde(&self) -> bool {
        self.derives("Serialize") || self.derives("Deserialize")
    }

    pub fn derives(&self, name: &str) -> bool {
        self.derives.iter().any(|path| path.segments.last().is_some_and(|last| last.ident == name))
    }

    /// The binding of a context that is passed by value and may be moved.
    pub fn sent(&self) -> Option<&syn::Pat> {
        self.context
            .as_ref()
            .filter(|context| !types::is_plain(&context.ty))
            .map(|context| &context.pattern)
    }

    pub fn returns_unit(&self) -> bool {
        matches!(types::unwrapped(&self.output), Type::Tuple(tuple) if tuple.elems.is_empty())
    }

    /// Whether the step closure has the function's own return type, so `return` and `?` stay as
    /// they are, even inside a macro.
    pub fn returns_natively(&self) -> bool {
        types::has_placeholder(&self.output)
    }

    /// A `PhantomData` of what the step closure returns.
    pub fn exit(&self) -> TokenStream {
        let output = types::nameable(&self.output);
        if self.returns_natively() {
            quote!(co_rt::Inferred::<#output>)
        } else if types::is_spelled_out(&output) {
            quote!(co_rt::probe::<#output>(co_rt::None).exit())
        } else {
            quote!(co_rt::Inferred::<co_rt::Outcome<#output>>)
        }
    }

    /// What the step closure returns when the function returns `value`.
    pub fn returned(&self, value: &TokenStream) -> TokenStream {
        let output = types::nameable(&self.output);
        quote!(co_rt::returns::<#output, _>(#value))
    }

    /// Whether a local could hold a `&mut` across a suspension. Only the caller can supply one.
    pub fn may_hold_unique_borrow(&self) -> bool {
        self.parameters.iter().any(|parameter| {
            let spelling = parameter.ty.to_token_stream().to_string();
            spelling.contains("mut ") || spelling.contains('\'') || spelling.contains("Self")
        }) || self.signature.generics.type_params().next().is_some()
    }

    /// The name under which the step closure receives the context.
    pub fn context_name(&self) -> Ident {
        lent_name(self.context.as_ref(), "context")
    }

    pub fn frame_name(&self) -> Ident {
        lent_name(self.frame.as_ref(), "frame")
    }

    /// The world of a gameplay coroutine, if its parameters name one.
    pub fn world(&self) -> Option<&Type> {
        let from_frame = || types::first_argument(lent_type(&self.frame.as_ref()?.ty)?);
        self.context.as_ref().and_then(|context| lent_type(&context.ty)).or_else(from_frame)
    }

    fn read_arguments(&mut self, arguments: TokenStream) -> syn::Result<()> {
        let parser = syn::meta::parser(|meta| {
            if meta.path.is_ident("yields") && self.yields.is_none() {
                self.yields = Some(parse_quote!(()));
                self.yields = Some(meta.value()?.parse()?);
            } else if meta.path.is_ident("crate") {
                self.runtime = meta.value()?.parse::<syn::Path>()?.into_token_stream();
            } else {
                return Err(meta.error(
                    "unknown or repeated argument: write `yields = Type` once for a generator, \
                     or nothing for a gameplay coroutine",
                ));
            }
            Ok(())
        });
        parser.parse2(arguments)
    }

    fn read_attribute(&mut self, attribute: Attribute) -> syn::Result<()> {
        if !attribute.path().is_ident("derive") {
            self.attributes.push(attribute);
            return Ok(());
        }
        for path in
            attribute.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated)?
        {
            if !path.segments.last().is_some_and(|last| lists(DERIVES, &last.ident)) {
                let message = format!("a coroutine can only derive {}", DERIVES.replace(' ', ", "));
                return Err(Error::new_spanned(path, message));
            }
            self.derives.push(path);
        }
        Ok(())
    }

    fn read_qualifiers(&mut self, errors: &mut Vec<Error>) {
        if let Some(keyword) = self.signature.asyncness.take() {
            let message = "a coroutine cannot be `async`, as it is not a future: remove `async`, \
                           and write `yield_from!(child)` for `child.await`";
            errors.push(Error::new_spanned(keyword, message));
        }
        if let Some(keyword) = self.signature.constness.take() {
            let message =
                "a coroutine cannot be `const`, as its machine holds a closure: remove `const`";
            errors.push(Error::new_spanned(keyword, message));
        }
    }

    fn read_input(&mut self, mut input: FnArg) -> syn::Result<()> {
        let attributes = match &mut input {
            FnArg::Receiver(receiver) => &mut receiver.attrs,
            FnArg::Typed(typed) => &mut typed.attrs,
        };
        let is_marker = |attribute: &mut Attribute| {
            attribute.path().is_ident("context") || attribute.path().is_ident("frame")
        };
        let markers: Vec<_> = attributes.extract_if(.., is_marker).collect();
        let parameter = self.parameter(&mut input);
        let Some(marker) = markers.first() else {
            self.signature.inputs.push(input);
            self.parameters.push(parameter);
            return Ok(());
        };

        let is_frame = marker.path().is_ident("frame");
        let refusal = if is_frame && self.yields.is_some() {
            Some("only a gameplay coroutine has a `#[frame]`: remove it, or remove `yields = …`")
        } else if is_frame && lent_type(&parameter.ty).and_then(types::first_argument).is_none() {
            Some("the frame is lent at each resume: write `#[frame] frame: &mut Frame<YourWorld>`")
        } else if self.yields.is_none() && lent_type(&parameter.ty).is_none() {
            Some("the world is lent at each resume: write `#[context] world: &mut YourWorld`")
        } else if !matches!(parameter.pattern, Pat::Ident(_) | Pat::Wild(_)) {
            Some("a parameter that is lent at each resume needs a plain name, or `_`")
        } else {
            None
        };
        let refusal = refusal.map(|message| Error::new_spanned(&input, message));
        let slot = if is_frame { &mut self.frame } else { &mut self.context };
        if slot.is_some() || markers.len() > 1 {
            let message = "a coroutine has at most one `#[context]` and one `#[frame]` parameter: \
                           put what else it needs inside the context";
            return Err(Error::new_spanned(marker, message));
        }
        *slot = Some(parameter);
        refusal.map_or(Ok(()), Err)
    }

    /// Takes the pattern out of `input`, and leaves a plain name in its place.
    fn parameter(&self, input: &mut FnArg) -> Parameter {
        match input {
            FnArg::Receiver(receiver) => {
                let ty = match &receiver.kind {
                    ReceiverKind::Reference(_, lifetime, unique) => {
                        parse_quote!(&#lifetime #unique Self)
                    }
                    ReceiverKind::Typed(_, ty) => (**ty).clone(),
                    _ => parse_quote!(Self),
                };
                let span = receiver.self_token.span;
                let (mutability, this) =
                    (receiver.mutability.take(), tokens::respanned(&self.this, span));
                Parameter {
                    pattern: parse_quote!(#mutability #this),
                    ty,
                    received: Ident::new("self", span),
                    is_loan: false,
                    callback: None,
                }
            }
            FnArg::Typed(typed) => {
                let received = match &*typed.pat {
                    // Moving it into the state must not count as a use of a name like `_guard`.
                    Pat::Ident(name) => {
                        let span = name.ident.span().resolved_at(proc_macro2::Span::mixed_site());
                        tokens::respanned(&name.ident, span)
                    }
                    _ => self.names.fresh("argument"),
                };
                let pattern = std::mem::replace(&mut *typed.pat, parse_quote!(#received));
                Parameter {
                    pattern,
                    ty: (*typed.ty).clone(),
                    received,
                    is_loan: false,
                    callback: None,
                }
            }
        }
    }
}

/// The `T` of `&mut T`.
fn lent_type(ty: &Type) -> Option<&Type> {
    match types::unwrapped(ty) {
        Type::Reference(reference) if reference.mutability.is_some() => Some(&reference.elem),
        _ => None,
    }
}

fn lent_name(parameter: Option<&Parameter>, fallback: &str) -> Ident {
    match parameter.map(|parameter| &parameter.pattern) {
        Some(Pat::Ident(name)) => name.ident.clone(),
        _ => crate::syntax::tokens::hygienic(fallback),
    }
}
