//! Borrows of locals that a branch or a search picks. The pick is stored as a number, from which
//! the borrow is made again.
//!
//! ```text
//! let a = if c { &x } else { &y };    ⇒  let choice = if c { 0 } else { 1 }; let a = match choice { 0 => &x, _ => &y };
//! let b = v.iter().find(p);           ⇒  let index = /* where in `v` that is */; let b = v.get(index);
//! ```

use proc_macro2::{Ident, Span};
use quote::{quote, quote_spanned};
use syn::{Pat, parse_quote};

use super::borrows::{borrowing_bindings, origin, steps};
use super::heads::{chain, is_adaptor, method};
use super::operands::reference;
use super::{Lowering, Out, literal, wrapped};
use crate::ir::pattern::Pattern;
use crate::ir::{
    Access, Arm, Block, Expr, Head, Jump, Kind, Let, LocalId, Points, Requirement, Role, Shape,
    Stmt, TargetId,
};
use crate::syntax::known::{PASSING, SEARCHES, UNWRAPS, lists};
use crate::syntax::tokens::near;

/// Calls `visit` on each expression that can be the value of `expr`. `targets` are those that a
/// `break` gives that value to.
fn each_result(
    expr: &mut Expr,
    is_result: bool,
    targets: &mut Vec<TargetId>,
    visit: &mut dyn FnMut(&mut Expr),
) {
    let results = match &expr.kind {
        Kind::Jump(Jump::Break(target), Some(_)) => usize::from(targets.contains(target)),
        _ if !is_result || expr.diverges() && !expr.is_block_like() => 0,
        Kind::Block(Block { tail, target, .. }) => {
            targets.extend(*target);
            usize::from(tail.is_some())
        }
        Kind::Loop { target, head: Head::Forever, .. } => {
            targets.push(*target);
            0
        }
        Kind::If { otherwise: Some(_), .. } => 2,
        Kind::Match { arms, .. } if arms.iter().all(|arm| arm.guard.is_none()) => arms.len(),
        _ => return visit(expr),
    };
    // They are its last children.
    for (index, child) in expr.kind.children_mut().into_iter().rev().enumerate() {
        each_result(child, index < results, targets, visit);
    }
}

/// The borrows of `&a` or of `(&a, &b)`.
fn borrows(result: &Expr) -> Vec<&Expr> {
    if result.shape() == Some(&Shape::List) { result.kind.children() } else { vec![result] }
}

