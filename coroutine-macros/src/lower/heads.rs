//! Reads the head of a `for` loop: which of its calls are spelled like standard ones, and what it
//! borrows.

use proc_macro2::{Delimiter, Span};
use quote::quote;

use super::Lowering;
use super::borrows::{inner, origin};
use super::operands::dereference;
use crate::ir::pattern::Pattern;
use crate::ir::{Access, Expr, Head, Kind, Local, LocalId, Op, Points, Shape, Stmt, Template};
use crate::syntax::known::{
    MAPPING, OVER_CHARS, OVER_PIECES, OVER_RUNS, OVER_SEQUENCES, PASSING, lists,
};

type Operands = [(Access, Expr)];

pub fn method(expr: &Expr) -> Option<(String, &Operands)> {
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
        Kind::Path(_) | Kind::Closure(crate::ir::Closure { by_move: false, .. })
    )
}

fn is_source_call(name: &str, operands: &Operands) -> bool {
    let takes_size = name.contains("chunks") || name == "windows";
    lists(OVER_SEQUENCES, &name) && operands.len() == 1 + usize::from(takes_size)
        || lists(OVER_CHARS, &name) && operands.len() == 1
        || lists(OVER_RUNS, &name)
            && matches!(&operands[1..], [(_, Expr { kind: Kind::Closure(test), .. })] if !test.by_move)
        || lists(OVER_PIECES, &name)
            && operands[1..].iter().all(|(_, e)| matches!(e.kind, Kind::Literal(_)))
}

/// Whether `expr` is a known adaptor on something that is spelled like an iterator.
pub fn is_adaptor(expr: &Expr) -> bool {
    let Some((name, operands)) = method(expr) else { return false };
    let arguments_fit = match (name.as_str(), &operands[1..]) {
        ("rev" | "copied" | "cloned" | "cycle" | "enumerate", [])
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
            || is_successors(source)
            || method(source).is_some_and(|(name, operands)| {
                name == "into_iter" || name == "drain" || is_source_call(&name, operands)
            }))
}

/// Whether this is `iter::successors(first, |item| …)`.
pub fn is_successors(items: &Expr) -> bool {
    matches!(items.shape(), Some(Shape::Call { .. }))
        && matches!(items.kind.children()[..], [callee, _, next] if is_repeatable(next) && matches!(&callee.kind, Kind::Path(path) if path.to_string().replace(' ', "").ends_with("iter::successors")))
}

/// The method calls that `items` is made of, from the last to the first.
pub fn chain(items: &Expr) -> impl Iterator<Item = (String, &Operands)> {
    std::iter::successors(method(items), |(_, operands)| method(&operands[0].1))
}

/// Takes the items out of a `drain` at once. If `later` uses the collection, rustc has to judge that.
pub fn empty_drains(items: &mut Expr, later: &[&Expr]) {
    let Some((name, operands)) = method(items) else { return };
    let source = &operands[0].1;
    if name != "drain" {
        return empty_drains(items.kind.children_mut().swap_remove(0), later);
    }
    if let (true, false, Kind::Op(op)) =
        (source.is_place(), later.iter().any(|code| code.touches(source)), &mut items.kind)
    {
        let call = std::mem::take(&mut op.template);
        let emptied = Template::default().tokens(quote!(co_rt::emptied!));
        op.template = emptied.group(Delimiter::Parenthesis, Span::call_site(), call);
    }
}

/// Only scalars can be stepped through.
pub fn is_range(items: &Expr) -> bool {
    items.unparenthesised().shape() == Some(&Shape::Range)
}

