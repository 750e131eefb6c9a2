//! Blocks and their tails.
//!
//! Before edition 2024, the temporaries of a tail outlast the block's locals, to the end of the
//! statement around it. Those of an `if let` last as long. Where rustc cannot see to that, they are
//! declared before the block:
//!
//! ```text
//! { let a = …; b().c(yield_from!(d)) }  ⇒  let temporary; { let a = …; temporary = b(); … }
//! ```
//!
//! That would change what a save holds. So in a machine that is saved they end as in 2024, and
//! rustc confirms that none is a guard.

use quote::quote;

use super::{Destination, Lowering, Out, wrapped};
use crate::ir::{Access, Block, Expr, Kind, Let, Role, Shape, Stmt};

/// When the temporaries of a block's tail end.
#[derive(Clone, Copy, PartialEq)]
pub enum Tail {
    /// Before its locals.
    Early,
    /// After them. It stays a tail, for rustc to do that.
    Kept,
    /// After them. They are declared before the block.
    Hoisted,
}

impl Lowering<'_> {
    /// Lowers any expression to a block without a value, which ends all of its temporaries.
    pub(super) fn block(&mut self, expr: Expr, destination: Destination) -> Expr {
        if let Kind::Block(block) = &expr.kind
            && !expr.suspends
            && self.tail_of(block, false) == Tail::Kept
        {
            return Expr::block(None, vec![self.deliver(expr, destination)]);
        }
        let mut statements = Vec::new();
        let block = self.open_block(&mut statements, expr, destination, false);
        // The bindings of an arm go with its block, and outlast the temporaries of a tail.
        if statements.is_empty()
            && !matches!(block.kind, Kind::Block(Block { keeps_tail: true, is_body: false, .. }))
        {
            return block;
        }
        statements.push(Stmt::of(block));
        Expr::block(None, statements)
    }

    /// The same, but temporaries that outlast the block are declared in `out`. It `is_operand` if
    /// more is evaluated or dropped before those end.
    fn open_block(
        &mut self,
        out: &mut Out,
        mut expr: Expr,
        destination: Destination,
        is_operand: bool,
    ) -> Expr {
        if let Kind::Block(Block { target: Some(target), .. }) = expr.kind {
            self.deliver_breaks(&mut expr, target, destination);
        }
        let mut block = match expr.kind {
            Kind::Block(block) => block,
            _ => Block { tail: Some(Box::new(expr.take())), ..Block::default() },
        };
        let how = self.tail_of(&block, is_operand);
        block.keeps_tail = how == Tail::Kept;
        let (statements, tail) = (std::mem::take(&mut block.statements), block.tail.take());
        let outer = (std::mem::take(&mut self.hoisted), std::mem::take(&mut self.ends_early));
        block.statements = self.sequence(statements, tail.map(|tail| (*tail, how)), destination);
        let hoisted = std::mem::take(&mut self.hoisted);
        (self.hoisted, self.ends_early) = outer;
        self.program.has_lingering_tail |=
            block.is_body && (block.keeps_tail || !hoisted.is_empty());
        hoisted.into_iter().for_each(|local| self.declare_temporary(out, local));
        Expr::new(Kind::Block(block), expr.span)
    }

    fn tail_of(&self, block: &Block, is_operand: bool) -> Tail {
        let Some(tail) = block.tail.as_ref().filter(|_| self.is_old_edition && block.is_written)
        else {
            return Tail::Early;
        };
        let defers = block.statements.iter().any(|statement| matches!(statement, Stmt::Defer(_)));
        let declares = block.statements.iter().any(|statement| match statement {
            Stmt::Expr(call, _) => matches!(call.shape(), Some(Shape::Macro(_))),
            other => matches!(other, Stmt::Let(_)),
        });
        let has_macro = || tail.any(&|e| matches!(e.shape(), Some(Shape::Macro(_))));
        if tail.suspends || is_operand || defers {
            Tail::Hoisted
        } else if declares && !tail.diverges() && (self.has_temporaries(tail) || has_macro()) {
            Tail::Kept
        } else {
            Tail::Early
        }
    }

    pub(super) fn tail(&mut self, out: &mut Out, tail: Expr, how: Tail, destination: Destination) {
        match (how, destination) {
            (Tail::Kept, Destination::Unit) => {
                out.push(Stmt::of(wrapped(Access::Value, tail, |tail| quote!(() = #tail))));
            }
            (Tail::Early | Tail::Kept, _) => self.lower(out, tail, destination),
            (Tail::Hoisted, _) => {
                let mut statements = Vec::new();
                self.lingering(&mut statements, tail, destination);
                statements.into_iter().for_each(|statement| self.hoist(out, statement));
            }
        }
    }

    /// Adds `statement`, but leaves it to the block to declare a temporary.
    fn hoist(&mut self, out: &mut Out, statement: Stmt) {
        let may_drop = |&local: &usize| {
            let local = &self.program.locals[local];
            local.role == Role::Temporary && !local.plain
        };
        match statement {
            Stmt::Let(this) if this.pattern.single().filter(may_drop).is_some() => {
                let Let { pattern, init, .. } = *this;
                self.hoisted.extend(pattern.locals());
                let assign = |(local, value)| Stmt::of(self.assignment(local, value));
                out.extend(pattern.single().zip(init).map(assign));
            }
            other => out.push(other),
        }
    }

    /// Evaluates `expr` into `destination`, and leaves in `out` the temporaries that an old edition
    /// keeps to the end of the statement.
    pub(super) fn lingering(&mut self, out: &mut Out, expr: Expr, destination: Destination) {
        if !self.function.uses_serde() {
            return self.open(out, expr, destination);
        }
        let outer = std::mem::replace(&mut self.ends_early, true);
        self.scoped(out, |this, out| this.open(out, expr, destination));
        self.ends_early = outer;
    }

    fn open(&mut self, out: &mut Out, expr: Expr, destination: Destination) {
        match &expr.kind {
            Kind::Block(_) => {
                let block = self.open_block(out, expr, destination, true);
                out.push(Stmt::of(block));
            }
            Kind::If { .. } | Kind::Lazy { .. } if expr.suspends => {
                self.branch(out, expr, destination)
            }
            Kind::Match { .. } if expr.suspends => self.choice(out, expr, destination),
            Kind::Loop { .. } | Kind::Suspend(_) => self.lower(out, expr, destination),
            _ => {
                let mut value = self.remainder_at(out, expr, self.ends_early);
                self.expose(out, &mut value);
                out.push(self.deliver(value, destination));
            }
        }
    }
}
