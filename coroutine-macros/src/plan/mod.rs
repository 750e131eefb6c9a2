//! Gathers the fate of each local into the variants of the enum, and into the statements that the
//! emitter has to add.

mod dispatch;
mod names;
mod parts;
mod relays;
mod residents;
mod saved_names;
mod state;

use std::collections::{HashMap, HashSet};

pub use dispatch::Dispatch;
use proc_macro2::{Ident, Span};
use relays::Relays;
pub use saved_names::SavedNames;
pub use state::{Field, State};
use syn::Error;

use crate::analysis::flow::{Edge, Event, Graph, PieceId, Scope, Use};
use crate::analysis::ownership::{Doubt, Fate, Status};
use crate::ir::{Expr, NodeId, Points, Program, Role};
use crate::syntax::signature::Function;

/// A scope's index in the graph.
pub type ScopeId = usize;

/// How a piece gets a local back.
#[derive(Clone, Copy, PartialEq)]
pub enum Restore {
    Saved,
    Resident,
    Slot(usize),
    /// The slot is filled in this piece.
    EmptySlot(usize),
    /// It is a view. `named` unless it is only needed to make another one.
    Remade {
        named: bool,
    },
    /// It is the parameter with this index, in the list of loans.
    Loan(usize),
    /// It is not used again, so it is only stored if it turns out to be lent to the child.
    Lodged,
    /// It is assigned in this piece.
    Declared,
}

impl Restore {
    /// Whether it gives the local a value.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Saved | Self::Resident | Self::Remade { .. } | Self::Loan(_))
    }

    /// Whether the variant has a field for it.
    pub fn is_field(self) -> bool {
        matches!(self, Self::Saved | Self::Resident | Self::Slot(_) | Self::Lodged)
    }
}

#[derive(Default)]
pub struct Variant {
    /// In the order of declaration.
    pub restores: Vec<(ScopeId, Restore)>,
    /// It is in the inner enum, beside the residents.
    pub is_inside: bool,
    /// Its piece uses the residents where they are.
    pub in_place: bool,
    /// It needs the value that was sent in.
    pub takes_input: bool,
}

pub struct Carried<'a> {
    pub doubts: Vec<Doubt<'a>>,
    /// The variables that stand for its slots.
    pub slots: Vec<Ident>,
    /// The slots that are filled in the piece that declares it.
    pub early_slots: Vec<usize>,
    /// A macro that names it where it is shadowed.
    pub alias: Option<Ident>,
    /// Variables that give it, or a closure's parameters and result, one type in all pieces.
    pub witnesses: Vec<Ident>,
    /// A variable that has its type, if it is lodged anywhere.
    pub lodged: Option<Ident>,
    /// A later piece declares it again, so the first may well not use it.
    pub is_declared: bool,
}

#[derive(Default)]
pub struct Layout<'a> {
    pub variants: Vec<Variant>,
    pub residents: Vec<ScopeId>,
    pub relays: Relays,
    pub dispatch: Dispatch,
    pub carried: HashMap<ScopeId, Carried<'a>>,
    pub at_exits: HashMap<(usize, ScopeId), Status>,
    /// Locals that move into a slot on an edge.
    pub fills: HashMap<(Edge, PieceId), Vec<(ScopeId, usize)>>,
    /// Patterns that take a local apart, and the slot for their leftovers.
    pub splits: HashMap<NodeId, (ScopeId, Option<usize>)>,
    /// The fields and patterns that leave an empty value in a local, with the place that each is of.
    pub takes: HashMap<NodeId, &'a Expr>,
    /// Those locals.
    pub emptied: HashSet<ScopeId>,
    /// The locals whose recipes are used.
    pub recipes: HashSet<ScopeId>,
    /// The locals that some variant leaves out, as their types are spelled like primitive ones.
    pub left_out: Vec<ScopeId>,
    /// The locals that are let go of because no slot could follow their moves.
    pub untraced: HashSet<ScopeId>,
    /// Slots that an assignment has to empty.
    pub clears: HashMap<NodeId, Vec<(ScopeId, usize)>>,
}

pub fn lay_out<'a>(
    function: &Function,
    program: &Program,
    graph: &'a Graph<'a>,
    errors: &mut Vec<Error>,
) -> Layout<'a> {
    let variants = graph.pieces.iter().map(|_| Variant::default()).collect();
    let cuts: Vec<_> = graph.pieces.iter().map(|piece| piece.cut).collect();
    let mut planner = Planner {
        function,
        program,
        graph,
        errors,
        cuts,
        layout: Layout { variants, ..Layout::default() },
    };
    planner.choose_residents();
    planner.choose_taken_parts();
    for index in 0..graph.scopes.len() {
        planner.place(index);
    }
    let mut layout = planner.layout;
    layout.relays = Relays::find(graph, &layout.variants);
    layout.dispatch = Dispatch::of(graph, &layout);
    if layout.dispatch == Dispatch::Rounds {
        layout.relays.stop_sharing();
    }
    layout
}

