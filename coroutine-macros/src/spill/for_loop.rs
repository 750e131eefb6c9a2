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
//! The runtime goes by type: over anything but a slice or a string, the cursor holds the iterator.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Pat, parse_quote};

use super::borrows::{borrowing_bindings, checks};
use super::obligations::require;
use super::operands::{dereference, reference};
use super::{Destination, Out, Spiller, literal, wrapped};
use crate::pattern::{self, Pattern};
use crate::tree::{Access, Arm, Expr, Kind, Let, LocalId, Op, Points, Role, Shape, Stmt};
use crate::types::lists;

const OVER_SEQUENCES: &str = "iter iter_mut chunks chunks_mut chunks_exact rchunks windows bytes";
const OVER_CHARS: &str = "chars char_indices";
const OVER_PIECES: &str =
    "lines split split_whitespace split_ascii_whitespace split_inclusive split_terminator";
/// Adaptors that are applied afresh at each step, and whose items are those of their source.
const PASSING: &str = "rev filter inspect take_while";
/// The same, with items of their own.
const MAPPING: &str = "copied cloned map filter_map map_while";
const COUNTING: &str = "enumerate skip take step_by skip_while";

/// What a loop's item is made of.
#[allow(clippy::large_enum_variant, reason = "there is one for each loop")]
enum Item {
    /// A value, and whether it certainly has no destructor.
    Owned(bool),
    /// A borrow that this expression makes again, and whether it is unique.
    Borrowed(Expr, bool),
    Pair(Box<Item>, Box<Item>),
}

impl Item {
    fn is_plain(&self) -> bool {
        match self {
            Self::Owned(plain) => *plain,
            Self::Borrowed(..) => true,
            Self::Pair(first, second) => first.is_plain() && second.is_plain(),
        }
    }
}

struct Cursor {
    local: LocalId,
    parts: Vec<(Access, Expr)>,
}

type Operands = [(Access, Expr)];

fn method(expr: &Expr) -> Option<(String, &Operands)> {
    match expr.unparenthesised().as_op()? {
        Op { shape: Shape::Method { name, .. }, operands, .. } => {
            Some((name.to_string(), operands))
        }
        _ => None,
    }
}

fn is_repeatable(argument: &Expr) -> bool {
    matches!(
        &argument.kind,
        Kind::Path(_) | Kind::Closure(crate::tree::Closure { by_move: false, .. })
    )
}

fn is_source_call(name: &str, operands: &Operands) -> bool {
    let takes_size = name.contains("chunks") || name == "windows";
    lists(OVER_SEQUENCES, &name) && operands.len() == 1 + usize::from(takes_size)
        || lists(OVER_CHARS, &name) && operands.len() == 1
        || lists(OVER_PIECES, &name)
            && operands[1..].iter().all(|(_, e)| matches!(e.kind, Kind::Literal(_)))
}

/// Whether `expr` is a known adaptor on something that is spelled like an iterator.
fn is_adaptor(expr: &Expr) -> bool {
    let Some((name, operands)) = method(expr) else { return false };
    let arguments_fit = match (name.as_str(), &operands[1..]) {
        ("rev" | "copied" | "cloned" | "enumerate", [])
        | ("skip" | "take" | "step_by" | "zip" | "chain", [_]) => true,
        (name, [(_, function)]) => {
            is_repeatable(function)
                && (lists(PASSING, &name) || lists(MAPPING, &name) || name == "skip_while")
        }
        _ => false,
    };
    let source = operands[0].1.unparenthesised();
    arguments_fit
        && (source.shape() == Some(&Shape::Range)
            || is_adaptor(source)
            || method(source).is_some_and(|(name, operands)| {
                name == "into_iter" || is_source_call(&name, operands)
            }))
}