impl Lowering<'_> {
    /// Whether the machine derives traits that the standard iterators lack.
    pub(super) fn saves(&self) -> bool {
        ["PartialEq", "Hash", "Serialize", "Deserialize"]
            .into_iter()
            .any(|name| self.function.derives(name))
    }

    pub(super) fn borrows_locals(&self, items: &Expr) -> bool {
        let Some((_, operands)) = method(items).filter(|_| is_adaptor(items)) else {
            return self.borrowed_source(items).is_some() || self.listed_borrows(items).is_some();
        };
        if self.reverses_outside_pieces(items) {
            return false;
        }
        operands.iter().any(|(_, operand)| {
            let mut captures = false;
            if let Kind::Closure(closure) = &operand.kind {
                closure.each_capture(Access::Value, &mut |_, _, _| captures = true);
            }
            captures || self.borrows_locals(operand)
        })
    }

    /// The array of `[&a, &b]` or `[&a, &b].into_iter()`, if the machine could not hold that.
    pub(super) fn listed_borrows<'e>(&self, items: &'e Expr) -> Option<&'e Expr> {
        let list = match method(items) {
            Some((name, [(_, list)])) if name == "into_iter" => list,
            _ => items,
        };
        let borrows = list.kind.children();
        let can_repeat = |borrow: &&Expr| {
            borrow.shape() == Some(&Shape::Reference)
                && origin(borrow).local().is_some_and(|root| self.can_borrow_again(root))
        };
        let fits = list.shape() == Some(&Shape::List) && borrows.iter().all(can_repeat);
        // A shared borrow of a part may lie behind a reference, and outlast a change to the local.
        let is_own = |borrow: &&Expr| {
            let is_part = self.reference_kind(borrow) == Some(false)
                && inner(borrow).is_some_and(|it| it.local().is_none());
            let may_change =
                origin(borrow).local().is_some_and(|root| self.program.locals[root].mutable);
            self.is_own(borrow) && (!is_part || !may_change || self.function.derives("Deserialize"))
        };
        (fits && borrows.iter().any(is_own)).then_some(list)
    }

    /// Whether `place` is a local whose declaration names a standard collection.
    pub(super) fn is_collection(&self, place: &Expr) -> bool {
        place.local().is_some_and(|local| self.program.locals[local].is_collection)
    }

    pub(super) fn is_outside(&self, place: &Expr) -> bool {
        place.root().local().is_some_and(|root| self.program.locals[root].points == Points::Outside)
    }

    /// Whether a loop over a `&mut` parameter has to store its iterator, because its body may hold
    /// on to what a call borrows from an item.
    pub(super) fn needs_lasting_items(&self, items: &Expr, pattern: &Pattern, body: &Expr) -> bool {
        let Some(source) = items.local().map(|source| &self.program.locals[source]) else {
            return false;
        };
        let calls_on_item = |value: &&Expr| {
            value.any(&|e| matches!(e.shape(), Some(Shape::Call { .. } | Shape::Method { .. })))
                && value.locals().iter().any(|&local| pattern.locals().any(|item| item == local))
        };
        let may_hold = |expr: &Expr| {
            match &expr.kind {
            Kind::Block(block) => block.statements.iter().any(|statement| {
                matches!(statement, Stmt::Let(this) if this.init.iter().any(|init| calls_on_item(&init)))
            }),
            Kind::If { .. } | Kind::Match { .. } | Kind::Loop { head: Head::While(_) | Head::For(..), .. } => {
                expr.kind.children().first().is_some_and(calls_on_item)
            }
            _ => false,
        }
        };
        // As in `best = Some(item)` and `all.push(item)`.
        let may_store = |expr: &Expr| {
            let mut gives_item = false;
            if let Some(Shape::Assign | Shape::Method { .. }) = expr.shape() {
                let receiver = usize::from(expr.shape() != Some(&Shape::Assign));
                for value in &expr.kind.children()[receiver..] {
                    value.each_use(Access::Value, &mut |local, access, place| {
                        gives_item |= access == Access::Value
                            && place.local().is_some()
                            && pattern.locals().any(|item| item == local);
                    });
                }
            }
            gives_item && !expr.suspends
        };
        let is_unique_loan = source.loan.is_some() && source.points != Points::Outside;
        let is_used_later = pattern
            .locals()
            .any(|item| self.program.locals[item].last_mention < source.last_mention);
        is_unique_loan
            && !is_used_later
            && self.function.derives.is_empty()
            && body.any(&|e| e.suspends && may_hold(e) || may_store(e))
    }

    /// A position among lines or words only moves forward, so such an iterator is stored.
    fn reverses_outside_pieces(&self, items: &Expr) -> bool {
        let mut from_rev = chain(items).skip_while(|(name, _)| name != "rev");
        from_rev.any(|(name, operands)| {
            (lists(OVER_PIECES, &name) || lists(OVER_RUNS, &name))
                && self.is_outside(&operands[0].1)
        })
    }

    /// The place that `items` iterates over, if it may belong to the machine, and whether uniquely.
    pub(super) fn borrowed_source(&self, items: &Expr) -> Option<(Expr, bool)> {
        let items = items.unparenthesised();
        let (place, unique) = match (method(items), items.local()) {
            (Some((name, operands)), _)
                if lists(OVER_RUNS, &name) && !self.is_collection(&operands[0].1) =>
            {
                return None;
            }
            (Some((name, operands)), _) if is_source_call(&name, operands) => {
                (operands[0].1.clone(), name.ends_with("_mut") || name == "by_ref")
            }
            (_, Some(local)) if self.is_remade_reference(local) => {
                (dereference(items.clone()), self.reference_kind(items)?)
            }
            _ if items.shape() == Some(&Shape::Reference) => {
                (items.kind.children()[0].clone(), self.reference_kind(items)?)
            }
            _ => return None,
        };
        let is_own = match place.root().kind {
            Kind::Var(root, _) => {
                let is_static = self.program.locals[root].points == Points::Outside;
                self.can_borrow_again(root) || is_static && self.saves()
            }
            Kind::Literal(_) | Kind::Path(_) => self.saves(),
            _ => true,
        };
        is_own.then_some((place, unique))
    }

    /// Whether `local` is a reference that the machine does not store.
    pub(super) fn is_remade_reference(&self, local: LocalId) -> bool {
        let Local { view, loan, points, .. } = &self.program.locals[local];
        view.is_some()
            || loan.is_some()
            || *points == Points::Outside && self.can_borrow_again(local)
    }
}
