//! Finds the yields that need no arm, such as one that ends a loop's body.
//!
//! The piece after such a relay has no statement, and passes all of its fields to the next. So its
//! variant is one more pattern for the arm of that piece.

use std::collections::{HashMap, HashSet};

use crate::analysis::flow::{Event, Graph, Origin, PieceId};
use crate::plan::Layout;

#[derive(Default)]
pub struct Relays {
    all: HashSet<PieceId>,
    by_target: HashMap<PieceId, Vec<PieceId>>,
}

impl Relays {
    pub fn find(graph: &Graph, layout: &Layout) -> Self {
        let has_statement: HashSet<_> = graph.piece_of.values().collect();
        let fields = |piece: PieceId| {
            layout.variants[piece].restores.iter().filter(|(_, restore)| restore.is_field())
        };
        let mut relays = Self::default();
        for node in &graph.nodes {
            if let (Event::Exit(target), piece) = (node.event, node.piece)
                && matches!(graph.pieces[piece].origin, Origin::Suspension(yielded) if !yielded.is_call)
                && !has_statement.contains(&piece)
                && layout.variants[piece].takes_input == layout.variants[target].takes_input
                && fields(piece).eq(fields(target))
            {
                relays.all.insert(piece);
                relays.by_target.entry(target).or_default().push(piece);
            }
        }
        relays
    }

    pub fn contains(&self, piece: PieceId) -> bool {
        self.all.contains(&piece)
    }

    /// Those that lead to `target`.
    pub fn to(&self, target: PieceId) -> &[PieceId] {
        self.by_target.get(&target).map_or(&[], Vec::as_slice)
    }
}
