//! Conditions, matches, loops and blocks: all that opens a scope or joins paths.

use proc_macro2::Span;

use super::{Builder, Ends};
use crate::analysis::flow::{Edge, Event, Meeting, Origin, PieceId, Use};
use crate::ir::pattern::{Effect, Pattern};
use crate::ir::{Block, Expr, Head, Jump, Kind, Let, NodeId, Points, StatementId, Stmt};

fn only_jumps(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Jump(Jump::Break(_) | Jump::Continue(_), None)) || expr.is_stop_test()
}

impl<'a> Builder<'a> {
    /// Evaluates a scrutinee, before any pattern has matched it.
    fn inspect(&mut self, scrutinee: &'a Expr) -> bool {
        let first = self.graph.nodes.len();
        self.operand(
            scrutinee,
            if scrutinee.local().is_some() { Use::Borrow } else { Use::Unclear },
        );
        self.source = first;
        self.last_borrow >= first
            && scrutinee.local().is_none_or(|local| {
                self.program.locals[local].points != Points::Unknown
                    || self
                        .scope_of
                        .get(&local)
                        .is_none_or(|&scope| self.graph.scopes[scope].may_borrow)
            })
    }

    /// The effect of a pattern that has matched on its scrutinee.
    fn consume(&mut self, pattern: &'a Pattern, scrutinee: &'a Expr) {
        if scrutinee.local().is_some() {
            self.operand(
                scrutinee,
                match pattern.effect() {
                    _ if pattern.single().is_some() => Use::Value,
                    Effect::Keeps => Use::Unclear,
                    Effect::Takes | Effect::Splits => Use::Split(pattern),
                },
            );
        }
    }

    /// For a pattern whose bindings are first used in the code that follows it.
    fn note_parts(&mut self, pattern: &Pattern, scrutinee: &Expr) {
        let is_whole = scrutinee.local().is_some();
        if !is_whole && pattern.single().is_some() {
            self.note_part_move(scrutinee.id, scrutinee);
        } else if (!is_whole || pattern.effect() == Effect::Keeps) && pattern.only_moves() {
            self.push(Event::Pass);
            self.note_part_move(pattern.id, scrutinee);
        }
    }

    fn bind(&mut self, pattern: &'a Pattern, block: NodeId, initialised: bool, may_borrow: bool) {
        let (outer, first) = (std::mem::replace(&mut self.block, block), self.graph.scopes.len());
        pattern.locals().for_each(|local| self.declare(local, initialised, may_borrow));
        self.graph.bound.insert(pattern.id, first..self.graph.scopes.len());
        self.block = outer;
    }

    /// Follows the path on which `condition` holds, and gives the paths on which it does not.
    pub(super) fn condition(&mut self, condition: &'a Expr, body: &Expr) -> Ends {
        match &condition.kind {
            Kind::Lazy { left, right, .. } if condition.has_let() => {
                let mut skipped = self.link(left, body);
                skipped.extend(self.link(right, body));
                skipped
            }
            Kind::Let(pattern, scrutinee) => {
                let skipped = self.test(pattern, scrutinee, body);
                self.note_parts(pattern, scrutinee);
                skipped
            }
            _ => {
                self.value(condition);
                self.fork(Edge::Inside)
            }
        }
    }

    fn test(&mut self, pattern: &'a Pattern, scrutinee: &'a Expr, body: &Expr) -> Ends {
        let may_borrow = self.inspect(scrutinee);
        let skipped = self.fork(Edge::Inside);
        self.consume(pattern, scrutinee);
        self.bind(pattern, body.id, true, may_borrow);
        skipped
    }

    /// In a chain, a later link can fail after this one has matched, so nothing can be added to it.
    fn link(&mut self, link: &'a Expr, body: &Expr) -> Ends {
        let Kind::Let(pattern, scrutinee) = &link.kind else { return self.condition(link, body) };
        if pattern.effect() != Effect::Splits {
            return self.test(pattern, scrutinee, body);
        }
        let may_borrow = self.inspect(scrutinee);
        let skipped = self.fork(Edge::Inside);
        self.bind(pattern, body.id, true, may_borrow);
        skipped
    }

    pub(super) fn choice(&mut self, expr: &'a Expr) {
        let Kind::Match { scrutinee, arms } = &expr.kind else { return };
        let may_borrow = self.inspect(scrutinee);
        let (mut unmatched, piece, mut ends) =
            (self.tips.clone(), self.current_piece(), Vec::new());
        for arm in arms {
            (self.tips, self.piece, self.left_loop) = (unmatched.clone(), piece, false);
            let outer = self.open.len();
            self.bind(&arm.pattern, arm.body.id, true, may_borrow);
            if let Some(guard) = &arm.guard {
                let mut failed: Ends = self.condition(guard, &arm.body);
                let passed = std::mem::take(&mut self.tips);
                failed.extend(unmatched.iter().map(|&tip| (tip, Edge::Inside)));
                self.merge(failed);
                unmatched = std::mem::replace(&mut self.tips, passed);
            }
            self.consume(&arm.pattern, scrutinee);
            if arm.guard.is_none() {
                self.note_parts(&arm.pattern, scrutinee);
            }
            self.value(&arm.body);
            self.close(outer);
            ends.extend(self.ends(Edge::After(arm.body.id)));
        }
        self.merge(ends);
        self.left_loop = false;
    }

