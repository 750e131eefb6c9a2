//! Helpers for code that stays unparsed, and for naming what we generate.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;

/// Hands out names that the user's function does not use, so the expansion reads unambiguously.
pub struct Names {
    taken: HashSet<String>,
    issued: RefCell<HashMap<String, usize>>,
}

impl Names {
    pub fn new(item: &TokenStream) -> Self {
        let mut taken = HashSet::new();
        each_ident(item.clone(), &mut |ident| _ = taken.insert(ident.unraw().to_string()));
        Self { taken, issued: RefCell::default() }
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    pub fn fresh(&self, base: &str) -> Ident {
        let mut issued = self.issued.borrow_mut();
        loop {
            let count = issued.entry(base.to_owned()).or_default();
            *count += 1;
            let name = if *count == 1 { base.to_owned() } else { format!("{base}{count}") };
            let repeats = *count > 1 && issued.contains_key(&name);
            if !self.taken.contains(&name) && !repeats {
                issued.entry(name.clone()).or_insert(1);
                return Ident::new(&name, Span::mixed_site());
            }
        }
    }
}

pub fn each_ident(tokens: TokenStream, visit: &mut impl FnMut(&Ident)) {
    for token in tokens {
        match token {
            TokenTree::Ident(ident) => visit(&ident),
            TokenTree::Group(group) => each_ident(group.stream(), visit),
            _ => {}
        }
    }
}

pub fn count_ident(tokens: TokenStream, name: &Ident) -> usize {
    let mut count = 0;
    each_ident(tokens, &mut |ident| count += usize::from(ident == name));
    count
}

pub fn is_punct(token: Option<&TokenTree>, char: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == char)
}

pub fn group(delimiter: Delimiter, span: Span, content: TokenStream) -> TokenStream {
    let mut group = Group::new(delimiter, content);
    group.set_span(span);
    TokenTree::Group(group).into()
}

/// Rebuilds `tokens`, letting `edit` change each list of siblings, innermost first.
pub fn edit_lists(tokens: TokenStream, edit: &mut impl FnMut(&mut Vec<TokenTree>)) -> TokenStream {
    let mut list = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(old) => {
                list.extend(group(old.delimiter(), old.span(), edit_lists(old.stream(), edit)));
            }
            other => list.push(other),
        }
    }
    edit(&mut list);
    list.into_iter().collect()
}

/// The names in `tokens` that could be variables, those captured by format strings included.
pub fn possible_variables(tokens: TokenStream, found: &mut Vec<Ident>) {
    let list: Vec<_> = tokens.into_iter().collect();
    for (index, token) in list.iter().enumerate() {
        let before = |distance| index.checked_sub(distance).map(|index| &list[index]);
        match token {
            TokenTree::Group(group) => possible_variables(group.stream(), found),
            TokenTree::Literal(literal) => found.extend(format_captures(literal)),
            TokenTree::Ident(ident) => {
                let member = is_punct(before(1), '.') && !is_punct(before(2), '.');
                let path = is_punct(list.get(index + 1), ':') && is_punct(list.get(index + 2), ':');
                if !(member || path || is_punct(before(1), '$')) {
                    found.push(ident.clone());
                }
            }
            TokenTree::Punct(_) => {}
        }
    }
}

/// The names that `literal` would capture as a format string: `{name}` and `{:width$}`.
fn format_captures(literal: &Literal) -> Vec<Ident> {
    let syn::Lit::Str(string) = syn::Lit::new(literal.clone()) else { return Vec::new() };
    let text = string.value().replace("{{", "");
    let is_word = |char: char| char.is_alphanumeric() || char == '_';
    let mut names = Vec::new();
    for placeholder in text.split('{').skip(1).filter_map(|rest| rest.split('}').next()) {
        let (name, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        names.push(name.trim());
        for before_dollar in spec.split('$').rev().skip(1) {
            let word = before_dollar.rsplit(|char| !is_word(char)).next().unwrap_or_default();
            names.push(word.trim_start_matches('0'));
        }
    }
    let starts_word = |name: &&str| name.starts_with(|char: char| !char.is_numeric());
    let names = names.into_iter().filter(starts_word).filter(|name| name.chars().all(is_word));
    let parse = |name| syn::parse::Parser::parse_str(Ident::parse_any, name).ok();
    names.filter_map(parse).map(|name| respanned(&name, literal.span())).collect()
}

/// Has errors in generated code point at `span`. Groups keep their content's own spans.
pub fn located(tokens: TokenStream, span: Span) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_iter().map(relocate).collect()
}

pub fn respanned(ident: &Ident, span: Span) -> Ident {
    let mut ident = ident.clone();
    ident.set_span(span);
    ident
}

/// Renames the `self` value to `name`, in format strings too. A closure cannot bind `self`.
pub fn rename_self(tokens: TokenStream, name: &Ident) -> TokenStream {
    edit_lists(tokens, &mut |list| {
        for index in 0..list.len() {
            let is_module =
                is_punct(list.get(index + 1), ':') && is_punct(list.get(index + 2), ':');
            match &mut list[index] {
                TokenTree::Ident(ident) if ident == "self" && !is_module => {
                    *ident = respanned(name, ident.span());
                }
                TokenTree::Literal(literal)
                    if format_captures(literal).iter().any(|capture| capture == "self") =>
                {
                    let syn::Lit::Str(string) = syn::Lit::new(literal.clone()) else { continue };
                    let rename = |part: &str| {
                        part.replace("{self}", &format!("{{{name}}}"))
                            .replace("{self:", &format!("{{{name}:"))
                    };
                    let parts: Vec<_> = string.value().split("{{").map(rename).collect();
                    *literal = syn::LitStr::new(&parts.join("{{"), literal.span()).token();
                }
                _ => {}
            }
        }
    })
}

/// Tells apart names that are spelled alike but come from different `macro_rules!` expansions.
///
/// Stable Rust shows a span's hygiene only in its `Debug` form, `#3 bytes(..)`. Where that form
/// differs, as in rust-analyzer, all names compare alike.
pub fn hygiene(span: Span) -> Option<u32> {
    format!("{span:?}").strip_prefix('#')?.split(' ').next()?.parse().ok()
}

/// Whether the macro runs in the compiler, rather than in an editor or a unit test.
pub fn is_in_rustc() -> bool {
    hygiene(Span::call_site()).is_some()
}

pub fn upper_camel_case(name: &str) -> String {
    let capitalise = |word: &str| {
        let mut chars = word.chars();
        chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect::<String>()
    };
    let name: String = name.trim_start_matches("r#").split('_').map(capitalise).collect();
    let is_usable = name.starts_with(|char: char| char.is_ascii_alphabetic()) && name != "Self";
    if is_usable { name } else { format!("T{name}") }
}

/// A span for generated code, whose errors are shown at `span`.
pub fn near(span: Span) -> Span {
    Span::call_site().located_at(span)
}

/// A name that the user's code cannot see.
pub fn hygienic(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The step closure's `Step`.
pub fn step_name() -> Ident {
    hygienic("step")
}

/// What the child of the call at `span` has returned. With that span, rustc's warnings are there.
pub fn returned_name(names: &Names, span: Span) -> Ident {
    let mut candidates = (0..).map(|count| format!("returned{}", "_".repeat(count)));
    Ident::new(&candidates.find(|name| !names.is_taken(name)).unwrap_or_default(), span)
}

/// `(a, (b, ()))`: a list as the runtime has them, as a type, a value or a pattern.
pub fn list(items: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

/// The type parameter for the world of a coroutine that names none.
pub fn any_world() -> Ident {
    Ident::new("AnyWorld", Span::call_site())
}
