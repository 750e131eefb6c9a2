//! Makes each suspension a statement of its own, keeping Rust's order of evaluation and of drops.
//!
//! Afterwards, all that suspends is a statement: a `yield_!`, a `yield_from!`, or a block, `if`,
//! `match`, `loop` or `let … else` that has no value and whose head does not suspend. What was
//! waiting for a suspension, be it an operand or a temporary, has become a hidden local. Code that
//! does not suspend stays as written.

mod borrows;
mod branches;
mod chosen;
mod closures;
mod conditions;
mod defer;
mod detach;
mod for_loop;
mod heads;
mod lending;
mod lent_closures;
mod named_iterators;
mod obligations;
mod operands;
mod parts;
mod repointed;
mod tails;
mod views;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Error, Type};
use tails::Tail;

use crate::ir::pattern::Pattern;
use crate::ir::{
    Access, Block, Expr, Head, Jump, Kind, Let, Local, LocalId, MacroKind, Program, Role, Shape,
    Stmt, Suspension, TargetId,
};
use crate::syntax::known::{WRAPPING_COMBINATORS, lists};
use crate::syntax::signature::Function;
use crate::syntax::types;

pub fn lower(function: &Function, program: &mut Program, errors: &mut Vec<Error>) {
    let body = program.body.take();
    let destination = if function.returns_unit() { Destination::Unit } else { Destination::Return };
    let (is_old_edition, hoisted) = (crate::syntax::edition::is_old(), Vec::new());
    let mut lowering =
        Lowering { function, program, errors, is_old_edition, hoisted, ends_early: false };
    program.body = lowering.block(body, destination);
}

/// Where the value of an expression goes.
#[derive(Clone, Copy, PartialEq)]
enum Destination {
    Unit,
    Local(LocalId),
    Return,
}

type Out = Vec<Stmt>;

struct Lowering<'a> {
    function: &'a Function,
    program: &'a mut Program,
    errors: &'a mut Vec<Error>,
    is_old_edition: bool,
    /// The temporaries that have to be declared before the present block.
    hoisted: Vec<LocalId>,
    /// The temporaries that are being made end sooner than the edition has it.
    ends_early: bool,
}

fn literal(tokens: TokenStream) -> Expr {
    Expr::generated(Kind::Literal(tokens))
}

/// Generated code around one operand.
fn wrapped(access: Access, operand: Expr, write: impl FnOnce(&TokenStream) -> TokenStream) -> Expr {
    Expr::op(Shape::Other, operand.span, vec![(access, operand)], |parts| write(&parts[0]))
}

/// Whether this runs a combinator that puts what its branches return in a type of its own.
fn wraps_result(expr: &Expr) -> bool {
    let Kind::Suspend(Suspension { operand, .. }) = &expr.kind else { return false };
    let name = match operand.shape() {
        Some(Shape::Method { name, .. }) => Some(name.to_string()),
        Some(Shape::Call { .. }) => obligations::callee_name(operand.kind.children()[0]),
        _ => None,
    };
    name.is_some_and(|name| lists(WRAPPING_COMBINATORS, &name))
}

