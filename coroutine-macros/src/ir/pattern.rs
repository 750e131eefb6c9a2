//! Patterns: what they bind, and what they leave behind in the value that they match.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, PatIdent, parse_quote};

use super::ids::{LocalId, NodeId};
use crate::syntax::known::{VARIANTS, lists};
use crate::syntax::tokens::near;

#[derive(Clone)]
pub struct Pattern {
    pub id: NodeId,
    pub pat: Pat,
    pub bindings: Vec<(Ident, LocalId)>,
    /// Names that we take for constants because they start with a capital.
    pub constants: Vec<Ident>,
}

/// What matching does to a scrutinee that is not a reference.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// Nothing is moved, or we cannot name what is left, so the whole must still be there.
    Keeps,
    /// All of it goes into the bindings.
    Takes,
    /// It is taken apart, and its wildcards are what is left.
    Splits,
}

/// Calls `visit` on `pat` and on each pattern inside it, outermost first.
pub fn walk(pat: &mut Pat, visit: &mut dyn FnMut(&mut Pat)) {
    struct Walker<'a>(&'a mut dyn FnMut(&mut Pat));
    impl VisitMut for Walker<'_> {
        fn visit_pat_mut(&mut self, pat: &mut Pat) {
            (self.0)(pat);
            visit_mut::visit_pat_mut(self, pat);
        }

        fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
            self.visit_pat_mut(&mut field.pat);
            if !matches!((&*field.pat, &field.member), (Pat::Ident(a), syn::Member::Named(b)) if a.ident == *b)
            {
                field.colon_token.get_or_insert_default();
            }
        }

        fn visit_expr_mut(&mut self, _: &mut syn::Expr) {}
    }
    Walker(visit).visit_pat_mut(pat);
}

pub fn looks_constant(name: &PatIdent) -> bool {
    let is_bare = name.by_ref.is_none() && name.mutability.is_none() && name.subpat.is_none();
    is_bare && name.ident.to_string().starts_with(char::is_uppercase)
}

fn is_standard(path: &syn::Path) -> bool {
    path.get_ident().is_some_and(|name| lists(VARIANTS, name)) || path.segments[0].ident == "co_rt"
}

impl Pattern {
    pub fn of(name: &Ident, local: LocalId, mutable: bool) -> Self {
        let mutability = mutable.then(<syn::Token![mut]>::default);
        let pat = parse_quote!(#mutability #name);
        Self { bindings: vec![(name.clone(), local)], ..Self::without_bindings(pat) }
    }

    pub fn without_bindings(pat: Pat) -> Self {
        Self { id: NodeId::NONE, pat, bindings: Vec::new(), constants: Vec::new() }
    }

    pub fn local(&self, name: &Ident) -> Option<LocalId> {
        self.bindings.iter().find(|(bound, _)| bound == name).map(|(_, local)| *local)
    }

    pub fn locals(&self) -> impl Iterator<Item = LocalId> {
        self.bindings.iter().map(|(_, local)| *local)
    }

    /// The local, if the pattern is only a name.
    pub fn single(&self) -> Option<LocalId> {
        match &self.pat {
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                self.local(&name.ident)
            }
            _ => None,
        }
    }

    /// Whether a closure that matches a place against this captures all of it, and not just fields.
    pub fn needs_whole(&self) -> bool {
        let is_variant = |path: &syn::Path| {
            let owner = path.segments.iter().rev().nth(1).map(|owner| owner.ident.to_string());
            is_standard(path) || owner.is_some_and(|owner| owner.starts_with(char::is_uppercase))
        };
        match &self.pat {
            Pat::TupleStruct(variant) => is_variant(&variant.path),
            Pat::Struct(variant) => is_variant(&variant.path),
            other => !matches!(other, Pat::Wild(_) | Pat::Tuple(_) | Pat::Paren(_)),
        }
    }

    pub fn has_ref(&self) -> bool {
        let mut found = false;
        walk(&mut self.pat.clone(), &mut |pat| {
            found |= matches!(pat, Pat::Ident(name) if name.by_ref.is_some())
        });
        found
    }

    /// Whether it binds names, and says of none of them that it borrows or is behind a reference.
    pub fn only_moves(&self) -> bool {
        let mut result = !self.bindings.is_empty();
        walk(&mut self.pat.clone(), &mut |pat| {
            result &= match pat {
                Pat::Ident(name) => name.by_ref.is_none() && name.subpat.is_none(),
                other => !matches!(other, Pat::Reference(_) | Pat::Macro(_) | Pat::Or(_)),
            }
        });
        result
    }

    /// Whether at most one alternative of each `a | b` can match, and no `name @` holds a tested part.
    pub fn is_unambiguous(&self) -> bool {
        let head = |case: &Pat| match case {
            Pat::TupleStruct(variant) => Some(variant.path.to_token_stream().to_string()),
            Pat::Struct(variant) => Some(variant.path.to_token_stream().to_string()),
            Pat::Lit(_) | Pat::Path(_) | Pat::Ident(_) => Some(case.to_token_stream().to_string()),
            _ => None,
        };
        let mut result = true;
        walk(&mut self.pat.clone(), &mut |pat| match pat {
            Pat::Or(or) => {
                result &=
                    or.cases.iter().filter_map(head).collect::<HashSet<_>>().len() == or.cases.len()
            }
            Pat::Ident(name) => {
                result &=
                    name.subpat.as_ref().is_none_or(|(_, inner)| matches!(**inner, Pat::Rest(_)))
            }
            _ => {}
        });
        result
    }

    /// Whether nothing that could have a destructor stays behind, whatever the types are.
    pub fn is_total(&self) -> bool {
        self.is_total_at(&self.pat)
    }

