//! Macro calls: ours, the standard ones whose order of evaluation we know, and all others.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Macro, MacroDelimiter, Token};

use super::{Enclosure, Meaning, Resolver};
use crate::ir::{Access, Block, Expr, Kind, LocalId, MacroKind, Shape, Stmt, Suspension, Template};
use crate::syntax::known::{
    ASSERTING, CONSTANT, DIVERGING, FORMATTING, ITEM_MACROS, OUR_MACROS, branch_positions, lists,
};
use crate::syntax::site::Site;
use crate::syntax::tokens;

fn name(call: &Macro) -> String {
    call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

fn standard_kind(name: &str) -> MacroKind {
    if lists(DIVERGING, &name) { MacroKind::Diverging } else { MacroKind::Known }
}

/// `scopeguard::defer!` is not ours.
pub fn is_defer(call: &Macro) -> bool {
    name(call) == "defer" && call.path.segments[0].ident != "scopeguard"
}

pub fn is_item(call: &Macro) -> bool {
    lists(ITEM_MACROS, &name(call))
}

/// The first call of one of our macros in `tokens`.
fn find_ours(tokens: TokenStream) -> Option<Span> {
    let list: Vec<_> = tokens.into_iter().collect();
    list.iter().enumerate().find_map(|(index, token)| match token {
        TokenTree::Group(group) => find_ours(group.stream()),
        TokenTree::Ident(name)
            if tokens::is_punct(list.get(index + 1), '!') && lists(OUR_MACROS, name) =>
        {
            matches!(list.get(index + 2), Some(TokenTree::Group(_))).then(|| name.span())
        }
        _ => None,
    })
}

pub fn arguments(call: &Macro) -> syn::Result<Vec<syn::Expr>> {
    Ok(call.parse_body_with(Punctuated::<_, Token![,]>::parse_terminated)?.into_iter().collect())
}

/// `call`, with other arguments.
fn around(call: &Macro, arguments: Template) -> Template {
    let delimiter = match call.delimiter {
        MacroDelimiter::Paren(_) => Delimiter::Parenthesis,
        MacroDelimiter::Brace(_) => Delimiter::Brace,
        MacroDelimiter::Bracket(_) => Delimiter::Bracket,
    };
    let Macro { path, bang_token, .. } = call;
    let name = Template::default().tokens(quote!(#path #bang_token));
    name.group(delimiter, call.delimiter.span().join(), arguments)
}

impl Resolver<'_> {
    pub(super) fn macro_statement(&mut self, statement: syn::StmtMacro) -> Stmt {
        if is_defer(&statement.mac) {
            return self.defer(&statement.mac);
        }
        if is_item(&statement.mac) {
            return Stmt::Item(statement.into_token_stream());
        }
        let call = syn::Expr::Macro(syn::ExprMacro { attrs: statement.attrs, mac: statement.mac });
        Stmt::Expr(self.expr(call), statement.semi_token.map(|token| token.span))
    }

    pub(super) fn defer(&mut self, call: &Macro) -> Stmt {
        let span = call.path.span();
        if self.function.yields.is_some() {
            let message = "only a gameplay coroutine can `defer!`, as nothing lends a generator its \
                           context when it is dropped: use a guard with a `Drop` impl";
            return Stmt::of(self.error(span, message));
        }
        if let Some(error) = self.refuse_if_enclosed(span, "defer") {
            return Stmt::of(error);
        }
        self.program.has_defer = true;
        self.site = self.site.after_defer(call.tokens.clone());
        match syn::parse2(tokens::group(
            Delimiter::Brace,
            call.delimiter.span().join(),
            call.tokens.clone(),
        )) {
            Ok(block) => Stmt::Defer(self.enclosed(Enclosure::Defer, |this| this.block(block))),
            Err(error) => Stmt::of(self.error(error.span(), &error.to_string())),
        }
    }

    pub(super) fn macro_call(&mut self, call: Macro) -> Expr {
        let (name, span) = (name(&call), call.path.span());
        let ours = find_ours(call.tokens.clone());
        if let Some((_, kind)) = self.own_macro(&name) {
            return self.opaque(call, kind, ours);
        }
        let kind = standard_kind(&name);
        self.check_standard(&call, ours.is_some());
        let resolved = match name.as_str() {
            "yield_" | "yield_from" | "wait_until" | "wait_while" => self.suspension(&call),
            _ if is_defer(&call) => {
                Err(Error::new(span, "`defer!` is a statement: give it a line of its own"))
            }
            "tween" if self.is_our_keyword(&call, "tween") => self.tween(&call),
            "vec" | "dbg" => self.by_value(&call),
            name if lists(CONSTANT, &name) => {
                Ok(Expr::new(Kind::Literal(call.into_token_stream()), span))
            }
            name if lists(FORMATTING, &name) || lists(DIVERGING, &name) => self.formatting(&call),
            name if lists(ASSERTING, &name) || name == "matches" => match ours {
                Some(_) => {
                    self.spelled_out(&call).and_then(syn::parse2).map(|expr| self.generated(expr))
                }
                None => Ok(self.opaque(call, kind, None)),
            },
            _ => Ok(self.opaque(call, MacroKind::Declaring, ours)),
        };
        resolved.unwrap_or_else(|error| self.error(error.span(), &error.to_string()))
    }

    /// Where more follows from a standard name than that the macro borrows, has rustc confirm the
    /// name. A call is ambiguous if a glob import and the scope around it give it two meanings.
    fn check_standard(&mut self, call: &Macro, suspends: bool) {
        let Some(ident) = call.path.get_ident() else { return };
        let may_move =
            lists("vec dbg", ident) && !self.mentioned_locals(call.tokens.clone()).is_empty();
        let arguments = match ident.to_string().trim_start_matches("debug_") {
            name if lists(CONSTANT, &name) => call.tokens.clone(),
            "write" | "writeln" => quote!(co_rt::any::<::core::fmt::Formatter>(), ""),
            "assert" | "dbg" | "vec" => quote!(true),
            "assert_eq" | "assert_ne" | "matches" => quote!(true, true),
            name if lists(FORMATTING, &name) => quote!(""),
            _ => return,
        };
        let check = quote_spanned! {tokens::near(ident.span())=>
            #[allow(warnings, clippy::all, clippy::pedantic, clippy::restriction)]
            const _: fn() = || { use co_rt::standard_macros::*; _ = #ident!(#arguments); };
        };
        if suspends || may_move || lists(CONSTANT, ident) {
            self.program.hoisted.push(check);
        } else {
            self.program.macro_checks.insert(ident.to_string(), check);
        }
    }

    pub(super) fn refuse_if_enclosed(&mut self, span: Span, name: &str) -> Option<Expr> {
        let reason = match self.enclosure? {
            Enclosure::Closure => {
                "a closure or `async` block, which runs outside the coroutine's state machine: \
                                   use a `for` loop, or make the closure a coroutine and `yield_from!` it"
            }
            Enclosure::Defer => {
                "`defer!`, which has to finish when the coroutine is stopped: \
                                 spawn a coroutine from it instead"
            }
            Enclosure::Macro => "this macro",
        };
        Some(self.error(span, &format!("`{name}!` cannot be used in {reason}")))
    }

    fn suspension(&mut self, call: &Macro) -> syn::Result<Expr> {
        let (name, span) = (name(call), call.path.span());
        if let Some(error) = self.refuse_if_enclosed(span, &name) {
            return Ok(error);
        }
        let mut arguments = arguments(call)?;
        let is_label = |last: &mut syn::Expr| matches!(last, syn::Expr::Assign(pair) if pair.left.to_token_stream().to_string() == "label");
        let label_argument = arguments.pop_if(is_label);
        let label = match &label_argument {
            Some(syn::Expr::Assign(pair)) => {
                Some(syn::parse2::<syn::LitStr>(pair.right.to_token_stream())?)
            }
            _ => None,
        };
        if let Some(label) = label.as_ref().filter(|_| name.starts_with("yield_")) {
            self.check_label(label)?;
        }
        if arguments.len() > 1 || arguments.is_empty() && name != "yield_" {
            let message =
                format!("`{name}!` takes one expression, and optionally `label = \"name\"`");
            return Err(Error::new(span, message));
        }
        let source = arguments.first().to_token_stream();
        if let Some(test) = name.strip_prefix("wait_") {
            let source = tokens::group(Delimiter::None, Span::call_site(), source);
            let wait = quote_spanned!(span=> yield_!(#label_argument););
            // As a constant block, it is not searched for locals.
            let met = quote!(const { condition_met });
            let again = Token![loop](span);
            let spelled_out = match test {
                "until"
                    if matches!(
                        arguments[0],
                        syn::Expr::Field(_)
                            | syn::Expr::MethodCall(_)
                            | syn::Expr::Path(_)
                            | syn::Expr::Call(_)
                    ) =>
                {
                    quote!(#again { if !#source { #wait } else { #met; break; } })
                }
                "until" => quote!(#again { if #source { #met; break; } #wait }),
                _ => quote!(#again { if #source { #wait } else { #met; break; } }),
            };
            let mut polling = self.generated(syn::parse2(spelled_out)?);
            mark_as_poll(&mut polling, &met.to_string(), &source);
            return Ok(polling);
        }
        let operand = match (arguments.pop(), &self.function.yields) {
            (Some(mut operand), None) if name == "yield_from" => {
                mark_conditions(&mut operand);
                self.expr(operand)
            }
            (Some(operand), _) => self.expr(operand),
            (None, Some(_)) => Expr::new(Kind::Literal(quote_spanned!(span=> ())), span),
            (None, None) => Expr::verbatim(quote!(co_rt::Wait::next_frame())),
        };
        let operand = if name == "yield_from" { self.child(operand) } else { operand };
        let suspension = Suspension {
            is_call: name == "yield_from",
            condition: None,
            operand: Box::new(operand),
            label,
            site: Site { own: self.site.own.word(&name).add(source.clone()), ..self.site },
            source,
            loops: self.loops.iter().cloned().collect(),
            indexed: self.indexed.clone().unwrap_or_default(),
            is_in_loop: self.targets.iter().any(|(_, is_loop)| *is_loop),
            end: self.mentions,
            branch: None,
        };
        self.before_suspension = self.program.locals.len();
        Ok(Expr::new(Kind::Suspend(suspension), span))
    }

    fn check_label(&mut self, label: &syn::LitStr) -> syn::Result<()> {
        let name = label.value();
        let is_word = name.starts_with(char::is_alphabetic)
            && name.chars().all(|char| char.is_ascii_alphanumeric() || char == '_');
        if is_word && self.labels.insert(name) {
            return Ok(());
        }
        let message = "a label names this place in saves: make it a word like `door_open`, used once in the function";
        Err(Error::new(label.span(), message))
    }

    /// `vec![a, b]`, `vec![a; n]` and `dbg!(a)`.
    fn by_value(&mut self, call: &Macro) -> syn::Result<Expr> {
        let repeated =
            |input: ParseStream| Ok((input.parse()?, input.parse::<Token![;]>()?, input.parse()?));
        let (separator, values) = match call.parse_body_with(repeated) {
            Ok((value, _, count)) => (quote!(;), vec![value, count]),
            Err(_) => (quote!(,), arguments(call)?),
        };
        let arguments = Template::of(values.len(), |parts| {
            let (first, rest) = (parts.first(), parts.iter().skip(1));
            quote!(#first #(#separator #rest)*)
        });
        Ok(Expr::filled(
            Shape::Other,
            call.path.span(),
            self.values(values),
            around(call, arguments),
        ))
    }

    fn formatting(&mut self, call: &Macro) -> syn::Result<Expr> {
        let (mut operands, mut prefixes, mut named) = (Vec::new(), Vec::new(), Vec::new());
        for (index, argument) in arguments(call)?.into_iter().enumerate() {
            let (prefix, value) = match argument {
                syn::Expr::Assign(syn::ExprAssign { left, eq_token, right, .. }) => {
                    named.push(left.to_token_stream().to_string());
                    (quote!(#left #eq_token), *right)
                }
                syn::Expr::Lit(text) => {
                    (quote!(), syn::Expr::Verbatim(self.with_this(text.into_token_stream())))
                }
                value => (quote!(), value),
            };
            let access = if index == 0 && name(call).starts_with("write") {
                Access::Receiver
            } else {
                Access::Borrow
            };
            operands.push(match value {
                syn::Expr::Verbatim(text) => (Access::Value, Expr::generated(Kind::Literal(text))),
                value => (access, self.expr(value)),
            });
            prefixes.push(prefix);
        }
        let mut captures = self.format_captures(call);
        captures.retain(|(_, name)| !named.contains(&name.to_string()));
        operands.extend(opaque_operands(captures));
        let shape = Shape::Macro(standard_kind(&name(call)));
        let (span, name) = (call.path.span(), name(call));
        let arguments = Template::of(prefixes.len(), |parts| quote!(#(#prefixes #parts),*));
        let whole = Expr::filled(shape, span, operands, around(call, arguments));
        // All but these end their temporaries themselves.
        if !whole.suspends || name.starts_with("write") || name == "format_args" {
            return Ok(whole);
        }
        Ok(Expr::new(Kind::Block(Block { tail: Some(Box::new(whole)), ..Block::default() }), span))
    }

    /// An assertion or `matches!` as plain control flow.
    fn spelled_out(&self, call: &Macro) -> syn::Result<TokenStream> {
        let (name, span) = (name(call), call.path.span());
        if name == "matches" {
            let split = |input: ParseStream| {
                let (value, _) = (input.parse::<syn::Expr>()?, input.parse::<Token![,]>()?);
                let mut pattern: Vec<_> = input.parse::<TokenStream>()?.into_iter().collect();
                pattern.pop_if(|last| tokens::is_punct(Some(last), ','));
                Ok(quote!((match #value { #(#pattern)* => true, _ => false })))
            };
            return split.parse2(call.tokens.clone());
        }
        let panic = |message: TokenStream| quote_spanned!(span=> ::core::panic!(#message));
        let assertion = match (name.trim_start_matches("debug_"), arguments(call)?.as_slice()) {
            ("assert", [test]) => {
                let panic = panic(quote!("assertion failed: {}", stringify!(#test)));
                quote!(if !(#test) { #panic })
            }
            ("assert", [test, message @ ..]) => {
                let panic = panic(quote!(#(#message),*));
                quote!(if !(#test) { #panic })
            }
            (kind, [left_value, right_value, message @ ..]) => {
                let operator = if kind == "assert_eq" { quote!(==) } else { quote!(!=) };
                let separator = if message.is_empty() { "" } else { ": " };
                let message = if message.is_empty() {
                    quote!("")
                } else {
                    quote!(::core::format_args!(#(#message),*))
                };
                let text = format!(
                    "assertion `left {operator} right` failed{separator}{{}}\n  left: {{:?}}\n right: {{:?}}"
                );
                let (left, right) =
                    (self.function.names.fresh("left"), self.function.names.fresh("right"));
                let panic = panic(quote!(#text, #message, #left, #right));
                quote!({ let #left = &(#left_value); let #right = &(#right_value); if !(*#left #operator *#right) { #panic } })
            }
            _ => return Err(Error::new(span, format!("`{name}!` needs more arguments"))),
        };
        Ok(if name.starts_with("debug_") {
            quote!(if cfg!(debug_assertions) { #assertion })
        } else {
            assertion
        })
    }

    /// A macro that keeps its tokens. We take it to borrow each local that it names: if it moves
    /// one, rustc refuses to save that local.
    fn opaque(&mut self, call: Macro, kind: MacroKind, ours: Option<Span>) -> Expr {
        if let Some(span) = ours {
            let message = format!(
                "cannot suspend inside `{}!`, as there is no telling when it evaluates its \
                 arguments: suspend first, as in `let value = yield_from!(…);`, and pass it `value`",
                name(&call)
            );
            return self.error(span, &message);
        }
        let is_unknown = matches!(kind, MacroKind::Unknown | MacroKind::Declaring);
        self.program.has_unknown_macro |= is_unknown;
        // What it is given may merely look like a constant.
        let indexed = if is_unknown { self.indexed.take() } else { self.indexed.clone() };
        let (errors, outer) = (self.errors.len(), self.enclosure);
        self.enclosure = outer.or(Some(Enclosure::Macro));
        let parsed = arguments(&call).ok().map(|list| self.scoped(|this| this.values(list)));
        (self.enclosure, self.indexed) = (outer, indexed);
        // The macro's own syntax may merely look like a misplaced `break`.
        let parsed =
            parsed.filter(|_| self.errors.len() == errors || outer == Some(Enclosure::Defer));
        if parsed.is_none() {
            self.errors.truncate(errors);
        }
        let is_jump = |expr: &Expr| matches!(expr.kind, Kind::Jump(..) | Kind::Try(_));
        let has_jump = parsed.iter().flatten().any(|(_, e)| e.any(&is_jump));
        let count = parsed.as_ref().map_or(0, Vec::len);
        let mut mentions = match parsed {
            Some(_) => self.format_captures(&call),
            None => self.mentioned_locals(call.tokens.clone()),
        };
        mentions.extend(self.locals_of_macro(&name(&call)));
        let mut operands: Vec<_> =
            parsed.into_iter().flatten().map(|(_, e)| (Access::Opaque, e)).collect();
        operands.extend(opaque_operands(mentions));

        let arguments = match has_jump {
            true => Template::default().operands(0..count),
            false => Template::default().arguments(self.with_this(call.tokens.clone()), count),
        };
        Expr::filled(Shape::Macro(kind), call.path.span(), operands, around(&call, arguments))
    }

    pub(super) fn with_this(&self, tokens: TokenStream) -> TokenStream {
        let has_self = self.meanings.contains_key(&self.function.this.to_string());
        if has_self { tokens::rename_self(tokens, &self.function.this) } else { tokens }
    }

    pub(super) fn own_macro(&self, name: &str) -> Option<(&[(LocalId, Ident)], MacroKind)> {
        match self.meanings.get(&format!("{name}!"))?.last()? {
            (_, Meaning::Macro(locals, kind)) => Some((locals, *kind)),
            _ => None,
        }
    }

    fn locals_of_macro(&self, name: &str) -> Vec<(LocalId, Ident)> {
        self.own_macro(name).map(|(locals, _)| locals.to_vec()).unwrap_or_default()
    }

    pub(super) fn mentioned_locals(&mut self, tokens: TokenStream) -> Vec<(LocalId, Ident)> {
        let mut names = Vec::new();
        tokens::possible_variables(tokens, &mut names);
        let mut locals: Vec<_> =
            names.iter().flat_map(|name| self.locals_of_macro(&name.to_string())).collect();
        locals.extend(names.iter().filter_map(|name| self.lookup(name)));
        locals.sort_by_key(|(local, _)| *local);
        locals.dedup_by_key(|(local, _)| *local);
        locals
    }

    fn format_captures(&mut self, call: &Macro) -> Vec<(LocalId, Ident)> {
        fn literals(tokens: TokenStream) -> Vec<TokenTree> {
            let flatten = |token| match token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                    literals(group.stream())
                }
                TokenTree::Literal(_) => vec![token],
                _ => Vec::new(),
            };
            tokens.into_iter().flat_map(flatten).collect()
        }
        self.mentioned_locals(literals(call.tokens.clone()).into_iter().collect())
    }
}

/// Turns each `wait_until!(test)` that is a branch of `child` into `co_rt::Condition(|| test)`.
fn mark_conditions(child: &mut syn::Expr) {
    let syn::Expr::Call(call) = child else { return };
    let syn::Expr::Path(callee) = &*call.func else { return };
    let combinator = callee.path.segments.last().map(|last| last.ident.to_string());
    let positions = combinator.and_then(|name| branch_positions(&name, call.args.len()));
    for position in positions.into_iter().flatten() {
        let branch = &mut call.args[position];
        if let syn::Expr::Macro(wait) = branch
            && lists("wait_until wait_while", &name(&wait.mac))
            && let Ok([test]) = arguments(&wait.mac).as_deref()
        {
            let test =
                if name(&wait.mac) == "wait_while" { quote!(!(#test)) } else { quote!(#test) };
            *branch = syn::parse_quote_spanned!(wait.mac.path.span()=> co_rt::Condition(|| #test));
        } else {
            mark_conditions(branch);
        }
    }
}

/// Completes the loop that a `wait_until!` stands for. `met` marks its way out.
fn mark_as_poll(expr: &mut Expr, met: &str, test: &TokenStream) {
    let step = tokens::step_name();
    match &mut expr.kind {
        Kind::Suspend(suspension) if !suspension.is_call && suspension.source.is_empty() => {
            suspension.condition = Some(test.clone());
        }
        Kind::Path(path) if path.to_string() == met => *path = quote!(#step.condition_met()),
        kind => kind.children_mut().into_iter().for_each(|child| mark_as_poll(child, met, test)),
    }
}

fn opaque_operands(locals: Vec<(LocalId, Ident)>) -> impl Iterator<Item = (Access, Expr)> {
    locals.into_iter().map(|(local, name)| {
        (Access::Opaque, Expr::new(Kind::Var(local, name.clone()), name.span()))
    })
}
