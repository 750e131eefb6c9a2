//! Decides, for one local, what each variant has to hold of it.
//!
//! A local that is used again cannot have been moved, so it is saved. One that is not may still
//! have a destructor to run at the end of its scope. It then moves into a *slot*, an `Option`
//! declared in its place: at a cut, or where a path on which it was moved meets one on which it
//! was not. Where the syntax leaves a move in doubt, the slot records the [`Doubt`], and the
//! runtime's `keep!` settles it by type.

use proc_macro2::Ident;

use crate::analysis::flow::{Edge, Event, Graph, Node, Origin, Scope, Use};
use crate::ir::pattern::Pattern;
use crate::ir::{Local, Role};
use crate::syntax::known::{BORROWERS, CONVERSIONS, lists};

#[derive(Clone, Copy)]
pub enum Doubt<'a> {
    None,
    /// The last use was as the receiver of this method, with this many arguments.
    Method(&'a Ident, usize),
    /// The slot holds only what this pattern left behind.
    Leftovers(&'a Pattern),
}

impl PartialEq for Doubt<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Method(a, m), Self::Method(b, n)) => a == b && m == n,
            (Self::Leftovers(a), Self::Leftovers(b)) => a.id == b.id,
            _ => false,
        }
    }
}

/// The state of a local after a node.
#[derive(Clone, PartialEq, Default)]
pub struct Status {
    /// If the variable itself holds the value: the slot that it would move into.
    pub held: Option<usize>,
    /// The slots that may be full.
    pub slots: Vec<usize>,
}

impl Status {
    fn add_slot(&mut self, slot: usize) {
        if let Err(index) = self.slots.binary_search(&slot) {
            self.slots.insert(index, slot);
        }
    }
}

/// All that is known of one local, for each node of its scope.
pub struct Fate<'a> {
    start: usize,
    live: Vec<bool>,
    named: Vec<bool>,
    /// `None` where the node is unreachable. Empty if the local has no destructor.
    statuses: Vec<Option<Status>>,
    /// One for each slot.
    pub doubts: Vec<Doubt<'a>>,
    /// The last exit that carries this scope along. After it rustc's own drop flags will do.
    pub last_exit: usize,
}

impl<'a> Fate<'a> {
    /// `cuts` are those in the scope. `pinned` keeps the local live at all of them.
    pub fn new(
        graph: &Graph<'a>,
        scope: &Scope,
        local: &Local,
        cuts: &[usize],
        pinned: bool,
    ) -> Self {
        let mut seeds: Vec<_> = cuts
            .iter()
            .copied()
            .filter(|&cut| {
                let is_call = graph.pieces[graph.nodes[cut].piece].origin.is_call();
                pinned || local.role == Role::Lent && is_call
            })
            .collect();
        let uses = |wanted: fn(&Use) -> bool| {
            scope.uses.iter().copied().filter(move |&node| matches!(&graph.nodes[node].event, Event::Use { how, .. } if wanted(how)))
        };
        seeds.extend(uses(|how| !matches!(how, Use::Assign | Use::Through)));
        let named = liveness(graph, scope, local, seeds.clone());
        seeds.extend(uses(|how| matches!(how, Use::Through)));
        let live = liveness(graph, scope, local, seeds);
        let last_exit =
            cuts.iter().flat_map(|&cut| &graph.nodes[cut].before).copied().max().unwrap_or(0);
        let mut fate = Self {
            start: scope.nodes.start,
            live,
            named,
            statuses: Vec::new(),
            doubts: vec![Doubt::None],
            last_exit,
        };
        // Only a copy or a reborrow can be used again after it was passed by value.
        let is_copied = uses(|how| matches!(how, Use::Value)).any(|node| fate.is_live_after(node));
        if !local.plain && local.role != Role::Lent && !is_copied {
            fate.trace(graph, scope);
        }
        fate
    }

    /// Whether the local is used after `node`, itself or through a view.
    pub fn is_live_after(&self, node: usize) -> bool {
        self.live[node - self.start]
    }

    pub fn is_named_after(&self, node: usize) -> bool {
        self.named[node - self.start]
    }

    pub fn status(&self, node: usize) -> Option<&Status> {
        self.statuses.get(node.checked_sub(self.start)?)?.as_ref()
    }

    pub fn may_drop(&self) -> bool {
        !self.statuses.is_empty()
    }

