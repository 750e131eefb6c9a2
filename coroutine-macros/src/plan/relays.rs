//! Finds the paths that need no code, as they only pass a variant's fields on to the next.
//!
//! A *relay* is a yield that does nothing else, such as one that ends a loop's body. Its variant
//! is one more pattern for the arm that it leads to, which may then need no variant of its own. A
//! suspension often leads to its clean-up in the same way, when the coroutine is being stopped.

use std::collections::{HashMap, HashSet};

use super::Variant;
use crate::analysis::flow::{Event, Graph, Origin, PieceId};

#[derive(Default)]
pub struct Relays {
    all: HashSet<PieceId>,
    /// The suspensions whose test for being stopped is the guard of their arm.
    guarded: HashSet<PieceId>,
    /// The pieces that those go to.
    stops: HashSet<PieceId>,
    skipped_exits: HashSet<usize>,
    by_target: HashMap<PieceId, Vec<PieceId>>,
    /// For a piece with no variant of its own: the relay whose variant it shares, if it needs any.
    shared: HashMap<PieceId, Option<PieceId>>,
}

impl Relays {
    pub fn find(graph: &Graph, variants: &[Variant]) -> Self {
        let holdings = |piece: PieceId| {
            let Variant { restores, is_inside, takes_input, .. } = &variants[piece];
            let fields: Vec<_> = restores.iter().filter(|(_, how)| how.is_field()).collect();
            (fields, is_inside, takes_input)
        };
        let mut exits = vec![Vec::new(); graph.pieces.len()];
        for (exit, node) in graph.nodes.iter().enumerate() {
            if let Event::Exit(target) = node.event {
                exits[node.piece].push((exit, target));
            }
        }
        let mut relays = Self::default();
        for (id, (piece, mut exits)) in graph.pieces.iter().zip(exits).enumerate() {
            let Origin::Suspension(suspension) = piece.origin else { continue };
            let is_stop = |&mut (exit, target): &mut (usize, PieceId)| {
                piece.stop.is_some_and(|stop| graph.nodes[exit].before == [stop])
                    && matches!(graph.pieces[target].origin, Origin::Join)
                    && holdings(id) == holdings(target)
            };
            for stop in exits.extract_if(.., is_stop) {
                relays.guarded.insert(id);
                relays.stops.insert(stop.1);
                relays.add(id, stop);
            }
            if let [only @ (_, target)] = exits[..]
                && !(suspension.is_call || piece.has_code || piece.ends)
                && (piece.stop.is_none() || relays.skips_stop(id))
                && !graph.pieces[target].origin.is_resting()
                && holdings(id) == holdings(target)
            {
                relays.all.insert(id);
                relays.add(id, only);
                relays.shared.entry(target).or_insert(Some(id));
            }
        }
        for (id, piece) in graph.pieces.iter().enumerate().skip(1) {
            let entries = &graph.nodes[piece.cut].before;
            if !entries.is_empty()
                && !piece.origin.is_resting()
                && entries.iter().all(|&exit| relays.skips(exit))
            {
                relays.shared.entry(id).or_default();
            }
        }
        relays
    }

    fn add(&mut self, piece: PieceId, (exit, target): (usize, PieceId)) {
        self.skipped_exits.insert(exit);
        self.by_target.entry(target).or_default().push(piece);
    }

    /// Gives each piece that a relay leads to a variant of its own. A `match` on rounds is faster so.
    pub fn stop_sharing(&mut self) {
        self.shared.retain(|_, relay| relay.is_none());
    }

    /// Whether `piece` is a relay.
    pub fn contains(&self, piece: PieceId) -> bool {
        self.all.contains(&piece)
    }

    pub fn skips(&self, exit: usize) -> bool {
        self.skipped_exits.contains(&exit)
    }

    pub fn skips_stop(&self, piece: PieceId) -> bool {
        self.guarded.contains(&piece)
    }

    pub fn has_variant(&self, piece: PieceId) -> bool {
        !self.shared.contains_key(&piece)
    }

    /// The piece whose variant is stored to go to `target`.
    pub fn stored_for(&self, target: PieceId) -> PieceId {
        self.shared.get(&target).copied().flatten().unwrap_or(target)
    }

    /// Whether the arm of `piece` shares a pattern with that of a clean-up, and so needs a guard.
    pub fn is_guarded(&self, piece: PieceId) -> bool {
        self.skips_stop(piece)
            || self
                .to(piece)
                .iter()
                .any(|&from| self.skips_stop(from) && !self.stops.contains(&piece))
    }

    /// The suspensions that go on in the arm of `target`.
    pub fn to(&self, target: PieceId) -> &[PieceId] {
        self.by_target.get(&target).map_or(&[], Vec::as_slice)
    }
}
