//! Chooses how a step finds the arm of its variant.
//!
//! LLVM threads no jump through the head of a loop, so two kinds of body get a form that keeps their
//! usual resume off it.

use super::Layout;
use crate::analysis::flow::{Graph, Origin};

/// With more pieces than this, testing for one after another is slower than a table.
const LONGEST_SEQUENCE: usize = 8;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dispatch {
    /// A `match`, in a loop if one arm leads to another.
    #[default]
    Plain,
    /// It also matches on whether it is the first round, which LLVM then peels off. With a child,
    /// that would double the code at each level.
    Rounds,
    /// No arm leads to an earlier one, so each is an `if let` and there is no loop.
    Sequence,
}

impl Dispatch {
    pub(super) fn of(graph: &Graph, layout: &Layout) -> Self {
        let origins = || graph.pieces.iter().map(|piece| piece.origin);
        let mut repeats = graph.repeats.values().flat_map(|head| &head.exits);
        let goes_back = repeats.any(|&exit| !layout.relays.skips(exit));
        // LLVM sees through one passing piece by itself, unless the state has two tags.
        let free = usize::from(layout.residents.is_empty());
        match origins().any(Origin::is_call) {
            true if !goes_back && graph.pieces.len() <= LONGEST_SEQUENCE => Self::Sequence,
            false if origins().filter(|origin| !origin.is_resting()).count() > free => Self::Rounds,
            _ => Self::Plain,
        }
    }
}
