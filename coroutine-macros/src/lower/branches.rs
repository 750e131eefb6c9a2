//! `if`, `&&`, `||` and `match` that suspend.

use std::collections::HashMap;

use quote::quote;
use syn::{BinOp, Pat, parse_quote};

use super::{Destination, Lowering, Out, literal, wrapped};
use crate::ir::pattern::{self, Pattern};
use crate::ir::{Access, Arm, Expr, Jump, Kind, Let, Local, LocalId, Role, Shape, Stmt};

/// The operands of a chain of `&&`.
fn links(condition: Expr, all: &mut Vec<Expr>) {
    let is_chain = condition.suspends || condition.has_let();
    match condition.kind {
        Kind::Lazy { operator: BinOp::And(_), left, right } if is_chain => {
            links(*left, all);
            links(*right, all);
        }
        _ => all.push(condition),
    }
}

fn rename(expr: &mut Expr, renamed: &HashMap<LocalId, LocalId>) {
    match &mut expr.kind {
        Kind::Var(local, _) => *local = *renamed.get(local).unwrap_or(local),
        Kind::Closure(closure) => rename(&mut closure.body, renamed),
        kind => kind.children_mut().into_iter().for_each(|child| rename(child, renamed)),
    }
}

impl Lowering<'_> {
    /// A chain becomes nested `if`s, and an `else` that cannot stay with them follows a jump:
    ///
    /// ```text
    /// if a && let P = b { x } else { y }  ⇒  'done: { if a { if let P = b { x; break 'done } } y }
    /// ```
    pub(super) fn branch(&mut self, out: &mut Out, expr: Expr, destination: Destination) {
        let (condition, then, otherwise) = match expr.kind {
            Kind::If { condition, then, otherwise } => (*condition, *then, otherwise.map(|e| *e)),
            Kind::Lazy { operator: BinOp::And(_), left, right } => {
                (*left, *right, Some(literal(quote!(false))))
            }
            Kind::Lazy { left, right, .. } => (*left, literal(quote!(true)), Some(*right)),
            _ => unreachable!("only called for branches"),
        };
        let otherwise =
            otherwise.or_else(|| (destination != Destination::Unit).then(|| literal(quote!(()))));
        let mut chain = Vec::new();
        links(condition, &mut chain);
        let (mut tests, is_saved) = (Vec::new(), self.function.uses_serde());
        for link in chain {
            let mut before = Vec::new();
            let test = match link.kind {
                Kind::Let(pattern, scrutinee) => {
                    // An old edition has no chains, and keeps these temporaries through the `else`.
                    let lingers = self.is_old_edition && (otherwise.is_some() || !is_saved);
                    let outer = self.ends_early;
                    self.ends_early |= lingers && is_saved;
                    let home = if lingers && !is_saved { &mut *out } else { &mut before };
                    let scrutinee = self.scrutinee(home, *scrutinee, &[&pattern]);
                    self.ends_early = outer;
                    Expr::new(Kind::Let(pattern, Box::new(scrutinee)), link.span)
                }
                _ => self.evaluate(&mut before, link, None, true),
            };
            tests.push((before, test));
        }

        let mut inner = self.block(then, destination);
        let mut otherwise = otherwise.map(|otherwise| Box::new(self.block(otherwise, destination)));
        let keeps_else = matches!(&tests[..], [(before, _)] if !self.has_temporary(before));
        let done = (otherwise.is_some() && !keeps_else).then(|| self.new_target());
        if let Some(done) = done.filter(|_| !inner.diverges()) {
            inner =
                Expr::block(None, vec![Stmt::of(inner), Stmt::of(Expr::jump(Jump::Break(done)))]);
        }
        let mut statements = Vec::new();
        for (mut before, test) in tests.into_iter().rev() {
            if !statements.is_empty() {
                inner = Expr::block(None, statements);
            }
            let (condition, then) = (Box::new(test), Box::new(inner.take()));
            let otherwise = otherwise.take_if(|_| keeps_else);
            before.push(Stmt::of(Expr::new(Kind::If { condition, then, otherwise }, expr.span)));
            statements = before;
        }
        let mut whole = Vec::new();
        self.scoped(&mut whole, |_, whole| whole.append(&mut statements));
        match otherwise {
            Some(otherwise) => {
                whole.push(Stmt::of(*otherwise));
                out.push(Stmt::of(Expr::block(done, whole)));
            }
            None => out.append(&mut whole),
        }
    }

    /// Whether matching `scrutinee` may leave something behind that drops only after the arms.
    pub(super) fn outlasts_match<'p>(
        &self,
        scrutinee: &Expr,
        mut patterns: impl Iterator<Item = &'p Pattern>,
    ) -> bool {
        !scrutinee.is_place()
            && patterns.any(|pattern| {
                pattern.has_ref() || !pattern.is_total() && !self.program.is_plain(scrutinee)
            })
    }

    /// Prepares a scrutinee whose temporaries and bindings have to last through a suspension.
    pub(super) fn scrutinee(&mut self, out: &mut Out, expr: Expr, patterns: &[&Pattern]) -> Expr {
        let mut scrutinee = self.remainder(out, expr);
        self.find_by_position(out, &mut scrutinee, patterns);
        let again = self.parts_of(out, &mut scrutinee, patterns);
        if self.outlasts_match(&scrutinee, patterns.iter().copied()) {
            self.materialise(out, &mut scrutinee);
        } else if !scrutinee.is_place() && !self.program.is_plain(&scrutinee) {
            let checks = patterns.iter().map(|pattern| pattern.variant_checks());
            out.extend(
                checks
                    .filter(|checks| !checks.is_empty())
                    .take(1)
                    .map(|checks| Stmt::Expr(Expr::verbatim(checks), None)),
            );
        }
        self.expose(out, &mut scrutinee);
        super::obligations::check_path(Access::Value, &mut scrutinee);
        self.pin_for(out, &mut scrutinee, patterns.iter().copied());
        for pattern in patterns {
            self.describe(out, pattern, None, &scrutinee);
            again.iter().for_each(|again| self.describe_parts(out, pattern, again));
        }
        scrutinee
    }

    pub(super) fn choice(&mut self, out: &mut Out, expr: Expr, destination: Destination) {
        let Kind::Match { scrutinee, mut arms } = expr.kind else {
            unreachable!("only called for a `match`")
        };
        let mut scrutinee = self.remainder(out, *scrutinee);
        let last_suspending_guard =
            arms.iter().rposition(|arm| arm.guard.as_ref().is_some_and(|guard| guard.suspends));
        if last_suspending_guard.is_none() && !arms.iter().any(|arm| arm.body.suspends) {
            let mut whole =
                Expr::new(Kind::Match { scrutinee: Box::new(scrutinee), arms }, expr.span);
            if self.is_old_edition && (self.ends_early || !self.function.uses_serde()) {
                self.expose(out, &mut whole);
            }
            return out.push(self.deliver(whole, destination));
        }
        if let Some(last) = last_suspending_guard {
            if self.reference_kind(&scrutinee).is_none() {
                self.materialise(out, &mut scrutinee);
            }
            self.expose(out, &mut scrutinee);
            self.pin(out, &mut scrutinee);
            self.run_guards(out, &scrutinee, &mut arms[..=last]);
        }
        let patterns: Vec<_> = arms.iter().map(|arm| &arm.pattern).collect();
        let scrutinee = Box::new(self.scrutinee(out, scrutinee, &patterns));
        for arm in &mut arms {
            if let Some(guard) = arm.guard.as_ref().filter(|_| arm.body.suspends) {
                self.check_guard(guard);
            }
            arm.body = self.block(arm.body.take(), destination);
        }
        out.push(Stmt::of(Expr::new(Kind::Match { scrutinee, arms }, expr.span)));
    }

    fn check_guard(&mut self, guard: &Expr) {
        match &guard.kind {
            Kind::Lazy { left, right, .. } => {
                [left, right].into_iter().for_each(|link| self.check_guard(link))
            }
            Kind::Let(pattern, value)
                if self.has_temporaries(value)
                    || self.outlasts_match(value, [pattern].into_iter()) =>
            {
                let message = "the temporaries of an `if let` guard cannot outlast a suspension: test this inside the arm";
                self.error(guard.span, message);
            }
            _ => {}
        }
    }

    /// Runs the guards before the `match`, which then only tests which of them passed.
    fn run_guards(&mut self, out: &mut Out, scrutinee: &Expr, arms: &mut [Arm]) {
        let (chosen, done) =
            (self.new_local("chosen_arm", Role::Hidden, scrutinee.span), self.new_target());
        self.program.locals[chosen].mutable = true;
        self.declare(out, Let::new(self.name(chosen), None, Some(literal(quote!(usize::MAX)))));
        let mut tests = Vec::new();
        for (index, arm) in arms.iter_mut().enumerate() {
            let mut condition = arm.guard.take();
            if let Some(guard) =
                condition.as_ref().filter(|guard| guard.has_let() || !arm.pattern.is_unambiguous())
            {
                let message = "in a `match` with a guard that suspends, a guard cannot bind names or follow \
                               overlapping alternatives: test this inside the arm";
                self.error(guard.span, message);
            }
            let pattern = self.guard_pattern(scrutinee, &arm.pattern, condition.as_mut());
            let mut hit = Expr::block(
                None,
                vec![
                    Stmt::of(self.assignment(chosen, literal(quote!(#index)))),
                    Stmt::of(Expr::jump(Jump::Break(done))),
                ],
            );
            if let Some(condition) = condition {
                hit = Expr::block(None, vec![Stmt::of(Expr::branch(condition, hit, None))]);
                arm.guard = Some(wrapped(
                    Access::Borrow,
                    self.var(chosen),
                    move |chosen| quote!(#chosen == #index),
                ));
                arm.attributes.push(parse_quote!(#[allow(unused_variables)]));
            }
            let test = Expr::generated(Kind::Let(pattern, Box::new(scrutinee.clone())));
            self.lower(&mut tests, Expr::branch(test, hit, None), Destination::Unit);
        }
        out.push(Stmt::of(Expr::block(Some(done), tests)));
    }

    /// A copy of `pattern` that binds only what `guard` names, and moves nothing but copies.
    fn guard_pattern(
        &mut self,
        scrutinee: &Expr,
        pattern: &Pattern,
        guard: Option<&mut Expr>,
    ) -> Pattern {
        let mut by_value = HashMap::new();
        guard.iter().for_each(|guard| {
            guard.each_use(Access::Value, &mut |local, access, place| {
                let sees_type = place.local().is_some()
                    && !matches!(access, Access::Receiver | Access::Base | Access::Opaque)
                    || place.shape() == Some(&Shape::Deref);
                *by_value.entry(local).or_insert(false) |= sees_type;
            });
        });
        let is_unused = |name: &syn::PatIdent| {
            pattern.local(&name.ident).is_some_and(|local| !by_value.contains_key(&local))
        };
        let mut copy = Pattern {
            bindings: Vec::new(),
            pat: pattern::erased(&pattern.pat, is_unused),
            ..pattern.clone()
        };
        let (mut renamed, is_reference) =
            (HashMap::new(), self.reference_kind(scrutinee).is_some());
        pattern::walk(&mut copy.pat, &mut |part| {
            if let Pat::Ident(name) = part
                && let Some(local) = pattern.local(&name.ident)
            {
                name.mutability = name.mutability.filter(|_| name.by_ref.is_some());
                if !is_reference && !by_value[&local] {
                    name.by_ref.get_or_insert_default();
                }
                renamed.entry(local).or_insert_with(|| {
                    let shadowed = self.program.locals[local].shadowed;
                    let twin = self.program.add_local(Local {
                        plain: true,
                        mentions: 1,
                        shadowed,
                        ..Local::new(name.ident.clone(), Role::User)
                    });
                    copy.bindings.push((name.ident.clone(), twin));
                    twin
                });
            }
        });
        guard.into_iter().for_each(|guard| rename(guard, &renamed));
        copy
    }
}