    /// Whether it would have to move into a slot where no statement can be added.
    pub fn is_moved_inside_a_condition(&self, graph: &Graph) -> bool {
        let is_held = |node| self.status(node).map(|status| status.held.is_some());
        let cannot_be_filled = |&edge: &usize| {
            matches!(graph.nodes[edge].event, Event::Edge(Edge::Inside))
                && is_held(edge) == Some(true)
        };
        (self.start..self.last_exit.min(self.start + self.statuses.len())).any(|node| {
            let Node { event, before, .. } = &graph.nodes[node];
            matches!(event, Event::Merge)
                && is_held(node) == Some(false)
                && before.iter().any(cannot_be_filled)
        })
    }

    /// Takes it to have no destructor.
    pub fn forget_moves(&mut self) {
        self.statuses.clear();
    }

    pub fn slot(&self, doubt: Doubt) -> Option<usize> {
        self.doubts.iter().position(|known| *known == doubt)
    }

    fn slot_for(&mut self, doubt: Doubt<'a>) -> usize {
        self.slot(doubt).unwrap_or_else(|| {
            self.doubts.push(doubt);
            self.doubts.len() - 1
        })
    }

    fn trace(&mut self, graph: &Graph<'a>, scope: &Scope) {
        self.statuses = vec![None; scope.nodes.len()];
        self.statuses[0] = Some(Status { held: scope.initialised.then_some(0), slots: Vec::new() });
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut uses = scope.uses.iter().peekable();
            for node in scope.nodes.clone().skip(1) {
                let status = match graph.nodes[node].event {
                    Event::Merge | Event::Cut => self.meet(graph, node),
                    event => {
                        let before = graph.nodes[node]
                            .before
                            .first()
                            .and_then(|&before| self.status(before))
                            .cloned();
                        match (event, uses.next_if_eq(&&node)) {
                            (Event::Use { how, .. }, Some(_)) => {
                                before.map(|status| self.apply(status, how, node))
                            }
                            _ => before,
                        }
                    }
                };
                changed |= status != self.statuses[node - self.start];
                self.statuses[node - self.start] = status;
            }
        }
    }

    fn apply(&mut self, mut status: Status, how: Use<'a>, node: usize) -> Status {
        match how {
            Use::Assign => return Status { held: Some(0), slots: Vec::new() },
            _ if self.is_live_after(node) => status.held = Some(0),
            Use::Value => status.held = None,
            Use::Method(name, _) if lists(CONVERSIONS, name) => status.held = None,
            Use::Method(name, count) if !lists(BORROWERS, name) => {
                status.held = Some(self.slot_for(Doubt::Method(name, count)));
            }
            Use::Split(pattern) => {
                status.held = None;
                if node < self.last_exit
                    && !pattern.name_leftovers(&mut pattern.pat.clone()).is_empty()
                {
                    status.add_slot(self.slot_for(Doubt::Leftovers(pattern)));
                }
            }
            _ => {}
        }
        status
    }

    fn meet(&self, graph: &Graph, node: usize) -> Option<Status> {
        let incoming: Vec<_> =
            graph.nodes[node].before.iter().filter_map(|&before| self.status(before)).collect();
        let first = incoming.first()?;
        if self.is_live_after(node) {
            return Some(Status { held: Some(0), slots: Vec::new() });
        }
        let is_cut = matches!(graph.nodes[node].event, Event::Cut);
        let agree = !is_cut && incoming.iter().all(|status| status.held == first.held);
        let mut met = Status { held: first.held.filter(|_| agree), slots: Vec::new() };
        for status in incoming {
            let moved_in = status.held.filter(|_| !agree && (is_cut || node < self.last_exit));
            status.slots.iter().copied().chain(moved_in).for_each(|slot| met.add_slot(slot));
        }
        Some(met)
    }
}

/// For each node of `scope`, whether one of `seeds` follows it with no assignment between them.
pub fn liveness(graph: &Graph, scope: &Scope, local: &Local, mut pending: Vec<usize>) -> Vec<bool> {
    let mut live = vec![false; scope.nodes.len()];
    for &seed in &pending {
        live[seed - scope.nodes.start] |= matches!(graph.nodes[seed].event, Event::Cut);
    }
    while let Some(node) = pending.pop() {
        let is_source = match graph.nodes[node].event {
            Event::Use { local, how: Use::Assign, .. } => local == scope.local,
            Event::Cut => {
                local.role == Role::Lent
                    && matches!(graph.pieces[graph.nodes[node].piece].origin, Origin::Suspension(s) if !s.is_call)
            }
            _ => node == scope.nodes.start,
        };
        for &before in graph.nodes[node].before.iter().filter(|_| !is_source) {
            if !std::mem::replace(&mut live[before - scope.nodes.start], true) {
                pending.push(before);
            }
        }
    }
    live
}
