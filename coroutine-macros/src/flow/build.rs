//! Walks the body in the order of evaluation, adding a node for each thing that happens.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Span, TokenStream};

use super::{Edge, Event, Graph, Meeting, Node, Origin, Piece, PieceId, Scope, Use};
use crate::pattern::{Effect, Pattern};
use crate::tree::{
    Access, Block, Expr, Head, Jump, Kind, Let, LocalId, MacroKind, NodeId, Op, Points, Program,
    Shape, Stmt, id,
};
use crate::types;

pub fn build(program: &Program) -> Graph<'_> {
    let mut builder = Builder {
        program,
        graph: Graph::default(),
        tips: Vec::new(),
        piece: 0,
        open: Vec::new(),
        scope_of: HashMap::new(),
        items: Vec::new(),
        jumps: HashMap::new(),
        block: id(&program.body),
        last_borrow: 0,
        opaque: false,
        left_loop: false,
    };
    builder.cut(Origin::Start, program.body.span, Vec::new());
    for &local in program.context.iter().chain(&program.parameters) {
        builder.declare(local, true, false);
    }
    builder.value(&program.body);
    builder.close(0);
    for &tip in &builder.tips {
        builder.graph.pieces[builder.graph.nodes[tip].piece].ends = true;
    }
    Graph { falls_off: !builder.tips.is_empty(), ..builder.graph }
}

type Ends = Vec<(usize, Edge)>;

struct Builder<'a> {
    program: &'a Program,
    graph: Graph<'a>,
    /// The nodes that control reaches here from: one for each piece that does.
    tips: Vec<usize>,
    /// The piece that unreachable code goes in.
    piece: PieceId,
    open: Vec<usize>,
    scope_of: HashMap<LocalId, usize>,
    items: Vec<(NodeId, usize, &'a TokenStream)>,
    jumps: HashMap<Jump, Ends>,
    block: NodeId,
    /// The last node that may have produced a borrow.
    last_borrow: usize,
    opaque: bool,
    /// The last statement ended with a suspending loop.
    left_loop: bool,
}

impl<'a> Builder<'a> {
    fn node(&mut self, event: Event<'a>, before: Vec<usize>) -> usize {
        let piece = before.first().map_or(self.piece, |&node| self.graph.nodes[node].piece);
        self.graph.nodes.push(Node { event, piece, before });
        self.graph.nodes.len() - 1
    }

    fn push(&mut self, event: Event<'a>) -> usize {
        let before = std::mem::take(&mut self.tips);
        let is_reached = !before.is_empty();
        let node = self.node(event, before);
        self.tips.extend(is_reached.then_some(node));
        self.piece = self.graph.nodes[node].piece;
        node
    }

    fn current_piece(&self) -> PieceId {
        self.tips.first().map_or(self.piece, |&tip| self.graph.nodes[tip].piece)
    }

    fn ends(&mut self, edge: Edge) -> Ends {
        self.tips.drain(..).map(|tip| (tip, edge)).collect()
    }

    fn fork(&self, edge: Edge) -> Ends {
        self.tips.iter().map(|&tip| (tip, edge)).collect()
    }

    /// Joins the paths that are in the same piece.
    fn merge(&mut self, mut ends: Ends, span: Span) {
        ends.sort_by_key(|(tip, _)| self.graph.nodes[*tip].piece);
        let pieces: Vec<_> = ends.iter().map(|(tip, _)| self.graph.nodes[*tip].piece).collect();
        let mut ends = ends.into_iter();
        self.tips.clear();
        for group in pieces.chunk_by(|a, b| a == b) {
            let group: Ends = ends.by_ref().take(group.len()).collect();
            let tip = if let [(tip, _)] = group[..] {
                tip
            } else {
                let edges = group
                    .into_iter()
                    .map(|(tip, edge)| self.node(Event::Edge(edge, span), vec![tip]))
                    .collect();
                self.node(Event::Merge, edges)
            };
            self.tips.push(tip);
        }
    }

    fn exits(&mut self, target: PieceId, from: Vec<usize>) -> Vec<usize> {
        from.into_iter().map(|tip| self.node(Event::Exit(target), vec![tip])).collect()
    }

    /// Begins a new piece, which the nodes in `from` lead to.
    fn cut(&mut self, origin: Origin<'a>, span: Span, from: Vec<usize>) -> Meeting {
        let piece = self.graph.pieces.len();
        let exits = self.exits(piece, from);
        self.graph.nodes.push(Node { event: Event::Cut, piece, before: exits.clone() });
        let cut = self.graph.nodes.len() - 1;
        self.graph.pieces.push(Piece {
            origin,
            span,
            cut,
            items: self.items.clone(),
            jumps: HashSet::new(),
            ends: false,
        });
        (self.tips, self.piece) = (vec![cut], piece);
        Meeting { piece, exits }
    }

