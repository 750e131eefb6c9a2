//! A borrow of an item that cannot be made again as it is written, because the local is pointed at
//! other items or the sequence is a constant. The local holds the index instead.
//!
//! ```text
//! let mut node = &NODES[a]; … node.text … node = &NODES[b];
//!     ⇒  let mut node = a; … NODES[node].text … node = b;
//! ```

use quote::{format_ident, quote, quote_spanned};

use super::borrows::steps;
use super::obligations::{Spelling, check_path, spelling};
use super::operands::{dereference, reference};
use super::{Lowering, Out};
use crate::ir::{Access, Expr, Kind, Local, LocalId, Op, Points, Requirement, Shape, Stmt};
use crate::syntax::tokens::{count_ident, near};

/// The sequence and the index of `&sequence[index]`.
fn item_of(borrow: &Expr) -> Option<(&Expr, &Expr)> {
    let Op { shape: Shape::Reference, operands, .. } = borrow.as_op()? else { return None };
    let [(Access::Borrow, item)] = &operands[..] else { return None };
    let [sequence, index] = item.kind.children()[..] else { return None };
    (item.shape() == Some(&Shape::Index) && index.shape() != Some(&Shape::Range))
        .then_some((sequence, index))
}

fn is_same_place(first: &Expr, second: &Expr) -> bool {
    let is_same_root = match (&first.root().kind, &second.root().kind) {
        (Kind::Path(first), Kind::Path(second)) => first.to_string() == second.to_string(),
        (Kind::Var(first, _), Kind::Var(second, _)) => first == second,
        _ => false,
    };
    is_same_root && first.field_path() == second.field_path() && first.field_path().1
}

struct Rewrite {
    local: LocalId,
    sequence: Expr,
    /// The sequence, as it is borrowed for the test of an index.
    checked: Expr,
}

impl Rewrite {
    fn index(&self, borrow: &Expr) -> Option<Expr> {
        let (_, index) = item_of(borrow).filter(|(own, _)| is_same_place(own, &self.sequence))?;
        let (mut index, span) = (index.clone(), near(borrow.span));
        self.apply(&mut index, Access::Value)?;
        let operands = vec![(Access::Value, index), (Access::Borrow, self.checked.clone())];
        Some(Expr::op(Shape::Other, span, operands, |parts| {
            let (index, sequence) = (&parts[0], &parts[1]);
            quote_spanned!(span=> co_rt::in_bounds(#index, &#sequence))
        }))
    }

    fn item(&self, index: Expr) -> Expr {
        let span = index.span;
        let operands = vec![(Access::Base, self.sequence.clone()), (Access::Value, index)];
        Expr::op(Shape::Index, span, operands, |parts| {
            let (sequence, index) = (&parts[0], &parts[1]);
            quote_spanned!(near(span)=> #sequence[#index])
        })
    }

    /// `None` if `code` does with the reference what cannot be done without it.
    fn apply(&self, code: &mut Expr, access: Access) -> Option<()> {
        let is_local = |e: &Expr| matches!(e.kind, Kind::Var(local, _) if local == self.local);
        if is_local(code) {
            let borrow = reference(false, self.item(code.take()));
            *code = match access {
                Access::BorrowMut | Access::Write | Access::Opaque => return None,
                // A method that takes the reference itself by `&mut` must not get a temporary.
                Access::Receiver => dereference(reference(false, borrow)),
                _ => Expr::op(
                    Shape::Paren,
                    borrow.span,
                    vec![(Access::Base, borrow)],
                    |it| quote!((#(#it)*)),
                ),
            };
            return Some(());
        }
        match &mut code.kind {
            Kind::Op(Op { shape: Shape::Assign, operands, .. })
                if operands.len() == 2 && is_local(&operands[1].1) =>
            {
                operands[0].1 = self.index(&operands[0].1)?;
            }
            Kind::Op(Op { shape: Shape::Deref, operands, .. }) if is_local(&operands[0].1) => {
                *code = self.item(operands[0].1.take());
            }
            Kind::Op(Op { shape, operands, .. }) => {
                for (at, (own, operand)) in operands.iter_mut().enumerate() {
                    if at == 0 && matches!(shape, Shape::Field | Shape::Index) && is_local(operand)
                    {
                        *operand = self.item(operand.take());
                    } else {
                        let is_inherited = access == Access::Opaque || *shape == Shape::Paren;
                        self.apply(operand, if is_inherited { access } else { *own })?;
                    }
                }
            }
            Kind::Closure(closure) => {
                (!closure.by_move || !closure.body.locals().contains(&self.local)).then_some(())?;
                self.apply(&mut closure.body, Access::Value)?;
            }
            // An item could give the name of the sequence another meaning.
            Kind::Block(block) if block.statements.iter().any(|it| matches!(it, Stmt::Item(_))) => {
                return None;
            }
            kind => {
                let access = if access == Access::Opaque { access } else { Access::Value };
                kind.children_mut().into_iter().try_for_each(|child| self.apply(child, access))?;
            }
        }
        Some(())
    }
}

impl Lowering<'_> {
    pub(super) fn hold_items_by_index(
        &mut self,
        statements: &mut Out,
        mut tail: Option<&mut Expr>,
    ) {
        for at in (0..statements.len()).rev() {
            let checks = self.hold_by_index(&mut statements[at..], tail.as_deref_mut());
            statements.splice(at..at, checks.unwrap_or_default());
        }
    }

    /// Rewrites the first statement and what follows it, and gives the checks for that.
    fn hold_by_index(&mut self, statements: &mut [Stmt], tail: Option<&mut Expr>) -> Option<Out> {
        let (Stmt::Let(this), later) = statements.split_first_mut()? else { return None };
        let (id, init) =
            (this.pattern.single()?, this.init.as_mut().filter(|_| this.ty.is_none())?);
        let (local, (sequence, _)) = (&self.program.locals[id], item_of(init)?);
        let is_fixed = |root: LocalId| {
            let Local { mutable, shadowed, points, .. } = self.program.locals[root];
            !mutable
                && !shadowed
                && self.can_borrow_again(root)
                && points != Points::Reference { unique: true }
        };
        let fits = match sequence.root().local() {
            Some(root) => local.mutable && is_fixed(root) && self.cannot_be_stored(sequence, false),
            None => {
                spelling(sequence.root()) == Spelling::Constant
                    && self.function.derives("Deserialize")
            }
        };
        // A `ref mut` could bind the reference itself.
        let has_ref = || {
            self.function
                .body
                .iter()
                .any(|body| count_ident(body.clone(), &format_ident!("ref")) > 0)
        };
        (fits && local.is_needed_by_suspension() && !has_ref()).then_some(())?;

        let (sequence, mut checked) = (sequence.clone(), sequence.clone());
        check_path(Access::Borrow, &mut checked);
        let rewrite = Rewrite { local: id, sequence, checked };
        let index = rewrite.index(init)?;
        let code: Vec<_> = later.iter_mut().flat_map(Stmt::children_mut).chain(tail).collect();
        let mut rewritten: Vec<_> = code.iter().map(|code| (**code).clone()).collect();
        rewritten.iter_mut().try_for_each(|code| rewrite.apply(code, Access::Value))?;
        code.into_iter().zip(rewritten).for_each(|(code, new)| *code = new);
        (*init, self.program.locals[id].plain) = (index, true);
        let bases = steps(&rewrite.sequence).skip(1).cloned();
        Some(bases.map(|base| Stmt::Require(Requirement::Transparent, base)).collect())
    }
}
