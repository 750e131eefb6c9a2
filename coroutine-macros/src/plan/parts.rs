//! Chooses the moves out of a local that leave an empty value behind, so that it can still be kept.

use super::Planner;
use crate::analysis::flow::{Event, PartMove, Use};
use crate::analysis::ownership::liveness;
use crate::ir::{Points, Role, overlap};

impl Planner<'_, '_> {
    pub(super) fn choose_taken_parts(&mut self) {
        for part in &self.graph.part_moves {
            if self.is_last_use_before_a_cut(part) {
                self.layout.takes.insert(part.site, &part.place);
                self.layout.emptied.insert(part.scope);
            }
        }
    }

    /// Any other move stays as written, so that rustc refuses a later use of the part.
    fn is_last_use_before_a_cut(&self, part: &PartMove) -> bool {
        let (graph, scope) = (self.graph, &self.graph.scopes[part.scope]);
        let local = &self.program.locals[scope.local];
        if local.plain || local.role == Role::Lent || local.points != Points::Unknown {
            return false;
        }
        let follows = |seeds| liveness(graph, scope, local, seeds)[part.node - scope.nodes.start];
        let path = part.place.field_path().0;
        let overlaps = |node: &usize| {
            !matches!(graph.nodes[*node].event, Event::Use { how: Use::Assign, .. })
                && graph.paths.get(node).is_none_or(|other| overlap(other, &path))
        };
        let cuts = self.cuts_in(scope);
        !cuts.is_empty()
            && follows(cuts.to_vec())
            && !follows(scope.uses.iter().copied().filter(overlaps).collect())
    }
}