    /// Cuts at a suspension or a loop, even an unreachable one.
    fn enter(&mut self, origin: Origin<'a>, expr: &Expr) -> PieceId {
        let from = self.push(Event::Pass);
        let meeting = self.cut(origin, expr.span, vec![from]);
        self.graph.entries.insert(id(expr), meeting);
        self.piece
    }

    fn declare(&mut self, local: LocalId, initialised: bool, may_borrow: bool) {
        let node = self.push(Event::Pass);
        self.open.push(self.graph.scopes.len());
        self.scope_of.insert(local, self.graph.scopes.len());
        let scope = Scope {
            local,
            block: self.block,
            nodes: node..node,
            initialised,
            may_borrow,
            uses: Vec::new(),
        };
        self.graph.scopes.push(scope);
    }

    fn close(&mut self, outer: usize) {
        for scope in self.open.split_off(outer) {
            self.graph.scopes[scope].nodes.end = self.graph.nodes.len();
        }
    }

    fn record(&mut self, local: LocalId, how: Use<'a>, whole: bool, span: Span) {
        let node = self.push(Event::Use { local, how, whole, span });
        if self.opaque {
            self.graph.verbatim.insert(node);
        }
        let (scope, local) = (self.scope_of.get(&local).copied(), &self.program.locals[local]);
        let is_moved = whole && matches!(how, Use::Value | Use::Split(_) | Use::Assign);
        let may_borrow = scope.is_some_and(|scope| self.graph.scopes[scope].may_borrow);
        if local.points != Points::Outside
            && (!is_moved || may_borrow || local.points != Points::Unknown)
        {
            self.last_borrow = node;
        }
        if let Some(scope) = scope {
            self.graph.scopes[scope].uses.push(node);
        }
        if let Some(view) = local.view.as_ref().filter(|_| !matches!(how, Use::Through)) {
            view.needs.iter().for_each(|&needed| self.record(needed, Use::Through, false, span));
        }
    }

    fn value(&mut self, expr: &'a Expr) {
        self.operand(expr, Use::Value);
    }

    fn operand(&mut self, expr: &'a Expr, how: Use<'a>) {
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
        let whole = expr.local().is_some();
        let how = match how {
            _ if self.opaque => Use::Unclear,
            Use::Value | Use::Method(..) if !whole => Use::Unclear,
            Use::Assign if !whole => Use::Mutate,
            how => how,
        };
        self.record(local, how, whole, root.span);
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            Kind::Literal(_) | Kind::Path(_) | Kind::Var(..) => {}
            Kind::Op(op) => self.operation(op, expr),
            Kind::Block(block) => self.block(block, expr),
            Kind::If { condition, then, otherwise } => {
                let outer = self.open.len();
                let skipped = self.condition(condition, then);
                self.value(then);
                self.close(outer);
                let mut ends = self.ends(Edge::After(id(&**then)));
                self.merge(skipped, condition.span);
                otherwise.iter().for_each(|otherwise| self.value(otherwise));
                ends.extend(self.ends(
                    otherwise.as_deref().map_or(Edge::Otherwise(id(expr)), |e| Edge::After(id(e))),
                ));
                self.merge(ends, expr.span);
                self.left_loop = false;
            }
            Kind::Let(_, scrutinee) => self.operand(scrutinee, Use::Unclear),
            Kind::Lazy { left, right, .. } => {
                self.value(left);
                let mut ends = self.fork(Edge::Otherwise(id(expr)));
                self.value(right);
                ends.extend(self.ends(Edge::After(id(&**right))));
                self.merge(ends, expr.span);
            }
            Kind::Match { .. } => self.choice(expr),
            Kind::Loop { .. } => self.any_loop(expr),
            Kind::Jump(jump, value) => {
                value.iter().for_each(|value| self.value(value));
                let piece = self.current_piece();
                self.graph.pieces[piece].jumps.insert(*jump);
                self.graph.pieces[piece].ends |= matches!(jump, Jump::Return | Jump::Stop);
                let ends = self.ends(
                    value.as_deref().map_or(Edge::Before(id(expr)), |value| Edge::After(id(value))),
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
                    captures.push((local, access, place.local().is_some(), place.span));
                });
                // What it moves, it moves last.
                captures.sort_by_key(|(_, access, whole, _)| {
                    *whole && (closure.by_move || *access == Access::Value)
                });
                let (outer, mut moved) = (self.opaque, HashSet::new());
                for (local, access, whole, span) in captures {
                    let how = match access {
                        _ if outer => Use::Unclear,
                        _ if whole && (closure.by_move || access == Access::Value) => Use::Value,
                        Access::Borrow => Use::Borrow,
                        _ => Use::Unclear,
                    };
                    self.opaque = outer || closure.by_move || access == Access::Opaque;
                    if !matches!(how, Use::Value) || moved.insert(local) {
                        self.record(local, how, whole, span);
                    }
                }
                self.opaque = outer;
            }
            Kind::Suspend(suspension) => {
                self.value(&suspension.operand);
                self.enter(Origin::Suspension(suspension), expr);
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
                (Access::Receiver, Shape::Method { name, turbofish })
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
        if self.tips.is_empty() {
            // A jump among a macro's arguments need not be taken.
            self.merge(std::mem::take(&mut bypass), expr.span);
        }
        if op.shape == Shape::Macro(MacroKind::Diverging) {
            self.piece = self.current_piece();
            self.tips.clear();
        }
    }

