//! Walks the body in the order of evaluation, adding a node for each thing that happens.

mod control;
mod expressions;

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};

use super::{Edge, Event, Graph, Meeting, Node, Origin, PartMove, Piece, PieceId, Scope, Use};
use crate::ir::{Expr, Jump, LocalId, NodeId, Points, Program};

/// A machine that `is_saved` has a join after each loop, as joins bear on the shape of its enum.
pub fn build(program: &Program, is_saved: bool) -> Graph<'_> {
    let mut builder = Builder {
        program,
        graph: Graph { outermost: vec![program.body.id], ..Graph::default() },
        tips: Vec::new(),
        piece: 0,
        open: Vec::new(),
        scope_of: HashMap::new(),
        items: Vec::new(),
        jumps: HashMap::new(),
        block: program.body.id,
        last_borrow: 0,
        last_loan: 0,
        last_call: 0,
        source: 1,
        opaque: false,
        left_loop: false,
        is_saved,
        last_with_code: 0,
    };
    builder.cut(Origin::Start, program.body.span, Vec::new());
    let early = program.parameters.iter().filter(|local| !program.late_parameters.contains(local));
    for &local in program.context.iter().chain(early) {
        builder.declare(local, true, false);
    }
    builder.value(&program.body);
    builder.close(0);
    for &tip in &builder.tips {
        let piece = &mut builder.graph.pieces[builder.graph.nodes[tip].piece];
        (piece.ends, piece.falls_off) = (true, true);
    }
    builder.graph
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
    /// The last node that used a loan, or a local that may hold one.
    last_loan: usize,
    /// The last node before a call or a `&`.
    last_call: usize,
    /// The first node of the value that is being bound.
    source: usize,
    opaque: bool,
    /// The last statement ended with a suspending loop.
    left_loop: bool,
    is_saved: bool,
    /// The last piece, in source order, that has code so far.
    last_with_code: PieceId,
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
    fn merge(&mut self, mut ends: Ends) {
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
                    .map(|(tip, edge)| self.node(Event::Edge(edge), vec![tip]))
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
            ends: false,
            falls_off: false,
            has_code: false,
            stop: None,
            child_from_loan: false,
            child_may_borrow: false,
        });
        (self.tips, self.piece) = (vec![cut], piece);
        Meeting { piece, exits }
    }

    /// Cuts at a suspension or a loop, even an unreachable one.
    fn enter(&mut self, origin: Origin<'a>, expr: &Expr) -> PieceId {
        let from = self.push(Event::Pass);
        let meeting = self.cut(origin, expr.span, vec![from]);
        self.graph.entries.insert(expr.id, meeting);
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
            may_hide_borrow: may_borrow && self.last_call >= self.source,
            from_loan: self.last_loan >= self.source,
            uses: Vec::new(),
        };
        self.graph.scopes.push(scope);
    }

    fn close(&mut self, outer: usize) {
        for scope in self.open.split_off(outer) {
            self.graph.scopes[scope].nodes.end = self.graph.nodes.len();
        }
    }

    /// Notes that the locals which were used from node `first` on may have been given a loan.
    fn spread_loans(&mut self, first: usize) {
        for node in (first..self.graph.nodes.len()).filter(|_| self.last_loan >= first) {
            if let Event::Use { local, .. } = self.graph.nodes[node].event
                && let Some(&scope) = self.scope_of.get(&local)
            {
                let scope = &mut self.graph.scopes[scope];
                scope.from_loan |= self.program.locals[local].mutable || !scope.initialised;
            }
        }
    }

    fn note_part_move(&mut self, site: NodeId, place: &Expr) {
        let scope = place.root().local().and_then(|root| self.scope_of.get(&root));
        if let Some(&scope) = scope.filter(|_| !self.opaque && place.field_path().1) {
            let node = self.graph.nodes.len() - 1;
            self.graph.part_moves.push(PartMove { site, scope, node, place: place.clone() });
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
            let is_loan = local.loan.is_some()
                || local.plain && local.ty.as_ref().is_some_and(crate::syntax::loans::may_borrow);
            if is_loan || self.graph.scopes[scope].from_loan {
                self.last_loan = node;
            }
            self.graph.scopes[scope].uses.push(node);
        }
        let recipe = local.recipe.as_ref().filter(|recipe| recipe.keeps_needs);
        let view = local.view.as_ref().or(recipe.map(|recipe| &recipe.view));
        if let Some(view) = view.filter(|_| !matches!(how, Use::Through)) {
            view.needs.iter().for_each(|&needed| self.record(needed, Use::Through, false, span));
        }
    }
}