    fn is_total_at(&self, pat: &Pat) -> bool {
        match pat {
            Pat::Ident(name) if self.local(&name.ident).is_some() => name.by_ref.is_none(),
            Pat::Ident(name) => name.ident == "None",
            Pat::Lit(_) | Pat::Range(_) | Pat::Reference(_) => true,
            Pat::Paren(inner) => self.is_total_at(&inner.pat),
            Pat::Or(or) => or.cases.iter().all(|case| self.is_total_at(case)),
            Pat::Tuple(tuple) => tuple.elems.iter().all(|part| self.is_total_at(part)),
            Pat::TupleStruct(variant) => {
                is_standard(&variant.path)
                    && variant.elems.iter().all(|part| self.is_total_at(part))
            }
            _ => false,
        }
    }

    /// Statements that fail if `Some`, `Ok` or `Err` is a variant of the user's, whose enum might have
    /// a destructor.
    pub fn variant_checks(&self) -> TokenStream {
        let mut checks = TokenStream::new();
        walk(&mut self.pat.clone(), &mut |part| {
            let name = match part {
                Pat::TupleStruct(variant) => variant.path.get_ident(),
                Pat::Ident(unit) if self.bindings.is_empty() => Some(&unit.ident),
                _ => None,
            };
            if let Some(name) = name.filter(|name| lists(VARIANTS, name)) {
                checks.extend(
                    quote_spanned!(near(name.span())=> let _: co_rt::standard::#name = #name;),
                );
            }
        });
        checks
    }

    pub fn effect(&self) -> Effect {
        if self.bindings.is_empty() {
            return Effect::Keeps;
        }
        if self.is_total() {
            return Effect::Takes;
        }
        let mut is_nameable = true;
        let has_leftovers = |pat: &Pat| !self.name_leftovers(&mut pat.clone()).is_empty();
        walk(&mut self.pat.clone(), &mut |pat| {
            is_nameable &= match &*pat {
                Pat::Rest(_) | Pat::Macro(_) | Pat::Verbatim(_) => false,
                Pat::Ident(name) => name.by_ref.is_none(),
                Pat::Or(_) => !has_leftovers(pat),
                // Fields drop in the order of their declaration, which we cannot see.
                Pat::Struct(fields) => {
                    fields.rest.is_none()
                        && fields.fields.iter().filter(|field| has_leftovers(&field.pat)).count()
                            < 2
                }
                _ => true,
            };
        });
        if is_nameable { Effect::Splits } else { Effect::Keeps }
    }

    /// Binds what `pat`, which is this pattern or a part of it, would leave behind.
    pub fn name_leftovers(&self, pat: &mut Pat) -> Vec<Ident> {
        let mut names = Vec::new();
        self.name_leftovers_into(pat, &mut names);
        names
    }

    fn name_leftovers_into(&self, pat: &mut Pat, names: &mut Vec<Ident>) {
        if self.is_total_at(pat) {
            return;
        }
        let mut binds = false;
        walk(pat, &mut |part| {
            binds |= matches!(part, Pat::Ident(name) if self.local(&name.ident).is_some())
        });
        if !binds {
            let name = Ident::new(&format!("leftover{}", names.len() + 1), Span::mixed_site());
            *pat = if let Pat::Wild(_) = pat { parse_quote!(#name) } else { bound(&name, pat) };
            return names.push(name);
        }
        let parts: Vec<&mut Pat> = match pat {
            Pat::Paren(inner) => vec![&mut inner.pat],
            Pat::Or(or) => or.cases.iter_mut().collect(),
            Pat::Tuple(tuple) => tuple.elems.iter_mut().collect(),
            Pat::TupleStruct(variant) => variant.elems.iter_mut().collect(),
            Pat::Slice(slice) => slice.elems.iter_mut().collect(),
            Pat::Struct(fields) => fields.fields.iter_mut().map(|field| &mut *field.pat).collect(),
            _ => Vec::new(),
        };
        parts.into_iter().for_each(|part| self.name_leftovers_into(part, names));
    }

    /// For each user type that this pattern takes apart, a pattern that binds only that, to `name`.
    pub fn opened_types(&self, name: &Ident) -> Vec<Pat> {
        let mut found = Vec::new();
        loop {
            let (mut pat, mut seen) = (self.pat.clone(), 0);
            walk(&mut pat, &mut |part| {
                if let Pat::Or(or) = part {
                    *part = or.cases[0].clone();
                }
                let is_opened = match &*part {
                    Pat::TupleStruct(variant) => !is_standard(&variant.path),
                    other => matches!(other, Pat::Struct(_)),
                };
                let mut binds = false;
                walk(part, &mut |p| {
                    binds |= matches!(p, Pat::Ident(n) if self.local(&n.ident).is_some())
                });
                if is_opened && binds {
                    seen += 1;
                    if seen == found.len() + 1 {
                        *part = parse_quote!(#name);
                    }
                } else if matches!(part, Pat::Reference(_) | Pat::Ident(_)) {
                    *part = parse_quote!(_);
                }
            });
            if seen <= found.len() {
                return found;
            }
            found.push(pat);
        }
    }
}

fn bound(name: &Ident, pat: &Pat) -> Pat {
    if let Pat::Or(_) = pat { parse_quote!(#name @ (#pat)) } else { parse_quote!(#name @ #pat) }
}

/// `pat` with `_` for each name that `is_erased`.
pub fn erased(pat: &Pat, is_erased: impl Fn(&PatIdent) -> bool) -> Pat {
    let mut pat = pat.clone();
    walk(&mut pat, &mut |part| {
        while let Pat::Ident(name) = part
            && is_erased(name)
        {
            *part = name.subpat.take().map_or_else(|| parse_quote!(_), |(_, inner)| *inner);
        }
    });
    pat
}