    /// Whether calling `callee` leaves nothing with a destructor. A closure without `move` owns a
    /// value only if it gives that away.
    fn is_fn_once(&self, callee: &Expr) -> bool {
        let Some(local) = callee.local().map(|local| &self.program.locals[local]) else {
            return false;
        };
        local.closure == Some(false) || local.ty.as_ref().is_some_and(types::is_fn_once)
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
                }
                self.operand(left, Use::Assign);
                // Nothing can be moved out through an index, so assigning there refills nothing.
                if !std::iter::successors(Some(left), |place| place.base())
                    .any(|place| matches!(place.shape(), Some(Shape::Index)))
                {
                    self.graph.assignments.insert(self.graph.nodes.len() - 1, id(assignment));
                }
            }
        }
    }

    /// Evaluates a scrutinee, before any pattern has matched it.
    fn inspect(&mut self, scrutinee: &'a Expr) -> bool {
        let first = self.graph.nodes.len();
        self.operand(
            scrutinee,
            if scrutinee.local().is_some() { Use::Borrow } else { Use::Unclear },
        );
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

    fn bind(&mut self, pattern: &'a Pattern, block: NodeId, initialised: bool, may_borrow: bool) {
        let (outer, first) = (std::mem::replace(&mut self.block, block), self.graph.scopes.len());
        pattern.locals().for_each(|local| self.declare(local, initialised, may_borrow));
        self.graph.bound.insert(id(pattern), first..self.graph.scopes.len());
        self.block = outer;
    }

    /// Follows the path on which `condition` holds, and gives the paths on which it does not.
    fn condition(&mut self, condition: &'a Expr, body: &Expr) -> Ends {
        match &condition.kind {
            Kind::Lazy { left, right, .. } if condition.has_let() => {
                let mut skipped = self.link(left, body);
                skipped.extend(self.link(right, body));
                skipped
            }
            Kind::Let(pattern, scrutinee) => {
                let may_borrow = self.inspect(scrutinee);
                let skipped = self.fork(Edge::Inside);
                self.consume(pattern, scrutinee);
                self.bind(pattern, id(body), true, may_borrow);
                skipped
            }
            _ => {
                self.value(condition);
                self.fork(Edge::Inside)
            }
        }
    }

    /// In a chain, a later link can fail after this one has matched, so nothing can be added to it.
    fn link(&mut self, link: &'a Expr, body: &Expr) -> Ends {
        let Kind::Let(pattern, scrutinee) = &link.kind else { return self.condition(link, body) };
        if pattern.effect() != Effect::Splits {
            return self.condition(link, body);
        }
        let may_borrow = self.inspect(scrutinee);
        let skipped = self.fork(Edge::Inside);
        self.bind(pattern, id(body), true, may_borrow);
        skipped
    }

    fn choice(&mut self, expr: &'a Expr) {
        let Kind::Match { scrutinee, arms } = &expr.kind else { return };
        let may_borrow = self.inspect(scrutinee);
        let (mut unmatched, piece, mut ends) =
            (self.tips.clone(), self.current_piece(), Vec::new());
        for arm in arms {
            (self.tips, self.piece) = (unmatched.clone(), piece);
            let outer = self.open.len();
            self.bind(&arm.pattern, id(&arm.body), true, may_borrow);
            if let Some(guard) = &arm.guard {
                let mut failed: Ends = self.condition(guard, &arm.body);
                let passed = std::mem::take(&mut self.tips);
                failed.extend(unmatched.iter().map(|&tip| (tip, Edge::Inside)));
                self.merge(failed, guard.span);
                unmatched = std::mem::replace(&mut self.tips, passed);
            }
            self.consume(&arm.pattern, scrutinee);
            self.value(&arm.body);
            self.close(outer);
            ends.extend(self.ends(Edge::After(id(&arm.body))));
        }
        self.merge(ends, expr.span);
        self.left_loop = false;
    }

    fn any_loop(&mut self, expr: &'a Expr) {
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
                Edge::After(id(&**items))
            } else {
                Edge::Before(id(expr))
            };
            self.push(Event::Edge(entry, expr.span));
            self.push(Event::Merge)
        };
        let outer = self.open.len();
        let skipped = match head {
            Head::Forever => Vec::new(),
            Head::While(condition) => self.condition(condition, body),
            Head::For(pattern, _) => {
                let skipped = self.fork(Edge::Otherwise(id(expr)));
                self.bind(pattern, id(&**body), true, self.last_borrow >= first);
                skipped
            }
        };
        self.value(body);
        self.close(outer);
        let mut rounds = self.ends(Edge::After(id(&**body)));
        rounds.extend(self.jumps.remove(&Jump::Continue(*target)).into_iter().flatten());
        let back = if expr.suspends {
            self.merge(rounds, expr.span);
            let (piece, tips) = (self.graph.nodes[head_node].piece, std::mem::take(&mut self.tips));
            let exits = self.exits(piece, tips);
            self.graph.repeats.insert(id(&**body), Meeting { piece, exits: exits.clone() });
            exits
        } else {
            rounds
                .into_iter()
                .map(|(tip, edge)| self.node(Event::Edge(edge, expr.span), vec![tip]))
                .collect()
        };
        self.graph.nodes[head_node].before.extend(back);
        self.merge(skipped, expr.span);
        let mut ends = self.ends(Edge::Otherwise(id(expr)));
        ends.extend(self.jumps.remove(&Jump::Break(*target)).into_iter().flatten());
        self.merge(ends, expr.span);
        self.left_loop = expr.suspends;
    }

    fn block(&mut self, block: &'a Block, expr: &'a Expr) {
        let outer =
            (std::mem::replace(&mut self.block, id(expr)), self.open.len(), self.items.len());
        let mut previous = self.current_piece();
        for statement in &block.statements {
            if expr.suspends {
                self.begin_statement(statement, previous, expr.span);
                previous = self.piece;
            }
            match statement {
                Stmt::Let(this) => self.let_statement(this),
                Stmt::Expr(expr, _) | Stmt::Defer(expr) => self.value(expr),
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
            let ends = self.ends(Edge::Otherwise(id(expr)));
            self.merge(ends.into_iter().chain(breaks).collect(), expr.span);
        }
    }

    /// What follows a loop gets a piece of its own too. That keeps the pieces in source order,
    /// which is the order in which rustc infers types.
    fn begin_statement(&mut self, statement: &'a Stmt, previous: PieceId, block_span: Span) {
        let is_jump = matches!(statement, Stmt::Expr(Expr { kind: Kind::Jump(_, None), .. }, _));
        if self.tips.len() > 1 || self.left_loop && !self.tips.is_empty() && !is_jump {
            let span = statement.children().first().map_or(block_span, |first| first.span);
            let tips = std::mem::take(&mut self.tips);
            let meeting = self.cut(Origin::Join, span, tips);
            self.graph.joins.insert(id(statement), meeting);
        }
        self.left_loop = false;
        if self.tips.is_empty() {
            // Unreachable code is still checked, so it needs a piece.
            self.piece = previous;
            self.tips = vec![self.node(Event::Pass, Vec::new())];
        }
        self.piece = self.current_piece();
        self.graph.piece_of.insert(id(statement), self.piece);
    }

    fn let_statement(&mut self, this: &'a Let) {
        let may_borrow = this.init.as_ref().is_some_and(|init| self.inspect(init));
        if let Some(otherwise) = &this.otherwise {
            let (matched, piece) = (self.tips.clone(), self.current_piece());
            self.value(otherwise);
            (self.tips, self.piece, self.left_loop) = (matched, piece, false);
        }
        this.init.iter().for_each(|init| self.consume(&this.pattern, init));
        self.bind(&this.pattern, self.block, this.init.is_some(), may_borrow);
    }
}

fn is_consumer(method: &Ident) -> bool {
    types::lists(types::ITERATOR_CONSUMERS, method)
        || types::lists(types::WRAPPER_CONSUMERS, method)
}