impl Lowering<'_> {
    fn error(&mut self, span: Span, message: &str) {
        let error = Error::new(span, message);
        // An expression can be looked at more than once.
        let place = |error: &Error| (format!("{:?}", error.span()), error.to_string());
        if self.errors.last().is_none_or(|last| place(last) != place(&error)) {
            self.errors.push(error);
        }
    }

    fn new_local(&mut self, name: &str, role: Role, span: Span) -> LocalId {
        let mut name = self.function.names.fresh(name);
        name.set_span(name.span().located_at(span));
        self.program.add_local(Local { mutable: role == Role::Temporary, ..Local::new(name, role) })
    }

    fn new_target(&mut self) -> TargetId {
        self.program.targets.push(None);
        self.program.targets.len() - 1
    }

    fn var(&self, local: LocalId) -> Expr {
        let name = &self.program.locals[local].name;
        Expr::new(Kind::Var(local, name.clone()), name.span())
    }

    fn name(&self, local: LocalId) -> Pattern {
        let Local { name, mutable, .. } = &self.program.locals[local];
        Pattern::of(name, local, *mutable)
    }

    /// `let name = value;`, for a new hidden local.
    fn store(&mut self, out: &mut Out, name: &str, role: Role, value: Expr) -> LocalId {
        let local = self.new_local(name, role, value.span);
        self.declare(out, Let::new(self.name(local), None, Some(value.without_parentheses())));
        local
    }

    /// `let value;`, for a new hidden local.
    fn reserve(&mut self, out: &mut Out, ty: Option<&Type>, span: Span) -> LocalId {
        let local = self.new_local("value", Role::Hidden, span);
        let ty = ty.map(types::nameable);
        self.program.locals[local].plain = ty.as_ref().is_some_and(types::is_plain);
        self.program.locals[local].ty.clone_from(&ty);
        out.push(Stmt::Let(Box::new(Let::new(self.name(local), ty, None))));
        local
    }

    fn assignment(&self, local: LocalId, value: Expr) -> Expr {
        let operands =
            vec![(Access::Value, value.without_parentheses()), (Access::Write, self.var(local))];
        Expr::op(Shape::Assign, Span::call_site(), operands, |parts| {
            let (value, local) = (&parts[0], &parts[1]);
            quote!(#local = #value)
        })
    }

    fn has_temporary(&self, statements: &[Stmt]) -> bool {
        let is_temporary = |local: LocalId| self.program.locals[local].role == Role::Temporary;
        statements
            .iter()
            .any(|s| matches!(s, Stmt::Let(this) if this.pattern.locals().any(is_temporary)))
    }

    /// Ends the hidden locals that `fill` declares where the user's statement ends.
    fn scoped(&mut self, out: &mut Out, fill: impl FnOnce(&mut Self, &mut Out)) {
        let mut statements = Vec::new();
        fill(self, &mut statements);
        if !statements.iter().any(|statement| matches!(statement, Stmt::Let(_))) {
            return out.append(&mut statements);
        }
        let transparent = !self.has_temporary(&statements);
        let block = Block { transparent, statements, ..Block::default() };
        out.push(Stmt::of(Expr::generated(Kind::Block(block))));
    }

    /// Sends a value that does not suspend to its destination.
    fn deliver(&self, value: Expr, destination: Destination) -> Stmt {
        Stmt::of(match destination {
            _ if value.diverges() => value,
            Destination::Unit if value.is_block_like() => value,
            Destination::Unit => match value.shape() {
                Some(Shape::Assign | Shape::CompoundAssign | Shape::Macro(_)) => value,
                // A block with no semicolon after it has to be `()`.
                _ => {
                    return Stmt::Expr(
                        wrapped(Access::Value, value, |value| quote!({ #value })),
                        None,
                    );
                }
            },
            Destination::Local(local) => self.assignment(local, value),
            Destination::Return => Expr::generated(Kind::Jump(Jump::Return, Some(Box::new(value)))),
        })
    }

    fn deliver_unit(&self, out: &mut Out, destination: Destination) {
        if destination != Destination::Unit {
            out.push(self.deliver(literal(quote!(())), destination));
        }
    }

    /// `break 'target value` becomes `{ destination = value; break 'target }`.
    fn deliver_breaks(&mut self, expr: &mut Expr, target: TargetId, destination: Destination) {
        for child in expr.kind.children_mut() {
            self.deliver_breaks(child, target, destination);
        }
        if let Kind::Jump(Jump::Break(to), value) = &mut expr.kind
            && *to == target
            && (value.is_some() || destination != Destination::Unit)
        {
            let value = value.take().map_or_else(|| literal(quote!(())), |value| *value);
            let mut statements = vec![self.deliver(value, destination)];
            if destination != Destination::Return {
                statements
                    .push(Stmt::of(Expr::new(Kind::Jump(Jump::Break(target), None), expr.span)));
            }
            *expr = Expr::block(None, statements);
        }
    }

    fn sequence(
        &mut self,
        mut statements: Vec<Stmt>,
        mut tail: Option<(Expr, Tail)>,
        destination: Destination,
    ) -> Out {
        self.hold_items_by_index(&mut statements, tail.as_mut().map(|(tail, _)| tail));
        self.inline_named_iterators(&mut statements, tail.as_mut().map(|(tail, _)| tail));
        // A block without a tail is `()`, unless its last statement never returns. Only rustc knows.
        if tail.is_none()
            && destination != Destination::Unit
            && !statements.iter().any(|s| matches!(s, Stmt::Expr(e, _) if e.diverges()))
        {
            let last = statements.pop_if(|last| matches!(last, Stmt::Expr(e, _) if !e.suspends));
            tail = Some((Expr::block(None, last.into_iter().collect()), Tail::Early));
        }
        let last_suspension = match &tail {
            Some((tail, _)) if tail.suspends => statements.len(),
            _ => statements.iter().rposition(Stmt::suspends).unwrap_or(0),
        };
        let mut out = Vec::new();
        let mut rest = statements.into_iter().enumerate();
        while let Some((index, statement)) = rest.next() {
            match statement {
                Stmt::Defer(cleanup) => {
                    let guarded = self.sequence(rest.map(|(_, s)| s).collect(), tail, destination);
                    self.defer(&mut out, guarded, &cleanup);
                    return out;
                }
                _ if index >= last_suspension && !statement.suspends() => out.push(statement),
                _ => self.statement(&mut out, statement),
            }
        }
        if let Some((tail, how)) = tail {
            self.tail(&mut out, tail, how, destination);
        }
        out
    }

    /// Lowers a statement that suspends, or that a suspension follows.
    fn statement(&mut self, out: &mut Out, statement: Stmt) {
        match statement {
            Stmt::Let(this) => self.let_statement(out, *this),
            // As an expression it cannot declare a variable or a guard that we know nothing of. In a
            // tuple it may still expand to a block under `cfg`.
            Stmt::Expr(call, _)
                if matches!(
                    call.shape(),
                    Some(Shape::Macro(MacroKind::Declaring | MacroKind::Known))
                ) && !call.suspends =>
            {
                out.push(Stmt::of(wrapped(
                    Access::Value,
                    call,
                    |call| quote!(#[allow(semicolon_in_expressions_from_macros, unreachable_code)] (#call,)),
                )));
            }
            Stmt::Expr(expr, semicolon) if expr.suspends => {
                let is_unit = match &expr.kind {
                    Kind::Suspend(suspension) => !suspension.is_call,
                    Kind::Loop { head: Head::While(_) | Head::For(..), .. } | Kind::If { otherwise: None, .. } => true,
                    Kind::Loop { target, .. } => !expr.any(&|e| matches!(e.kind, Kind::Jump(Jump::Break(to), Some(_)) if to == *target)),
                    Kind::Block(Block { tail: None, target: None, .. }) => true,
                    _ => semicolon.is_none() || expr.is_block_like() && expr.diverges(),
                };
                if is_unit {
                    return self.lower(out, expr, Destination::Unit);
                }
                self.scoped(out, |this, out| {
                    let (span, may_hide_error) =
                        (expr.span, wraps_result(&expr));
                    let mut value = this.remainder(out, expr);
                    if may_hide_error {
                        value = wrapped(
                            Access::Value,
                            value,
                            move |value| quote_spanned!(span=> co_rt::identity(co_rt::ignored!(#value))),
                        );
                    }
                    out.push(Stmt::Expr(value, semicolon));
                });
            }
            other => out.push(other),
        }
    }

    fn let_statement(&mut self, out: &mut Out, mut this: Let) {
        if self.choose_by_number(out, &mut this).is_some() {
            return out.push(Stmt::Let(Box::new(this)));
        }
        let mut init = this.init.take();
        if let Some(value) = init.take_if(|value| value.suspends) {
            let is_extended = value.unparenthesised().shape() == Some(&Shape::Reference);
            init = Some(if is_extended {
                self.remainder(out, value)
            } else {
                self.evaluate(out, value, this.ty.as_ref(), false)
            });
        }
        this.init = init;
        this.otherwise = this.otherwise.map(|otherwise| match otherwise.suspends {
            true => self.block(otherwise, Destination::Unit),
            false => otherwise,
        });
        self.declare(out, this);
    }

    /// Runs the suspensions of `expr` and ends its temporaries, leaving an expression for its value.
    fn evaluate(&mut self, out: &mut Out, expr: Expr, ty: Option<&Type>, is_root: bool) -> Expr {
        if !expr.suspends {
            return expr;
        }
        if expr.is_block_like() {
            let local = self.reserve(out, ty, expr.span);
            self.lower(out, expr, Destination::Local(local));
            return self.var(local);
        }
        let mut statements = Vec::new();
        let value = self.remainder_at(&mut statements, expr, is_root);
        if !self.has_temporary(&statements) {
            out.append(&mut statements);
            return value;
        }
        let local = self.reserve(out, ty, value.span);
        statements.push(self.deliver(value, Destination::Local(local)));
        out.push(Stmt::of(Expr::block(None, statements)));
        self.var(local)
    }

    /// Evaluates all of `expr` into `destination`.
    fn lower(&mut self, out: &mut Out, expr: Expr, destination: Destination) {
        if !expr.suspends && !matches!(expr.kind, Kind::Block(Block { is_body: true, .. })) {
            return out.push(self.deliver(expr, destination));
        }
        match expr.kind {
            Kind::Block(_) => out.push(Stmt::of(self.block(expr, destination))),
            Kind::Suspend(suspension) if !suspension.is_call => {
                self.suspend(out, suspension, expr.span);
                self.deliver_unit(out, destination);
            }
            Kind::If { .. } | Kind::Lazy { .. } => {
                self.scoped(out, |this, out| this.branch(out, expr, destination))
            }
            Kind::Match { .. } => self.scoped(out, |this, out| this.choice(out, expr, destination)),
            Kind::Loop { .. } => self.any_loop(out, expr, destination),
            _ => self.scoped(out, |this, out| {
                let value = this.remainder_at(out, expr, true);
                out.push(this.deliver(value, destination));
            }),
        }
    }

    fn suspend(&mut self, out: &mut Out, mut suspension: Suspension, span: Span) {
        let ty = self.function.yields.as_ref().filter(|_| !suspension.is_call);
        self.scoped(out, |this, out| {
            let outer = std::mem::take(&mut this.ends_early);
            *suspension.operand = this.evaluate(out, suspension.operand.take(), ty, false);
            this.ends_early = outer;
            if suspension.is_call {
                this.lend(&mut suspension);
            }
            out.push(Stmt::of(Expr::new(Kind::Suspend(suspension), span)));
        });
        if self.program.has_defer {
            let stop = Expr::block(None, vec![Stmt::of(Expr::jump(Jump::Stop))]);
            let step = crate::syntax::tokens::step_name();
            let test =
                Expr::op(Shape::IsStopping, span, Vec::new(), |_| quote!(#step.is_stopping()));
            out.push(Stmt::of(Expr::branch(test, stop, None)));
        }
    }

    fn any_loop(&mut self, out: &mut Out, mut expr: Expr, destination: Destination) {
        if let Kind::Loop { target, head: Head::Forever, .. } = expr.kind {
            self.deliver_breaks(&mut expr, target, destination);
        }
        let Kind::Loop { target, head, body } = expr.kind else {
            unreachable!("only called for loops")
        };
        let leave = Expr::block(None, vec![Stmt::of(Expr::jump(Jump::Break(target)))]);
        let forever = |body| {
            Stmt::of(Expr::new(
                Kind::Loop { target, head: Head::Forever, body: Box::new(body) },
                expr.span,
            ))
        };
        match head {
            Head::Forever => return out.push(forever(self.block(*body, Destination::Unit))),
            Head::While(condition) => {
                let round = Expr::new(
                    Kind::If { condition, then: body, otherwise: Some(Box::new(leave)) },
                    expr.span,
                );
                out.push(forever(self.block(round, Destination::Unit)));
            }
            Head::For(pattern, items) => {
                let mut statements = Vec::new();
                let round = self.for_round(&mut statements, pattern, *items, *body, leave);
                statements.push(forever(round));
                out.push(Stmt::of(Expr::block(None, statements)));
            }
        }
        self.deliver_unit(out, destination);
    }
}