impl Lowering<'_> {
    /// Whether a borrow of `place` surely has to be made again. A part of a local whose type is not
    /// known may lie behind a reference to something outside.
    pub(super) fn cannot_be_stored(&self, place: &Expr, is_unique: bool) -> bool {
        let Some(root) = place.root().local().map(|root| &self.program.locals[root]) else {
            return false;
        };
        let is_inside = root.is_owned || is_unique || place.local().is_some();
        root.view.is_some()
            || root.points == Points::Unknown && is_inside
            || self.function.derives("Deserialize")
    }

    /// Whether `borrow` is a literal, or borrows a fixed place in a local that is older than `limit`.
    fn can_repeat(&self, borrow: &Expr, limit: LocalId) -> bool {
        let is_fixed = steps(borrow).all(|step| step.kind.children().len() < 2);
        let is_older = |root| root < limit && self.can_borrow_again(root);
        // A method is only taken for a standard one on a local that is spelled as a collection.
        let is_standard = steps(borrow)
            .filter_map(method)
            .all(|(_, all)| method(&all[0].1).is_some() || self.is_collection(&all[0].1));
        matches!(borrow.kind, Kind::Literal(_))
            || is_fixed
                && is_standard
                && self.is_borrow(borrow)
                && origin(borrow).local().is_some_and(is_older)
    }

    fn is_borrow(&self, value: &Expr) -> bool {
        self.reference_kind(value).is_some() && value.local().is_none()
    }

    /// Whether `borrow` is one that [cannot be stored](Self::cannot_be_stored).
    pub(super) fn is_own(&self, borrow: &Expr) -> bool {
        let root = origin(borrow).local().map(|root| &self.program.locals[root]);
        match (borrow.shape(), self.reference_kind(borrow)) {
            (Some(Shape::Reference), Some(is_unique)) => {
                self.cannot_be_stored(borrow.kind.children()[0], is_unique)
            }
            (_, Some(_)) => {
                self.function.derives("Deserialize") || root.is_some_and(|root| root.is_owned)
            }
            _ => false,
        }
    }

    /// Lowers `this`, if it picks among borrows of locals and a suspension comes before their use.
    pub(super) fn choose_by_number(&mut self, out: &mut Out, this: &mut Let) -> Option<()> {
        let names: Vec<&Pat> = match &this.pattern.pat {
            Pat::Tuple(tuple) => tuple.elems.iter().collect(),
            name => vec![name],
        };
        let locals: Vec<_> =
            this.pattern.locals().map(|local| &self.program.locals[local]).collect();
        let init =
            this.init.as_mut().filter(|init| init.is_block_like() && this.otherwise.is_none())?;
        let is_cut = match &init.kind {
            Kind::Block(_) => false,
            kind => kind
                .children()
                .iter()
                .skip(usize::from(!matches!(kind, Kind::Loop { .. })))
                .any(|part| part.suspends),
        };
        let is_name = |name: &&Pat| matches!(name, Pat::Ident(name) if name.by_ref.is_none() && name.mutability.is_none());
        (names.iter().all(is_name) && names.len() == locals.len()).then_some(())?;
        (is_cut || locals.iter().any(|local| local.outlasts_suspension)).then_some(())?;

        let (mut results, first_inner) = (Vec::new(), locals.first()?.first_inner);
        each_result(init, true, &mut Vec::new(), &mut |result| results.push(result.clone()));
        let all: Vec<_> = results.iter().flat_map(borrows).collect();
        let fits = results.len() > 1 && all.len() == results.len() * names.len();
        let can_repeat = |borrow: &&Expr| self.can_repeat(borrow, first_inner);
        (fits && all.iter().all(can_repeat) && all.iter().any(|borrow| self.is_own(borrow)))
            .then_some(())?;

        let mut numbers = 0usize..;
        each_result(init, true, &mut Vec::new(), &mut |result| {
            let number = numbers.next();
            *result = literal(quote!(#number));
        });
        let number = self.evaluate(out, init.take(), None, false);
        let choice = self.store(out, "choice", Role::Hidden, number);
        self.program.locals[choice].plain = true;
        let checks = results
            .iter()
            .flat_map(borrows)
            .flat_map(|it| self.checks(it, this.ty.as_ref()))
            .collect();
        let kinds =
            borrows(&results[0]).into_iter().map(|it| self.reference_kind(it) == Some(true));
        let views: Vec<_> = this.pattern.locals().zip(kinds).collect();
        let last = results.len() - 1;
        let arm = |(number, body)| {
            let pat = if number == last { parse_quote!(_) } else { parse_quote!(#number) };
            Arm {
                attributes: Vec::new(),
                pattern: Pattern::without_bindings(pat),
                guard: None,
                body,
            }
        };
        let arms = results.into_iter().enumerate().map(arm).collect();
        let again = Expr::generated(Kind::Match { scrutinee: Box::new(self.var(choice)), arms });
        *init = wrapped(Access::Value, again, |again| quote!((#again)));
        self.add_view(&views, &this.pattern.pat, this.ty.as_ref(), init, checks);
        Some(())
    }

    /// If `value` searches a local sequence, for what `patterns` use after a suspension, runs the
    /// search now and leaves a lookup in its place.
    pub(super) fn find_by_position(
        &mut self,
        out: &mut Out,
        value: &mut Expr,
        patterns: &[&Pattern],
    ) {
        let mut bound = patterns.iter().flat_map(|it| borrowing_bindings(it, &it.pat, Some(false)));
        if !bound.any(|(local, _)| self.program.locals[local].outlasts_suspension) {
            return;
        }
        let is_unwrapped = matches!(value.kind, Kind::Try(_))
            || method(value).is_some_and(|(name, _)| lists(UNWRAPS, &name));
        let search = if is_unwrapped { value.kind.children()[0] } else { &*value };
        let Some((mut place, unique, items)) = self.searched(search) else { return };
        let span = near(value.span);
        out.push(Stmt::Require(Requirement::StandardIterator, items));
        let address = wrapped(
            Access::Value,
            value.take(),
            |found| quote_spanned!(span=> co_rt::address(#found)),
        );
        let operands = vec![(Access::Value, address), (Access::Borrow, place.clone())];
        let position = Expr::op(Shape::Other, span, operands, |parts| {
            let (address, place) = (&parts[0], &parts[1]);
            quote_spanned!(span=> co_rt::position(#address, &#place))
        });
        let index = self.store(out, "index", Role::Hidden, position);
        self.program.locals[index].plain = true;
        if is_unwrapped {
            let operands = vec![(Access::Base, place.take()), (Access::Value, self.var(index))];
            let item = Expr::op(Shape::Index, span, operands, |parts| {
                let (place, index) = (&parts[0], &parts[1]);
                quote!(#place[#index])
            });
            *value = reference(unique, item);
            return;
        }
        let name = Ident::new(if unique { "get_mut" } else { "get" }, Span::call_site());
        let shape = Shape::Method { name: name.clone(), turbofish: false, is_lookup: true };
        let operands = vec![(Access::Receiver, place), (Access::Value, self.var(index))];
        *value = Expr::op(shape, span, operands, |parts| {
            let (place, index) = (&parts[0], &parts[1]);
            quote!(#place.#name(#index))
        });
    }

    /// The place that `search` gives an item of, whether uniquely, and the iterator over it.
    fn searched(&self, search: &Expr) -> Option<(Expr, bool, Expr)> {
        let (name, operands) = method(search)?;
        let mut items = &operands[0].1;
        while is_adaptor(items) {
            let (name, operands) = method(items)?;
            (lists(PASSING, &name) || lists("skip skip_while step_by take", &name)).then_some(())?;
            items = &operands[0].1;
        }
        let (source, [(_, place)]) = chain(items).next()? else { return None };
        let root = &self.program.locals
            [place.root().local().filter(|&root| self.can_borrow_again(root))?];
        // A value of another type may have an `iter` whose items can simply be stored.
        let has_test = operands[1..].iter().any(|(_, e)| matches!(e.kind, Kind::Closure(_)));
        let is_likely = source == "iter_mut"
            || match place.local() {
                Some(_) => root.is_collection || has_test && self.function.derives("Deserialize"),
                None => has_test,
            };
        let is_own = is_likely && self.cannot_be_stored(place, source == "iter_mut");
        let is_fixed = steps(place).all(|step| step.shape() != Some(&Shape::Index));
        (lists(SEARCHES, &name) && lists("iter iter_mut", &source) && is_own && is_fixed)
            .then(|| (place.clone(), source == "iter_mut", items.clone()))
    }
}
