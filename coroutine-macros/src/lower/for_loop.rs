//! `for` loops that suspend.
//!
//! An iterator that borrows a local cannot be saved, and serde cannot save most others. So a head
//! made of known parts is split into a cursor, which holds only positions and owned items, and an
//! expression that builds the iterator around the cursor again for each step:
//!
//! ```text
//! for (i, x) in v.iter().enumerate()
//!     ⇒  let items = &v; let mut cursor = (start(items), 0);
//!        loop { match enumerate(cursor.0.step(items, |s| s.iter()), &mut cursor.1).next() { … } }
//! ```
//!
//! The runtime goes by type: over anything but a standard collection or a string, the cursor holds the iterator.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Pat, parse_quote};

use super::borrows::borrowing_bindings;
use super::heads::{empty_drains, is_adaptor, is_range, is_successors, method};
use super::operands::{dereference, reference};
use super::{Destination, Lowering, Out, literal, wrapped};
use crate::ir::pattern::{self, Pattern};
use crate::ir::{Access, Arm, Expr, Kind, Let, LocalId, Points, Requirement, Role, Shape, Stmt};
use crate::syntax::known::{COUNTING, MAPPING, OVER_CHARS, OVER_PIECES, OVER_RUNS, lists};

/// What a loop's item is made of.
#[allow(clippy::large_enum_variant, reason = "there is one for each loop")]
enum Item {
    /// A value, and whether it certainly has no destructor.
    Owned(bool),
    /// A borrow that this expression makes again, and whether it is unique.
    Borrowed(Expr, bool),
    /// An item of outside data. The first expression makes it again, unless the second, a part of
    /// the cursor, holds an iterator. The flag is its recipe's `keeps_needs`.
    Outside(Expr, Expr, bool),
    Pair(Box<Item>, Box<Item>),
}

impl Item {
    fn is_plain(&self) -> bool {
        match self {
            Self::Owned(plain) => *plain,
            Self::Borrowed(..) => true,
            Self::Outside(..) => false,
            Self::Pair(first, second) => first.is_plain() && second.is_plain(),
        }
    }

    fn substitute(&mut self, local: LocalId, with: &Expr) {
        match self {
            Self::Owned(_) => {}
            Self::Borrowed(again, _) => again.substitute(local, with),
            Self::Outside(again, part, _) => {
                [again, part].into_iter().for_each(|e| e.substitute(local, with))
            }
            Self::Pair(a, b) => [a, b].into_iter().for_each(|item| item.substitute(local, with)),
        }
    }
}

struct Cursor {
    local: LocalId,
    parts: Vec<(Access, Expr)>,
    /// Each step takes just one item from the source.
    takes_one: bool,
}

