//! An iterator that has a name, and that only one loop uses, moves into the head of that loop.
//!
//! ```text
//! let words = text.split(' '); for word in words { … }   ⇒  for word in text.split(' ') { … }
//! let mut rest = v.iter(); while let Some(x) = rest.next() { … }   ⇒  for x in v.iter() { … }
//! ```
//!
//! A `drain` with a name is emptied at once instead, and so is any other iterator over chars.
//! Under the serde derives, so is an `into_iter`.

use quote::quote;
use syn::Pat;

use super::heads::{chain, empty_drains, is_adaptor, method};
use super::{Lowering, Out, wrapped};
use crate::ir::pattern::Pattern;
use crate::ir::{Access, Points};
use crate::ir::{Expr, Head, Kind, LocalId, Requirement, Shape, Stmt};
use crate::syntax::known::{OVER_CHARS, lists};

/// The pattern of `while let Some(pattern) = local.next()`.
fn taken_from(condition: &Expr, local: LocalId) -> Option<Pattern> {
    let Kind::Let(pattern, next) = &condition.kind else { return None };
    let (Pat::TupleStruct(some), (name, [(_, iterator)])) = (&pattern.pat, method(next)?) else {
        return None;
    };
    let [item] = some.elems.iter().collect::<Vec<_>>()[..] else { return None };
    let is_irrefutable = match item {
        Pat::Tuple(tuple) => {
            tuple.elems.iter().all(|part| matches!(part, Pat::Ident(_) | Pat::Wild(_)))
        }
        other => matches!(other, Pat::Ident(_)),
    };
    let fits = name == "next" && some.path.is_ident("Some") && iterator.local() == Some(local);
    (fits && is_irrefutable && pattern.constants.is_empty())
        .then(|| Pattern { pat: item.clone(), ..pattern.clone() })
}

/// Whether `local` is last used before any of `code` has suspended.
fn is_used_up_early(local: LocalId, code: &[&Expr]) -> bool {
    let last_use = code.iter().rposition(|expr| expr.locals().contains(&local));
    last_use.is_some_and(|last| !code[..=last].iter().any(|expr| expr.suspends))
}

fn queue(items: &mut Expr) {
    let last = method(items).map(|(name, _)| name).unwrap_or_default();
    let peeks = last == "peekable";
    *items = wrapped(Access::Value, items.take(), |items| match last.as_str() {
        "into_iter" => quote!(co_rt::savable!(#items)),
        _ => quote!(co_rt::queued!(#items, #peeks)),
    });
}

impl Lowering<'_> {
    /// Whether neither evaluating the arguments of these calls nor dropping them has an effect.
    fn has_plain_arguments(&self, calls: &Expr) -> bool {
        let is_plain = |e: &Expr| match e.kind {
            Kind::Var(local, _) => self.program.locals[local].plain,
            _ => matches!(e.kind, Kind::Literal(_) | Kind::Closure(_)),
        };
        chain(calls).all(|(_, operands)| operands[1..].iter().all(|(_, e)| is_plain(e)))
    }

    pub(super) fn inline_named_iterators(&self, statements: &mut Out, mut tail: Option<&mut Expr>) {
        for index in (0..statements.len()).rev() {
            let (declaration, later) = statements[index..].split_at_mut(1);
            if let Stmt::Let(this) = &mut declaration[0]
                && let (Some(init), None) = (&mut this.init, &this.ty)
                && method(init).is_some_and(|(name, _)| name == "drain")
            {
                let later = later.iter().flat_map(Stmt::children).chain(tail.as_deref());
                let later: Vec<_> = later.collect();
                if !this.pattern.single().is_some_and(|drain| is_used_up_early(drain, &later)) {
                    empty_drains(init, &later);
                }
            }
            let later = later.iter_mut().flat_map(Stmt::children_mut).chain(tail.as_deref_mut());
            if let Some(checks) = self.inline(&declaration[0], later) {
                statements.splice(index..=index, checks);
            } else {
                self.queue_items(&mut statements[index..], tail.as_deref());
            }
        }
    }

    /// If the first statement names an iterator over the chars of some text or over owned items,
    /// which the machine could not hold, has it take them all at once.
    fn queue_items(&self, statements: &mut [Stmt], tail: Option<&Expr>) -> Option<()> {
        let (Stmt::Let(this), later) = statements.split_first_mut()? else { return None };
        let (local, init) = (&self.program.locals[this.pattern.single()?], this.init.as_mut()?);
        let is_kept = |name: &String| lists("enumerate peekable rev", name);
        let (source, [(_, text)]) = chain(init).find(|(name, _)| !is_kept(name))? else {
            return None;
        };
        if source == "into_iter" {
            let is_held = local.outlasts_suspension && this.ty.is_none();
            return (is_held && self.function.uses_serde()).then(|| queue(init));
        }
        let root = &self.program.locals[text.root().local()?];
        let is_own = root.is_owned && root.is_collection && text.local().is_some();
        let mut later = later.iter().flat_map(Stmt::children).chain(tail);
        let is_unchanged = !root.mutable && root.points != Points::Reference { unique: true }
            || !later.any(|code| code.touches(text));
        let fits = lists(OVER_CHARS, &source) && local.outlasts_suspension && this.ty.is_none();
        (fits
            && (is_own
                || self.function.derives("Deserialize") && root.points != Points::IntoContext)
            && is_unchanged)
            .then(|| queue(init))
    }

    /// If it can be moved, gives what has to stand in the place of `declaration`.
    fn inline<'e>(
        &self,
        declaration: &Stmt,
        later: impl Iterator<Item = &'e mut Expr>,
    ) -> Option<Out> {
        let Stmt::Let(this) = declaration else { return None };
        let (local, iterator) = (this.pattern.single()?, this.init.as_ref()?);
        let mut source = iterator;
        while is_adaptor(source) {
            source = &method(source)?.1[0].1;
        }
        let (place, _) = self.borrowed_source(source).filter(|_| method(source).is_some())?;
        let needs = iterator.locals();
        // In the loop's head, each name has to mean what it does here.
        let is_movable = self.program.locals[local].mentions == 1
            && this.ty.is_none()
            && !iterator.suspends
            && place.is_place()
            && needs.iter().all(|&need| !self.program.locals[need].shadowed);
        for (between, expr) in later.enumerate().take_while(|_| is_movable) {
            let (suspends, mentioned) = (expr.suspends, expr.locals());
            let Kind::Loop { head, .. } = &mut expr.kind else {
                (!mentioned.iter().any(|other| needs.contains(other))).then_some(())?;
                continue;
            };
            let is_exact = between == 0 && matches!(head, Head::For(..));
            if !suspends
                || !is_exact && (self.is_outside(&place) || !self.has_plain_arguments(iterator))
            {
                return None;
            }
            match head {
                Head::For(_, items) => {
                    let first =
                        chain(items).last().map_or(&**items, |(_, operands)| &operands[0].1);
                    (first.local() == Some(local) && first.shape() != Some(&Shape::Paren))
                        .then_some(())?;
                    items.substitute(local, iterator);
                }
                Head::While(condition) => {
                    *head = Head::For(taken_from(condition, local)?, Box::new(iterator.clone()));
                }
                Head::Forever => return None,
            }
            return Some(
                (!is_exact)
                    .then(|| Stmt::Require(Requirement::Standard, place.clone()))
                    .into_iter()
                    .collect(),
            );
        }
        None
    }
}
