//! Moving a large local out of the enum and back would make each resume cost its size. So some locals
//! become *residents*: they sit once in a `Running` variant, beside an inner enum that has the
//! variants which hold them, and most pieces use them there.

use std::collections::HashSet;

use super::{Planner, ScopeId};
use crate::analysis::flow::{Event, Origin, PieceId, Scope, Use};
use crate::analysis::ownership::{Fate, Status};
use crate::ir::{Local, Role};

impl Planner<'_, '_> {
    pub(super) fn choose_residents(&mut self) {
        let mut residents = self.outermost_locals();
        let mut inside: Vec<_> = (1..self.cuts.len()).filter(|_| !residents.is_empty()).collect();
        // The shape of the enum is part of the save format.
        if !residents.iter().any(|&scope| self.local(scope).is_long_array)
            && !self.function.uses_serde()
            && let Some(arrays) = self.long_arrays()
        {
            (residents, inside) = arrays;
        }
        for piece in inside {
            let variant = &mut self.layout.variants[piece];
            // In place they would drop last of all.
            let is_outlasted = self.program.has_lingering_tail && self.graph.pieces[piece].ends;
            (variant.is_inside, variant.in_place) = (true, !is_outlasted);
        }
        self.layout.residents = residents;
    }

    fn local(&self, scope: ScopeId) -> &Local {
        &self.program.locals[self.graph.scopes[scope].local]
    }

    /// The arrays that the most pieces hold, and those pieces. They have no destructor, so it does
    /// not matter when they go, and they can be in any block.
    fn long_arrays(&self) -> Option<(Vec<ScopeId>, Vec<PieceId>)> {
        let holders = |(index, scope): (ScopeId, &Scope)| {
            let local = self.local(index);
            let fits =
                local.is_long_array && local.plain && !local.shadowed && local.role == Role::User;
            let fate = (fits && scope.initialised && local.view.is_none())
                .then(|| self.fate(scope, false))?;
            let cuts = self.cuts_in(scope).iter().filter(|&&cut| fate.is_live_after(cut));
            Some((index, cuts.map(|&cut| self.graph.nodes[cut].piece).collect::<Vec<_>>()))
        };
        let arrays: Vec<_> = self.graph.scopes.iter().enumerate().filter_map(holders).collect();
        let most = arrays
            .iter()
            .map(|(_, pieces)| pieces)
            .filter(|pieces| !pieces.is_empty())
            .max_by_key(|pieces| pieces.len())?;
        let alike = arrays.iter().filter(|(_, pieces)| pieces == most).map(|&(scope, _)| scope);
        Some((alike.collect(), most.clone()))
    }

    /// The locals that every variant holds, up to the last that may be large. Residents drop after
    /// all else, so no other local with a destructor may be declared before one.
    fn outermost_locals(&self) -> Vec<ScopeId> {
        let (graph, program) = (self.graph, self.program);
        // A save made at a label has to fit a later version, which might choose other residents.
        let is_labelled = |origin| matches!(origin, Origin::Suspension(s) if s.label.is_some());
        if self.cuts.len() < 2 || graph.pieces.iter().any(|piece| is_labelled(piece.origin)) {
            return Vec::new();
        }
        let mut residents = Vec::new();
        for (index, scope) in graph
            .scopes
            .iter()
            .enumerate()
            .take_while(|(_, scope)| scope.nodes.start < self.cuts[1])
        {
            let local = &program.locals[scope.local];
            // A temporary of the tail that is stored has to drop after the locals.
            if local.role == Role::Temporary
                && program.has_lingering_tail
                && !scope.initialised
                && self.is_ever_stored(scope)
            {
                break;
            }
            if !graph.outermost.contains(&scope.block)
                || local.role == Role::Lent
                || local.plain && !local.maybe_large
                || local.view.is_some()
            {
                continue;
            }
            let fate = self.fate(scope, false);
            let is_needed = |&cut: &usize| {
                let is_whole = |&exit: &usize| {
                    !fate.may_drop()
                        || fate.status(exit).is_some_and(|status| status.held == Some(0))
                };
                let is_join = matches!(graph.pieces[graph.nodes[cut].piece].origin, Origin::Join);
                fate.is_live_after(cut) || is_join && graph.nodes[cut].before.iter().all(is_whole)
            };
            let has_namesake =
                || program.locals.iter().filter(|other| other.name == local.name).count() > 1;
            if scope.initialised && self.cuts[1..].iter().all(is_needed) && !has_namesake() {
                residents.push(index);
            } else if fate.may_drop()
                && (self.cuts[1]..scope.nodes.end).any(|node| {
                    fate.status(node).is_some_and(|status| *status != Status::default())
                })
            {
                break;
            }
        }
        while residents
            .pop_if(|&mut last| !program.locals[graph.scopes[last].local].maybe_large)
            .is_some()
        {}
        residents
    }

    fn is_ever_stored(&self, scope: &Scope) -> bool {
        let fate = self.fate(scope, false);
        let is_stored = |&cut: &usize| {
            let is_resting = self.graph.pieces[self.graph.nodes[cut].piece].origin.is_resting();
            is_resting && fate.status(cut).is_some_and(|status| *status != Status::default())
        };
        !self.function.uses_serde() && self.cuts_in(scope).iter().any(is_stored)
    }

    /// A piece takes the residents out of the enum unless a `&mut` to each is sure to do as well.
    pub(super) fn check_in_place(&mut self, scope: &Scope, fate: &Fate) {
        let mutable = self.program.locals[scope.local].mutable;
        let uses = scope.uses.iter().filter_map(|&node| match self.graph.nodes[node].event {
            Event::Use { how, whole, .. } => Some((node, self.graph.nodes[node].piece, how, whole)),
            _ => None,
        });
        let refilled: HashSet<_> = uses
            .clone()
            .filter(|(node, ..)| self.graph.assignments.contains_key(node))
            .map(|(_, piece, ..)| piece)
            .collect();
        for (node, piece, how, whole) in uses {
            let fits = match how {
                _ if self.graph.verbatim.contains(&node) => false,
                Use::Borrow | Use::Through => true,
                Use::Mutate | Use::Assign => mutable,
                Use::Split(_) => false,
                Use::Value | Use::Method(..) | Use::Unclear => {
                    fate.is_live_after(node)
                        && (whole || !refilled.contains(&piece))
                        && (mutable || !self.function.may_hold_unique_borrow())
                }
            };
            self.layout.variants[piece].in_place &= fits;
        }
    }
}