fn into_iter(items: Expr) -> Expr {
    let span = crate::syntax::tokens::near(items.span);
    wrapped(
        Access::Value,
        items,
        move |items| quote_spanned!(span=> co_rt::IntoIterator::into_iter(#items)),
    )
}

impl Lowering<'_> {
    /// Emits what precedes the loop, and gives its body: take an item or `leave`, then `body`.
    pub(super) fn for_round(
        &mut self,
        out: &mut Out,
        pattern: Pattern,
        items: Expr,
        body: Expr,
        leave: Expr,
    ) -> Expr {
        let (span, mut items) =
            (crate::syntax::tokens::near(items.span), self.remainder(out, items));
        empty_drains(&mut items, &[&body]);
        let local = self.new_local("cursor", Role::Hidden, span);
        self.program.locals[local].mutable = true;
        let is_lent = |root: LocalId| self.program.locals[root].points == Points::IntoContext;
        if items.shape() == Some(&Shape::Reference)
            && items.kind.children()[0].root().local().is_some_and(is_lent)
        {
            self.program.locals[local].points = Points::IntoContext;
        }
        let (start, iterator, item) = if self.saves()
            || self.borrows_locals(&items) && !self.needs_lasting_items(&items, &pattern, &body)
        {
            let source = method(&items)
                .filter(|(name, _)| name == "enumerate")
                .map_or(&items, |(_, all)| &all[0].1);
            let mut cursor = Cursor { local, parts: Vec::new(), takes_one: !is_adaptor(source) };
            let (iterator, item) = self.split(out, items, &mut cursor);
            (
                Expr::op(Shape::Other, span, cursor.parts, |parts| quote!((#(#parts,)*))),
                iterator,
                item,
            )
        } else {
            let item = Item::Owned(is_range(&items));
            self.expose(out, &mut items);
            (into_iter(items), self.var(local), item)
        };
        self.program.locals[local].plain =
            matches!(item, Item::Owned(true)) && iterator.local().is_some();
        out.push(Stmt::Let(Box::new(Let::new(self.name(local), None, Some(start)))));

        let (access, borrow) = if iterator.local().is_some() {
            (Access::BorrowMut, quote!(&mut))
        } else {
            (Access::Value, quote!())
        };
        let mut next = wrapped(
            access,
            iterator,
            move |items| quote_spanned!(span=> co_rt::next(#borrow #items)),
        );
        let (pat, mut round) = (&pattern.pat, Vec::new());
        let some = Pattern { pat: parse_quote!(co_rt::Some(#pat)), ..pattern.clone() };
        if !item.is_plain() && !pattern.is_total() || pattern.has_ref() {
            let whole = self.new_local("item", Role::Temporary, span);
            round.push(Stmt::Let(Box::new(Let::new(self.name(whole), None, Some(next)))));
            next = self.var(whole);
        }
        self.describe(&mut round, &some, None, &next);
        self.describe_item(&mut round, &pattern, pat, &item);
        let arm = |pattern, body| Arm { attributes: Vec::new(), pattern, guard: None, body };
        let none = Pattern::without_bindings(parse_quote!(co_rt::None));
        let arms = vec![arm(none, leave), arm(some, self.block(body, Destination::Unit))];
        round.push(Stmt::of(Expr::generated(Kind::Match { scrutinee: Box::new(next), arms })));
        Expr::block(None, round)
    }

    /// Adds `start` to the cursor, and gives the place where it is.
    fn add_part(&mut self, out: &mut Out, cursor: &mut Cursor, mut start: Expr) -> Expr {
        if let Some((access, earlier)) =
            cursor.parts.last_mut().filter(|_| self.has_temporaries(&start))
        {
            self.hold(out, *access, earlier);
        }
        self.expose(out, &mut start);
        let index = syn::Index::from(cursor.parts.len());
        cursor.parts.push((Access::Value, start));
        Expr::op(
            Shape::Field,
            Span::call_site(),
            vec![(Access::Base, self.var(cursor.local))],
            move |cursor| quote!(#(#cursor)*.#index),
        )
    }

    fn split(&mut self, out: &mut Out, items: Expr, cursor: &mut Cursor) -> (Expr, Item) {
        let items = items.unparenthesised().clone();
        if is_adaptor(&items) {
            return self.split_adaptor(out, items, cursor);
        }
        if let Some((place, unique)) = self.borrowed_source(&items) {
            return self.split_borrowed(out, &items, place, unique, cursor);
        }
        if let Some(list) = self.listed_borrows(&items) {
            return self.split_listed(out, &items, list.clone(), cursor);
        }
        if is_successors(&items) {
            return self.split_successors(out, items, cursor);
        }
        if matches!(items.kind, Kind::Path(_)) {
            return self.split_constant(out, items, cursor);
        }
        let item = Item::Owned(is_range(&items));
        let start =
            wrapped(Access::Value, into_iter(items), |iterator| quote!(co_rt::savable!(#iterator)));
        let part = self.add_part(out, cursor, start);
        (wrapped(Access::BorrowMut, part, |part| quote!((&mut #part))), item)
    }

    /// Each borrow in `list` becomes a view, and each step makes the array of them again.
    fn split_listed(
        &mut self,
        out: &mut Out,
        items: &Expr,
        mut list: Expr,
        cursor: &mut Cursor,
    ) -> (Expr, Item) {
        cursor.parts.iter_mut().for_each(|(access, earlier)| self.hold(out, *access, earlier));
        let mut are_unique = true;
        for borrow in list.kind.children_mut() {
            let is_unique = self.reference_kind(borrow) == Some(true);
            let view = self.store(out, "listed", Role::Hidden, borrow.take());
            *borrow = reference(is_unique, dereference(self.var(view)));
            are_unique &= is_unique;
        }
        let mut again = items.clone();
        match method(items) {
            Some(_) => *again.kind.children_mut()[0] = list,
            None => again = into_iter(list),
        }
        let part = self.add_part(out, cursor, literal(quote!(co_rt::cursor::Position::default())));
        let call = |name: TokenStream| {
            let operands = vec![(Access::BorrowMut, part.clone()), (Access::Value, again.clone())];
            Expr::op(Shape::Other, items.span, operands, move |parts| {
                let (part, iterator) = (&parts[0], &parts[1]);
                quote!(#part.#name(#iterator, co_rt::cursor::over_array))
            })
        };
        (call(quote!(step)), Item::Borrowed(call(quote!(current)), are_unique))
    }

    /// The cursor has the next item.
    fn split_successors(
        &mut self,
        out: &mut Out,
        items: Expr,
        cursor: &mut Cursor,
    ) -> (Expr, Item) {
        out.push(Stmt::Require(Requirement::StandardAdaptor, items.clone()));
        let [_, first, next] = items.kind.children()[..] else {
            unreachable!("it has two arguments")
        };
        let part = self.add_part(out, cursor, first.clone());
        let operands = vec![(Access::BorrowMut, part), (Access::Value, next.clone())];
        let write = |parts: &[TokenStream]| quote!(co_rt::cursor::successors(&mut #(#parts),*));
        (Expr::op(Shape::Other, items.span, operands, write), Item::Owned(false))
    }

    /// A constant may be a reference to a slice, or own its items.
    fn split_constant(&mut self, out: &mut Out, path: Expr, cursor: &mut Cursor) -> (Expr, Item) {
        let start = wrapped(Access::Value, path.clone(), |path| {
            quote! {
                co_rt::probe_of!(#path).is_read_in_place()
                    .start_constant(|| co_rt::savable!(co_rt::IntoIterator::into_iter(#path)))
            }
        });
        let part = self.add_part(out, cursor, start);
        let call = |name: TokenStream| {
            let operands =
                vec![(Access::BorrowMut, part.clone()), (Access::Value, into_iter(path.clone()))];
            Expr::op(Shape::Other, path.span, operands, move |parts| {
                let (part, iterator) = (&parts[0], &parts[1]);
                quote!(#part.#name((), |()| #iterator))
            })
        };
        (call(quote!(step)), Item::Outside(call(quote!(current)), part.clone(), false))
    }

    /// What comes before a `cycle` has a cursor of its own, which is set back when it runs out.
    fn split_cycle(&mut self, out: &mut Out, source: Expr, cursor: &mut Cursor) -> (Expr, Item) {
        let (span, local) = (source.span, self.new_local("round", Role::Hidden, source.span));
        let mut inner = Cursor { local, parts: Vec::new(), takes_one: false };
        let (iterator, mut item) = self.split(out, source, &mut inner);
        let start = Expr::op(
            Shape::Other,
            span,
            inner.parts,
            |parts| quote!(co_rt::cursor::Cycle::new((#(#parts,)*))),
        );
        let part = self.add_part(out, cursor, start);
        item.substitute(local, &wrapped(Access::Borrow, part.clone(), |part| quote!(#part.now())));
        let round = self.program.locals[local].name.clone();
        let operands = vec![(Access::BorrowMut, part), (Access::Value, iterator)];
        let step = Expr::op(Shape::Other, span, operands, move |parts| {
            let (part, iterator) = (&parts[0], &parts[1]);
            quote!(#part.step(|#round| co_rt::next(#iterator)))
        });
        (step, item)
    }

    fn split_adaptor(&mut self, out: &mut Out, items: Expr, cursor: &mut Cursor) -> (Expr, Item) {
        let source = items.kind.children()[0];
        // The runtime's adaptors stand in for the standard ones. If the first is one, all are.
        if !is_adaptor(source) && !is_range(source) {
            out.push(Stmt::Require(Requirement::StandardAdaptor, items.clone()));
        }
        let Kind::Op(mut op) = items.kind else { unreachable!("an adaptor is a method call") };
        let Shape::Method { name, .. } = op.shape.clone() else {
            unreachable!("an adaptor is a method call")
        };
        if name == "cycle" {
            return self.split_cycle(out, op.operands[0].1.take(), cursor);
        }
        let (source, mut item) = self.split(out, op.operands[0].1.take(), cursor);
        op.operands[0] = (Access::Value, source);
        if name == "zip" || name == "chain" {
            let (other, other_item) = self.split(out, op.operands[1].1.take(), cursor);
            op.operands[1].1 = other;
            item = if name == "zip" {
                Item::Pair(Box::new(item), Box::new(other_item))
            } else {
                Item::Owned(item.is_plain())
            };
        } else if name == "enumerate" {
            item = Item::Pair(Box::new(Item::Owned(true)), Box::new(item));
        } else if lists(MAPPING, &name) {
            item = Item::Owned(name == "copied");
        }
        if !lists(COUNTING, &name) && name != "chain" {
            return (Expr::new(Kind::Op(op), items.span), item);
        }
        let start = match name.to_string().as_str() {
            "enumerate" => literal(quote!(0usize)),
            "chain" | "skip_while" => literal(quote!(false)),
            "step_by" => wrapped(
                Access::Value,
                op.operands.remove(1).1,
                |step| quote!(co_rt::cursor::Stride::new(#step)),
            ),
            _ => op.operands.remove(1).1,
        };
        op.operands.push((Access::BorrowMut, self.add_part(out, cursor, start)));
        let write = |parts: &[TokenStream]| {
            let (arguments, state) = parts.split_at(parts.len() - 1);
            quote!(co_rt::cursor::#name(#(#arguments,)* &mut #(#state)*))
        };
        (Expr::op(Shape::Other, items.span, op.operands, write), item)
    }

    fn split_borrowed(
        &mut self,
        out: &mut Out,
        items: &Expr,
        mut place: Expr,
        unique: bool,
        cursor: &mut Cursor,
    ) -> (Expr, Item) {
        let is_constant = matches!(place.root().kind, Kind::Literal(_) | Kind::Path(_));
        if !is_constant && !place.is_place() {
            cursor.parts.iter_mut().for_each(|(access, earlier)| self.hold(out, *access, earlier));
            // Its indices are pinned below, where a range is held by its bounds.
            self.materialise(out, place.root_mut());
        }
        // `v.iter_mut()` on a variable that is not `mut` goes through a reference.
        let is_outside = self.is_outside(&place);
        if method(items).is_some()
            && place
                .local()
                .is_some_and(|l| is_outside || unique && !self.program.locals[l].mutable)
        {
            place = dereference(place);
        }
        let mut borrow = reference(unique, place);
        self.pin(out, &mut borrow);
        let source = self.store(out, "items", Role::Hidden, borrow.clone());
        if is_constant {
            self.add_view(
                &[(source, unique)],
                &self.name(source).pat,
                None,
                &borrow,
                self.checks(&borrow, None),
            );
        }

        let parameter = format_ident!("source", span = Span::mixed_site());
        let (family, mut make) =
            (method(items).map(|(name, _)| name).unwrap_or_default(), items.clone());
        match &mut make.kind {
            Kind::Op(call) if !family.is_empty() => {
                call.operands[0] = (Access::Value, literal(quote!(#parameter)));
                call.operands[1..]
                    .iter_mut()
                    .filter(|_| !lists(OVER_RUNS, &family))
                    .for_each(|(access, size)| self.hold(out, *access, size));
            }
            _ => make = into_iter(Expr { span: items.span, ..literal(quote!(#parameter)) }),
        }
        let call = |this: &Self, receiver: Option<Expr>, name: TokenStream| {
            let mut operands =
                vec![(Access::Borrow, this.var(source)), (Access::Value, make.clone())];
            operands.extend(receiver.map(|receiver| (Access::BorrowMut, receiver)));
            let (parameter, reborrow) = (parameter.clone(), unique.then(|| quote!(&mut *)));
            Expr::op(Shape::Other, items.span, operands, move |parts| {
                let (source, make) = (&parts[0], &parts[1]);
                match parts.get(2) {
                    Some(part) => quote!(#part.#name(#reborrow #source, |#parameter| #make)),
                    None => quote!(co_rt::start!(#name, #reborrow #source, |#parameter| #make)),
                }
            })
        };
        let (is_chars, is_pieces) = (lists(OVER_CHARS, &family), lists(OVER_PIECES, &family));
        let kind = match (is_chars, is_pieces, unique) {
            (true, ..) => "chars",
            (_, true, _) => "pieces",
            _ if lists(OVER_RUNS, &family) => "runs",
            (.., true) if cursor.takes_one => "each_item_mut",
            (.., true) => "items_mut",
            _ => "items",
        };
        let kind = format_ident!("{}{kind}", if is_outside && !unique { "outside_" } else { "" });
        let part = self.add_part(out, cursor, call(self, None, quote!(#kind)));
        let again = call(self, Some(part.clone()), quote!(current));
        let item = match (is_outside && !unique, is_chars) {
            (true, false) => Item::Outside(again, part.clone(), true),
            (false, false) => Item::Borrowed(again, unique),
            (is_outside, true) => Item::Owned(!is_outside),
        };
        (call(self, Some(part), quote!(step)), item)
    }

    fn describe_item(&mut self, out: &mut Out, pattern: &Pattern, pat: &Pat, item: &Item) {
        match (pat, item) {
            (Pat::Tuple(pair), Item::Pair(first, second)) if pair.elems.len() == 2 => {
                self.describe_item(out, pattern, &pair.elems[0], first);
                self.describe_item(out, pattern, &pair.elems[1], second);
            }
            (_, Item::Borrowed(again, unique)) => {
                self.add_view(
                    &borrowing_bindings(pattern, pat, Some(*unique)),
                    pat,
                    None,
                    again,
                    Vec::new(),
                );
            }
            (_, Item::Outside(again, part, keeps_needs)) => {
                let view = self.view(pat, None, again, vec![(Requirement::Unstored, part.clone())]);
                let borrows = borrowing_bindings(pattern, pat, Some(false));
                self.add_recipe(out, &borrows, &view, *keeps_needs);
            }
            _ => {}
        }
        pattern::walk(&mut pat.clone(), &mut |part| {
            if let Some(local) =
                if let Pat::Ident(name) = part { pattern.local(&name.ident) } else { None }
            {
                self.program.locals[local].plain |= item.is_plain();
            }
        });
    }
}
