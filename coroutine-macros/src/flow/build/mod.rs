//! Walks the body in the order of evaluation, adding a node for each thing that happens.

mod control;
mod expressions;

use std::collections::{HashMap, HashSet};

use proc_macro2::{Span, TokenStream};

use super::{Edge, Event, Graph, Meeting, Node, Origin, Piece, PieceId, Scope, Use};
use crate::tree::{Expr, Jump, LocalId, NodeId, Points, Program, id};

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
    let early = program.parameters.iter().filter(|local| !program.late_parameters.contains(local));
    for &local in program.context.iter().chain(early) {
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
            may_diverge: false,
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
}
