//! The control-flow graph of a spilled body, cut into pieces.
//!
//! A piece is the code that runs from one variant of the enum: from the start, from a suspension,
//! or from a join, where paths out of several pieces meet. Each line of the body is in one piece.
//! Nodes are numbered in source order, so the scope of a local is a range of them.

mod build;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub use build::build;
use proc_macro2::{Ident, Span, TokenStream};

use crate::ir::pattern::Pattern;
use crate::ir::{Branch, Expr, LocalId, NodeId, StatementId, Suspension};

pub type PieceId = usize;

/// A place in the code where a statement can be added on just one of the paths that meet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Edge {
    Before(NodeId),
    After(NodeId),
    /// Where this `if` has no `else`, this `&&` or `||` skips its right side, this loop runs out,
    /// or this labelled block ends.
    Otherwise(NodeId),
    /// There is no such place.
    Inside,
}

#[derive(Clone, Copy)]
pub enum Use<'a> {
    Borrow,
    Mutate,
    /// Moved or copied.
    Value,
    /// The receiver of a method with this many arguments.
    Method(&'a Ident, usize),
    /// Only a part of it may be moved, or the use is hidden in a macro.
    Unclear,
    /// A view that needs it is used.
    Through,
    /// A pattern that takes it apart has matched.
    Split(&'a Pattern),
    Assign,
}

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Pass,
    Use {
        local: LocalId,
        how: Use<'a>,
        whole: bool,
        span: Span,
    },
    Edge(Edge),
    Merge,
    /// Control leaves for another piece.
    Exit(PieceId),
    /// A piece begins.
    Cut,
}

pub struct Node<'a> {
    pub event: Event<'a>,
    pub piece: PieceId,
    pub before: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Start,
    Suspension(&'a Suspension),
    Loop,
    Join,
}

impl<'a> Origin<'a> {
    /// What its call lends.
    pub fn branch(self) -> Option<&'a Branch> {
        if let Self::Suspension(suspension) = self { suspension.branch.as_deref() } else { None }
    }

    pub fn is_call(self) -> bool {
        matches!(self, Self::Suspension(Suspension { is_call: true, .. }))
    }

    /// Whether a machine can be in this variant between resumes.
    pub fn is_resting(self) -> bool {
        matches!(self, Self::Start | Self::Suspension(_))
    }
}

pub struct Piece<'a> {
    pub origin: Origin<'a>,
    pub span: Span,
    pub cut: usize,
    /// The `use`s and macros in scope: their block, their place among the nodes, and their tokens.
    pub items: Vec<(NodeId, usize, &'a TokenStream)>,
    /// The coroutine can finish in it.
    pub ends: bool,
    /// It does so by running off the end of the body.
    pub falls_off: bool,
    /// It does more than to jump.
    pub has_code: bool,
    /// The node that it goes through if the coroutine is being stopped.
    pub stop: Option<usize>,
    /// Its child was made of something that may hold a loan.
    pub child_from_loan: bool,
    /// Or a borrow of the context or of a local.
    pub child_may_borrow: bool,
}

pub struct Scope {
    pub local: LocalId,
    pub block: NodeId,
    pub nodes: Range<usize>,
    pub initialised: bool,
    /// Its value may hold a borrow of the context or of another local.
    pub may_borrow: bool,
    /// That borrow would come out of a call, so only rustc can tell.
    pub may_hide_borrow: bool,
    /// Its value may hold a loan.
    pub from_loan: bool,
    pub uses: Vec<usize>,
}

/// A field that is used by value, or a pattern that leaves a part of a local behind unnamed.
pub struct PartMove {
    /// The expression or the pattern.
    pub site: NodeId,
    pub scope: usize,
    /// The last node of the move.
    pub node: usize,
    pub place: Expr,
}

/// The pieces that run into a join or back to a loop's head, each with its exit node.
pub struct Meeting {
    pub piece: PieceId,
    pub exits: Vec<usize>,
}

#[derive(Default)]
pub struct Graph<'a> {
    /// The blocks of the parameters and of the body.
    pub outermost: Vec<NodeId>,
    pub nodes: Vec<Node<'a>>,
    pub pieces: Vec<Piece<'a>>,
    pub scopes: Vec<Scope>,
    /// The scopes that each pattern opens.
    pub bound: HashMap<NodeId, Range<usize>>,
    /// The piece in which each statement of a suspending block begins.
    pub piece_of: HashMap<StatementId, PieceId>,
    /// The join in front of a statement.
    pub joins: HashMap<StatementId, Meeting>,
    /// The way into a suspension or a suspending loop.
    pub entries: HashMap<NodeId, Meeting>,
    /// The ways back to a loop's head, by its body.
    pub repeats: HashMap<NodeId, Meeting>,
    /// The `=` that each assigning node belongs to.
    pub assignments: HashMap<usize, NodeId>,
    /// The fields that a use goes through, where it is not of the whole local.
    pub paths: HashMap<usize, Vec<String>>,
    pub part_moves: Vec<PartMove>,
    /// Uses inside macros and `move` closures, where a local cannot be replaced by a reference.
    pub verbatim: HashSet<usize>,
}

impl Graph<'_> {
    /// Whether a piece begins inside `scope`.
    pub fn is_cut(&self, scope: &Scope) -> bool {
        let next = self.pieces.partition_point(|piece| piece.cut < scope.nodes.start);
        self.pieces.get(next).is_some_and(|piece| piece.cut < scope.nodes.end)
    }
}
