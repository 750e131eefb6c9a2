//! Expressions, and how each uses the locals in it.

use std::collections::HashSet;

use proc_macro2::Ident;

use super::Builder;
use crate::analysis::flow::{Edge, Event, Origin, Use};
use crate::ir::{Access, Expr, Jump, Kind, LocalId, MacroKind, Op, Shape};
use crate::syntax::known::{ITERATOR_CONSUMERS, PART_CONSUMERS, WRAPPER_CONSUMERS, lists};
use crate::syntax::{edition, types};

impl<'a> Builder<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) {
        self.operand(expr, Use::Value);
    }

    pub(super) fn operand(&mut self, expr: &'a Expr, how: Use<'a>) {
        let root = expr.root();
        let Kind::Var(local, _) = root.kind else { return self.expr(expr) };
        let steps: Vec<_> = std::iter::successors(Some(expr), |place| place.base())
            .filter_map(Expr::as_op)
            .collect();
        steps
            .iter()
            .rev()
            .flat_map(|step| &step.operands[1..])
            .for_each(|(_, index)| self.value(index));
        let (whole, is_moved) = (expr.local().is_some(), matches!(how, Use::Value));
        if !whole {
            self.graph.paths.insert(self.graph.nodes.len(), expr.field_path().0);
        }
        let how = match how {
            _ if self.opaque => Use::Unclear,
            Use::Value | Use::Method(..) if !whole => Use::Unclear,
            Use::Assign if !whole => Use::Mutate,
            how => how,
        };
        self.record(local, how, whole, root.span);
        if is_moved && !whole {
            self.note_part_move(expr.id, expr);
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            Kind::Literal(_) | Kind::Path(_) | Kind::Var(..) => {}
            Kind::Op(op) => self.operation(op, expr),
            Kind::Block(block) => self.block(block, expr),
            Kind::If { condition, then, otherwise } => {
                let outer = self.open.len();
                let skipped = self.condition(condition, then);
                if expr.is_stop_test() {
                    let node = self.push(Event::Pass);
                    self.graph.pieces[self.piece].stop = Some(node);
                }
                self.value(then);
                self.close(outer);
                let mut ends = self.ends(Edge::After(then.id));
                self.merge(skipped);
                self.left_loop = false;
                otherwise.iter().for_each(|otherwise| self.value(otherwise));
                ends.extend(self.ends(
                    otherwise.as_deref().map_or(Edge::Otherwise(expr.id), |e| Edge::After(e.id)),
                ));
                self.merge(ends);
                self.left_loop = false;
            }
            Kind::Let(_, scrutinee) => self.operand(scrutinee, Use::Unclear),
            Kind::Lazy { left, right, .. } => {
                self.value(left);
                let mut ends = self.fork(Edge::Otherwise(expr.id));
                self.value(right);
                ends.extend(self.ends(Edge::After(right.id)));
                self.merge(ends);
            }
            Kind::Match { .. } => self.choice(expr),
            Kind::Loop { .. } => self.any_loop(expr),
            Kind::Jump(jump, value) => {
                value.iter().for_each(|value| self.value(value));
                let piece = self.current_piece();
                self.graph.pieces[piece].ends |= matches!(jump, Jump::Return | Jump::Stop);
                let ends = self.ends(
                    value.as_deref().map_or(Edge::Before(expr.id), |value| Edge::After(value.id)),
                );
                self.jumps.entry(*jump).or_default().extend(ends);
                self.piece = piece;
            }
            Kind::Try(operand) => {
                self.value(operand);
                let piece = self.current_piece();
                self.graph.pieces[piece].ends = true;
            }
            Kind::Closure(closure) => {
                let mut captures = Vec::new();
                closure.each_capture(Access::Value, &mut |local, access, place| {
                    let takes_all = closure.by_move && !edition::captures_fields();
                    let (whole, path) =
                        (place.local().is_some() || takes_all, place.field_path().0);
                    let access = if takes_all { Access::Value } else { access };
                    captures.push((local, access, whole, (place.span, path)));
                });
                // What it moves, it moves last.
                captures.sort_by_key(|(_, access, whole, _)| {
                    *whole
                        && (closure.by_move && *access != Access::Base || *access == Access::Value)
                });
                let (outer, mut moved) = (self.opaque, HashSet::new());
                for (local, access, whole, (span, path)) in captures {
                    let how = match access {
                        _ if outer => Use::Unclear,
                        Access::Base => Use::Unclear,
                        _ if whole && (closure.by_move || access == Access::Value) => Use::Value,
                        Access::Borrow => Use::Borrow,
                        Access::Receiver if whole => {
                            consuming_call(&closure.body, local).unwrap_or(Use::Unclear)
                        }
                        _ => Use::Unclear,
                    };
                    self.opaque = outer || closure.by_move || access == Access::Opaque;
                    if !matches!(how, Use::Value) || moved.insert(local) {
                        self.graph.paths.insert(self.graph.nodes.len(), path);
                        self.record(local, how, whole, span);
                    }
                }
                self.opaque = outer;
            }
            Kind::Suspend(suspension) => {
                let first = self.graph.nodes.len();
                self.value(&suspension.operand);
                let piece = self.enter(Origin::Suspension(suspension), expr);
                self.graph.pieces[piece].child_from_loan = self.last_loan >= first;
                let borrows = |e: &Expr| match e.shape() {
                    Some(Shape::Reference) => true,
                    shape => {
                        self.last_borrow >= first
                            && (matches!(shape, Some(Shape::Method { .. }))
                                || matches!(e.kind, Kind::Closure(_)))
                    }
                };
                let is_named_borrow =
                    self.last_borrow >= first && suspension.operand.local().is_some();
                self.graph.pieces[piece].child_may_borrow =
                    is_named_borrow || suspension.operand.any(&borrows);
                for local in suspension.branch.iter().flat_map(|branch| branch.tested()) {
                    if self.program.locals[local].view.is_none() {
                        self.record(local, Use::Through, false, expr.span);
                    }
                }
            }
        }
    }

    fn operation(&mut self, op: &'a Op, expr: &'a Expr) {
        let (outer, first) = (self.opaque, self.graph.nodes.len());
        let is_lazy = op.operands.iter().any(|(access, _)| *access == Access::Opaque);
        let mut bypass = if is_lazy { self.fork(Edge::Inside) } else { Vec::new() };
        for (access, operand) in &op.operands {
            self.opaque = outer || *access == Access::Opaque;
            match (access, &op.shape) {
                (Access::None, _) => {}
                (Access::Value | Access::Base, _) => self.value(operand),
                (Access::Borrow, _) => self.operand(operand, Use::Borrow),
                (Access::BorrowMut, _) => self.operand(operand, Use::Mutate),
                (Access::Write, _) => self.assignee(operand, first, expr),
                (Access::Receiver, Shape::Method { name, .. })
                    if operand.local().is_none() && lists(PART_CONSUMERS, name) =>
                {
                    self.value(operand)
                }
                (Access::Receiver, Shape::Method { name, turbofish, .. })
                    if !turbofish || is_consumer(name) =>
                {
                    self.operand(operand, Use::Method(name, op.operands.len() - 1));
                }
                (Access::Receiver, Shape::Call { .. }) if self.is_fn_once(operand) => {
                    self.value(operand)
                }
                (Access::Receiver | Access::Opaque, _) => self.operand(operand, Use::Unclear),
            }
        }
        self.opaque = outer;
        if matches!(op.shape, Shape::Call { .. } | Shape::Method { .. } | Shape::Reference) {
            self.last_call = self.graph.nodes.len() - 1;
        }
        if self.tips.is_empty() {
            // A jump among a macro's arguments need not be taken.
            self.merge(std::mem::take(&mut bypass));
        }
        if op.shape == Shape::Macro(MacroKind::Diverging) {
            self.piece = self.current_piece();
            self.tips.clear();
        }
    }

    /// Whether calling `callee` leaves nothing with a destructor.
    fn is_fn_once(&self, callee: &Expr) -> bool {
        let Some(local) = callee.local().map(|local| &self.program.locals[local]) else {
            return false;
        };
        local.is_spent_by_call || local.ty.as_ref().is_some_and(types::is_fn_once)
    }

    /// The left side of `=`, which may be a pattern. The right side began at node `first`.
    fn assignee(&mut self, left: &'a Expr, first: usize, assignment: &Expr) {
        match left.as_op().filter(|op| {
            matches!(op.shape, Shape::List | Shape::Struct | Shape::Call { constructor: true, .. })
        }) {
            Some(parts) => {
                parts.operands.iter().for_each(|(_, part)| self.assignee(part, first, assignment))
            }
            None => {
                let may_borrow = self.last_borrow >= first;
                if let Some(&scope) = left.local().and_then(|local| self.scope_of.get(&local)) {
                    self.graph.scopes[scope].may_borrow |= may_borrow;
                    self.graph.scopes[scope].may_hide_borrow |=
                        may_borrow && self.last_call >= first;
                }
                self.operand(left, Use::Assign);
                // Nothing can be moved out through an index, so assigning there refills nothing.
                if !std::iter::successors(Some(left), |place| place.base())
                    .any(|place| matches!(place.shape(), Some(Shape::Index)))
                {
                    self.graph.assignments.insert(self.graph.nodes.len() - 1, assignment.id);
                }
            }
        }
    }
}

/// The call in `code` of a method that is spelled as if it took `local` by value.
fn consuming_call(code: &Expr, local: LocalId) -> Option<Use<'_>> {
    match code.as_op() {
        Some(Op { shape: Shape::Method { name, .. }, operands, .. })
            if operands[0].1.local() == Some(local)
                && (is_consumer(name) || name == "into_iter") =>
        {
            Some(Use::Method(name, operands.len() - 1))
        }
        _ => code.kind.children().into_iter().find_map(|part| consuming_call(part, local)),
    }
}

fn is_consumer(method: &Ident) -> bool {
    lists(ITERATOR_CONSUMERS, method) || lists(WRAPPER_CONSUMERS, method)
}