struct Planner<'a, 'b> {
    function: &'b Function,
    program: &'b Program,
    graph: &'a Graph<'a>,
    errors: &'b mut Vec<Error>,
    cuts: Vec<usize>,
    layout: Layout<'a>,
}

impl<'a> Planner<'a, '_> {
    fn cuts_in(&self, scope: &Scope) -> &[usize] {
        let position = |node| self.cuts.partition_point(|&cut| cut < node);
        &self.cuts[position(scope.nodes.start)..position(scope.nodes.end)]
    }

    fn fate(&self, scope: &Scope, pinned: bool) -> Fate<'a> {
        Fate::new(self.graph, scope, &self.program.locals[scope.local], self.cuts_in(scope), pinned)
    }

    fn place(&mut self, index: ScopeId) {
        let (graph, scope) = (self.graph, &self.graph.scopes[index]);
        let (local, cuts) = (&self.program.locals[scope.local], self.cuts_in(scope).to_vec());
        if let Some(position) = self.program.parameters.iter().position(|&p| p == scope.local)
            && self.function.parameters[position].callback.is_none()
        {
            let is_loan = self.function.parameters[position].is_loan;
            let restore = if is_loan { Restore::Loan(position) } else { Restore::Saved };
            self.layout.variants[0].restores.push((index, restore));
        }
        if cuts.is_empty() && local.role != Role::Lent {
            return;
        }
        let is_resident = self.layout.residents.contains(&index);
        let mut fate = self.fate(
            scope,
            is_resident && self.layout.variants[1..].iter().all(|variant| variant.is_inside),
        );
        if local.role == Role::Lent {
            for (variant, piece) in self.layout.variants.iter_mut().zip(&graph.pieces) {
                variant.takes_input =
                    !local.plain && fate.is_live_after(piece.cut.max(scope.nodes.start));
            }
            return;
        }
        if is_resident {
            self.check_in_place(scope, &fate);
        }
        if local.plain
            && (scope.initialised || local.role == Role::User)
            && local.points == Points::Unknown
            && cuts.iter().any(|&cut| !fate.is_live_after(cut))
        {
            self.layout.left_out.push(index);
        }
        if fate.is_moved_inside_a_condition(graph) {
            fate.forget_moves();
            self.layout.untraced.insert(index);
        }
        self.check_assignments(scope);
        self.choose_recipe(index, &fate);
        let filled = self.record_moves(index, &fate);
        let used: HashSet<_> = scope.uses.iter().map(|&node| graph.nodes[node].piece).collect();
        let (mut is_restored, mut is_declared, mut is_needed) = (false, false, !filled.is_empty());
        let mut is_lodged = false;
        for cut in cuts {
            let piece = graph.nodes[cut].piece;
            let mut restores = Vec::new();
            if fate.is_live_after(cut) {
                if !std::mem::replace(&mut is_restored, true) {
                    self.check_can_be_saved(scope, graph.pieces[piece].span);
                }
                restores.push(match local.view {
                    Some(_) => Restore::Remade { named: fate.is_named_after(cut) },
                    None if is_resident => Restore::Resident,
                    None => local.loan.map_or(Restore::Saved, Restore::Loan),
                });
            } else if used.contains(&piece) {
                is_declared = true;
                restores.push(Restore::Declared);
            }
            for slot in 0..fate.doubts.len() {
                if fate.status(cut).is_some_and(|status| status.slots.contains(&slot)) {
                    restores.push(Restore::Slot(slot));
                    let statuses = graph.nodes[cut]
                        .before
                        .iter()
                        .filter_map(|&exit| Some(((exit, index), fate.status(exit)?.clone())));
                    self.layout.at_exits.extend(statuses);
                } else if filled.contains(&(piece, slot)) {
                    restores.push(Restore::EmptySlot(slot));
                }
            }
            let is_lent = graph.pieces[piece]
                .origin
                .branch()
                .is_some_and(|branch| branch.needs().contains(&scope.local));
            if is_lent
                && !fate.is_live_after(cut)
                && local.view.is_none()
                && !self.layout.recipes.contains(&index)
            {
                is_lodged = true;
                restores.push(Restore::Lodged);
            }
            is_needed |= !restores.is_empty();
            self.layout.variants[piece]
                .restores
                .extend(restores.into_iter().map(|restore| (index, restore)));
        }
        if is_needed || self.layout.splits.values().any(|(split, _)| *split == index) {
            let name = local.name.to_string().replace("r#", "");
            let fresh = |prefix: &str| {
                self.function
                    .names
                    .fresh(&format!("{prefix}_{}", name.trim_matches('_').to_lowercase()))
            };
            let needs_witness =
                is_declared && !local.ty.as_ref().is_some_and(crate::syntax::types::is_spelled_out);
            let arity =
                local.view.as_ref().and_then(|view| view.closure_arity()).filter(|_| is_restored);
            let home = graph.nodes[scope.nodes.start].piece;
            let carried = Carried {
                slots: fate.doubts.iter().map(|_| fresh("kept")).collect(),
                early_slots: (0..fate.doubts.len())
                    .filter(|&slot| filled.contains(&(home, slot)))
                    .collect(),
                alias: local.shadowed.then(|| fresh("shadowed")),
                witnesses: (0..arity.map_or(usize::from(needs_witness), |arity| arity + 1))
                    .map(|_| fresh("type"))
                    .collect(),
                lodged: is_lodged.then(|| fresh("type")),
                doubts: fate.doubts,
                is_declared,
            };
            self.layout.carried.insert(index, carried);
        }
    }

    /// A recipe is used if all that it needs is there wherever the local is.
    fn choose_recipe(&mut self, index: ScopeId, fate: &Fate) {
        let (graph, scope) = (self.graph, &self.graph.scopes[index]);
        let Some(recipe) = &self.program.locals[scope.local].recipe else { return };
        let has_needs = |&cut: &usize| {
            let restores = &self.layout.variants[graph.nodes[cut].piece].restores;
            let is_there = |need: &_| {
                restores
                    .iter()
                    .any(|&(other, how)| graph.scopes[other].local == *need && how.is_live())
            };
            !fate.is_live_after(cut) || recipe.view.needs.iter().all(is_there)
        };
        if self.cuts_in(scope).iter().all(has_needs) {
            self.layout.recipes.insert(index);
        }
    }

    /// Notes where the local moves into a slot inside a piece, and gives those pieces and slots.
    fn record_moves(&mut self, index: ScopeId, fate: &Fate<'a>) -> HashSet<(PieceId, usize)> {
        let (graph, mut filled) = (self.graph, HashSet::new());
        let scope = &graph.scopes[index];
        for node in scope.nodes.clone().take_while(|_| fate.may_drop()) {
            let (Some(status), piece) = (fate.status(node), graph.nodes[node].piece) else {
                continue;
            };
            match graph.nodes[node].event {
                Event::Merge if status.held.is_none() && node < fate.last_exit => {
                    for &before in &graph.nodes[node].before {
                        let (Event::Edge(edge), Some(slot)) =
                            (graph.nodes[before].event, fate.status(before).and_then(|s| s.held))
                        else {
                            continue;
                        };
                        self.layout.fills.entry((edge, piece)).or_default().push((index, slot));
                        filled.insert((piece, slot));
                    }
                }
                Event::Use { local, how: Use::Split(pattern), .. }
                    if local == scope.local && status.held.is_none() && node < fate.last_exit =>
                {
                    let slot = fate.slot(Doubt::Leftovers(pattern));
                    self.layout.splits.insert(pattern.id, (index, slot));
                    filled.extend(slot.map(|slot| (piece, slot)));
                }
                Event::Use { local, how: Use::Assign, .. } if local == scope.local => {
                    let before =
                        graph.nodes[node].before.iter().filter_map(|&before| fate.status(before));
                    let slots: Vec<_> = before
                        .flat_map(|status| &status.slots)
                        .map(|&slot| (index, slot))
                        .collect();
                    if !slots.is_empty() {
                        self.layout
                            .clears
                            .entry(graph.assignments[&node])
                            .or_default()
                            .extend(slots);
                    }
                }
                _ => {}
            }
        }
        filled
    }

    fn check_can_be_saved(&mut self, scope: &Scope, suspension: Span) {
        let local = &self.program.locals[scope.local];
        let subject =
            if local.role == Role::User { format!("`{}`", local.name) } else { "this".to_owned() };
        let message = match local.points {
            Points::IntoContext => format!(
                "{subject} borrows the context, which is only lent until the next suspension, and is \
                 used after one: copy or clone what you need, or borrow it again afterwards"
            ),
            Points::AtLocal => format!(
                "{subject} points to a local, which moves with the machine at a suspension, and is \
                 used after one: take the pointer again afterwards"
            ),
            _ => return,
        };
        let span = if local.role == Role::User {
            local.name.span()
        } else {
            local.name.span().resolved_at(suspension)
        };
        self.errors.push(Error::new(span, message));
    }

    /// Each piece declares its variables anew, so rustc would miss a second assignment.
    fn check_assignments(&mut self, scope: &Scope) {
        let (graph, local) = (self.graph, &self.program.locals[scope.local]);
        let assignment = |node: usize| match graph.nodes[node].event {
            Event::Use { local, how: Use::Assign, span, .. } if local == scope.local => Some(span),
            _ => None,
        };
        for &node in scope.uses.iter().filter(|_| !local.mutable && local.role == Role::User) {
            let Some(span) = assignment(node) else { continue };
            let (mut pending, mut seen) = (graph.nodes[node].before.clone(), HashSet::new());
            while let Some(before) = pending.pop() {
                if assignment(before).is_some() || before == scope.nodes.start && scope.initialised
                {
                    let message = format!(
                        "cannot assign twice to immutable variable `{0}`: declare it as `mut {0}`",
                        local.name
                    );
                    return self.errors.push(Error::new(span, message));
                }
                if before != scope.nodes.start && seen.insert(before) {
                    pending.extend(&graph.nodes[before].before);
                }
            }
        }
    }
}