fn into_iter(items: Expr) -> Expr {
    let span = crate::tokens::near(items.span);
    wrapped(
        Access::Value,
        items,
        move |items| quote_spanned!(span=> co_rt::IntoIterator::into_iter(#items)),
    )
}

impl Spiller<'_> {
    /// Emits what precedes the loop, and gives its body: take an item or `leave`, then `body`.
    pub(super) fn for_round(
        &mut self,
        out: &mut Out,
        pattern: Pattern,
        items: Expr,
        body: Expr,
        leave: Expr,
    ) -> Expr {
        let (span, mut items) = (crate::tokens::near(items.span), self.remainder(out, items));
        let local = self.new_local("cursor", Role::Hidden, span);
        self.program.locals[local].mutable = true;
        let is_lent = |root: LocalId| self.program.locals[root].points == Points::IntoContext;
        if items.shape() == Some(&Shape::Reference)
            && items.kind.children()[0].root().local().is_some_and(is_lent)
        {
            self.program.locals[local].points = Points::IntoContext;
        }
        let (start, iterator, item) = if self.saves() || self.borrows_locals(&items) {
            let mut cursor = Cursor { local, parts: Vec::new() };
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
        self.describe_item(&pattern, pat, &item);
        let arm = |pattern, body| Arm { attributes: Vec::new(), pattern, guard: None, body };
        let none = Pattern::without_bindings(parse_quote!(co_rt::None));
        let arms = vec![arm(none, leave), arm(some, self.block(body, Destination::Unit))];
        round.push(Stmt::of(Expr::generated(Kind::Match { scrutinee: Box::new(next), arms })));
        Expr::block(None, round)
    }

    /// Whether the machine derives traits that the standard iterators lack.
    fn saves(&self) -> bool {
        ["PartialEq", "Hash", "Serialize", "Deserialize"]
            .into_iter()
            .any(|name| self.function.derives(name))
    }

    fn borrows_locals(&self, items: &Expr) -> bool {
        let Some((_, operands)) = method(items).filter(|_| is_adaptor(items)) else {
            return self.borrowed_source(items).is_some();
        };
        operands.iter().any(|(_, operand)| {
            let mut captures = false;
            if let Kind::Closure(closure) = &operand.kind {
                closure.each_capture(Access::Value, &mut |_, _, _| captures = true);
            }
            captures || self.borrows_locals(operand)
        })
    }

    /// The place that `items` iterates over, if it may belong to the machine, and whether uniquely.
    fn borrowed_source(&self, items: &Expr) -> Option<(Expr, bool)> {
        let items = items.unparenthesised();
        let (place, unique) = match (method(items), items.local()) {
            (Some((name, operands)), _) if is_source_call(&name, operands) => {
                (operands[0].1.clone(), name.ends_with("_mut"))
            }
            (_, Some(local)) if self.program.locals[local].view.is_some() => {
                (dereference(items.clone()), self.reference_kind(items)?)
            }
            _ if items.shape() == Some(&Shape::Reference) => {
                (items.kind.children()[0].clone(), self.reference_kind(items)?)
            }
            _ => return None,
        };
        let is_own = match place.root().kind {
            Kind::Var(root, _) => {
                !matches!(self.program.locals[root].points, Points::Outside | Points::IntoContext)
            }
            Kind::Literal(_) | Kind::Path(_) => self.saves(),
            _ => true,
        };
        is_own.then_some((place, unique))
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
        let item = Item::Owned(is_range(&items));
        let start =
            wrapped(Access::Value, into_iter(items), |iterator| quote!(co_rt::savable!(#iterator)));
        let part = self.add_part(out, cursor, start);
        (wrapped(Access::BorrowMut, part, |part| quote!((&mut #part))), item)
    }

    fn split_adaptor(&mut self, out: &mut Out, items: Expr, cursor: &mut Cursor) -> (Expr, Item) {
        let source = items.kind.children()[0];
        // The runtime's adaptors stand in for the standard ones. If the first is one, all are.
        if !is_adaptor(source) && !is_range(source) {
            out.push(require(quote!(standard_adaptor), &items));
        }
        let Kind::Op(mut op) = items.kind else { unreachable!("an adaptor is a method call") };
        let Shape::Method { name, .. } = op.shape.clone() else {
            unreachable!("an adaptor is a method call")
        };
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
        let render = move |parts: &[TokenStream]| {
            let (arguments, state) = parts.split_at(parts.len() - 1);
            quote!(co_rt::cursor::#name(#(#arguments,)* &mut #(#state)*))
        };
        (Expr::op(Shape::Other, items.span, op.operands, render), item)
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
            self.materialise(out, &mut place);
        }
        // `v.iter_mut()` on a variable that is not `mut` goes through a reference.
        if unique
            && method(items).is_some()
            && place.local().is_some_and(|local| !self.program.locals[local].mutable)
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
                checks(&borrow),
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
        let kind = if is_chars {
            quote!(chars)
        } else if is_pieces {
            quote!(pieces)
        } else {
            quote!(sequence)
        };
        let part = self.add_part(out, cursor, call(self, None, kind));
        let item = match is_chars {
            true => Item::Owned(true),
            false => Item::Borrowed(call(self, Some(part.clone()), quote!(current)), unique),
        };
        (call(self, Some(part), quote!(step)), item)
    }

    fn describe_item(&mut self, pattern: &Pattern, pat: &Pat, item: &Item) {
        match (pat, item) {
            (Pat::Tuple(pair), Item::Pair(first, second)) if pair.elems.len() == 2 => {
                self.describe_item(pattern, &pair.elems[0], first);
                self.describe_item(pattern, &pair.elems[1], second);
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

/// Only scalars can be stepped through.
fn is_range(items: &Expr) -> bool {
    items.unparenthesised().shape() == Some(&Shape::Range)
}