    pub(super) fn any_loop(&mut self, expr: &'a Expr) {
        let Kind::Loop { target, head, body } = &expr.kind else { return };
        let first = self.graph.nodes.len();
        if let Head::For(_, items) = head {
            self.value(items);
        }
        let head_node = if expr.suspends {
            let piece = self.enter(Origin::Loop, expr);
            self.graph.pieces[piece].cut
        } else {
            let entry = if let Head::For(_, items) = head {
                Edge::After(items.id)
            } else {
                Edge::Before(expr.id)
            };
            self.push(Event::Edge(entry));
            self.push(Event::Merge)
        };
        let outer = self.open.len();
        let skipped = match head {
            Head::Forever => Vec::new(),
            Head::While(condition) => self.condition(condition, body),
            Head::For(pattern, _) => {
                let skipped = self.fork(Edge::Otherwise(expr.id));
                self.bind(pattern, body.id, true, self.last_borrow >= first);
                skipped
            }
        };
        self.value(body);
        self.close(outer);
        let mut rounds = self.ends(Edge::After(body.id));
        rounds.extend(self.jumps.remove(&Jump::Continue(*target)).into_iter().flatten());
        let back = if expr.suspends {
            self.merge(rounds);
            let (piece, tips) = (self.graph.nodes[head_node].piece, std::mem::take(&mut self.tips));
            let exits = self.exits(piece, tips);
            self.graph.repeats.insert(body.id, Meeting { piece, exits: exits.clone() });
            exits
        } else {
            rounds.into_iter().map(|(tip, edge)| self.node(Event::Edge(edge), vec![tip])).collect()
        };
        self.graph.nodes[head_node].before.extend(back);
        self.merge(skipped);
        let mut ends = self.ends(Edge::Otherwise(expr.id));
        ends.extend(self.jumps.remove(&Jump::Break(*target)).into_iter().flatten());
        self.merge(ends);
        self.left_loop = expr.suspends;
    }

    pub(super) fn block(&mut self, block: &'a Block, expr: &'a Expr) {
        let outer =
            (std::mem::replace(&mut self.block, expr.id), self.open.len(), self.items.len());
        let mut previous = self.current_piece();
        self.graph.outermost.extend(block.is_body.then_some(expr.id));
        for (index, statement) in block.statements.iter().enumerate() {
            if expr.suspends {
                self.begin_statement(statement, (expr.id, index), previous, expr.span);
                previous = self.piece;
            }
            match statement {
                Stmt::Let(this) => self.let_statement(this),
                Stmt::Expr(expr, _) | Stmt::Defer(expr) => {
                    let first = self.graph.nodes.len();
                    self.value(expr);
                    if !expr.is_block_like() {
                        self.spread_loans(first);
                    }
                }
                Stmt::Require(..) => {}
                Stmt::Item(item) => self.items.push((self.block, self.graph.nodes.len(), item)),
            }
        }
        block.tail.iter().for_each(|tail| self.value(tail));
        self.block = outer.0;
        self.close(outer.1);
        self.items.truncate(outer.2);
        if let Some(breaks) =
            block.target.and_then(|target| self.jumps.remove(&Jump::Break(target)))
        {
            let ends = self.ends(Edge::Otherwise(expr.id));
            self.merge(ends.into_iter().chain(breaks).collect());
        }
    }

    /// What follows a loop gets a piece of its own too, if the loop has code after its way out. That
    /// keeps the pieces in source order, which is the order in which rustc infers types. A bare jump
    /// or another loop needs none.
    fn begin_statement(
        &mut self,
        statement: &'a Stmt,
        id: StatementId,
        previous: PieceId,
        block_span: Span,
    ) {
        let only_leaves = matches!(statement, Stmt::Expr(expr, _) if match &expr.kind {
            Kind::Jump(_, value) => value.is_none(),
            Kind::Loop { .. } => expr.suspends,
            _ => false,
        });
        let is_overtaken = self.is_saved || self.last_with_code > self.current_piece();
        if self.tips.len() > 1
            || self.left_loop && is_overtaken && !self.tips.is_empty() && !only_leaves
        {
            let span = statement.children().first().map_or(block_span, |first| first.span);
            let tips = std::mem::take(&mut self.tips);
            let meeting = self.cut(Origin::Join, span, tips);
            self.graph.joins.insert(id, meeting);
        }
        self.left_loop = false;
        if self.tips.is_empty() {
            // Unreachable code is still checked, so it needs a piece.
            self.piece = previous;
            self.tips = vec![self.node(Event::Pass, Vec::new())];
        }
        self.piece = self.current_piece();
        self.graph.piece_of.insert(id, self.piece);
        if !matches!(statement, Stmt::Expr(expr, _) if only_jumps(expr)) {
            // The way to a clean-up is then no longer empty, even if this code names no local.
            if self.graph.pieces[self.piece].stop.is_some_and(|stop| self.tips == [stop]) {
                self.push(Event::Pass);
            }
            self.graph.pieces[self.piece].has_code = true;
            self.last_with_code = self.last_with_code.max(self.piece);
        }
    }

    fn let_statement(&mut self, this: &'a Let) {
        let may_borrow = this.init.as_ref().is_some_and(|init| self.inspect(init));
        if let Some(otherwise) = &this.otherwise {
            let (matched, piece) = (self.tips.clone(), self.current_piece());
            self.value(otherwise);
            (self.tips, self.piece, self.left_loop) = (matched, piece, false);
        }
        if let Some(init) = &this.init {
            self.consume(&this.pattern, init);
            self.note_parts(&this.pattern, init);
        }
        self.bind(&this.pattern, self.block, this.init.is_some(), may_borrow);
    }
}
