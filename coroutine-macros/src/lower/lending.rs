//! Finds what a call lends to its child.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::borrows::{inner, origin, steps};
use super::detach::{Findings, Lent, Refusal};
use super::heads::chain;
use super::lent_closures::LentClosure;
use super::obligations::{Spelling, all_hold, callee_name, spelling};
use super::{Lowering, literal, wrapped};
use crate::ir::{
    Access, Borrower, Branch, Expr, Kind, Loan, LocalId, MacroKind, Points, Requirement, Role,
    Shape, Suspension,
};
use crate::syntax::known::{
    ITERATOR_CONSUMERS, OWNED_RESULTS, OWNING, WRAPPER_CONSUMERS, branch_positions, lists,
};
use crate::syntax::tokens::{hygienic, respanned};

/// What is around a call, in the operand of its `yield_from!`.
struct Surroundings {
    /// A local whose last mention is beyond this is used again after the call.
    later: usize,
    /// The places that the operand, or a child that it lends them to, may change.
    changed: Vec<Expr>,
}

fn changed_places(code: &Expr) -> Vec<Expr> {
    let mut changed = Vec::new();
    code.each_use(Access::Value, &mut |_, access, place| {
        if !matches!(access, Access::Borrow | Access::None) {
            changed.push(place.clone());
        }
    });
    changed
}

/// Whether rustc would make a static of this, if it is borrowed and has no destructor.
fn is_constant(value: &Expr) -> bool {
    !value.any(&|e| {
        matches!(e.kind, Kind::Var(..))
            || matches!(
                e.shape(),
                Some(
                    Shape::Method { .. } | Shape::Macro(_) | Shape::Call { constructor: false, .. }
                )
            )
    })
}

impl Lowering<'_> {
    pub(super) fn lend(&mut self, suspension: &mut Suspension) {
        let later = if suspension.is_in_loop { 0 } else { suspension.end };
        let around = Surroundings { later, changed: changed_places(&suspension.operand) };
        let branch = self.branch_of(&mut suspension.operand, &around);
        suspension.branch = (!branch.leaves().is_empty()).then(|| branch.into());
    }

    fn branch_of(&mut self, call: &mut Expr, around: &Surroundings) -> Branch {
        let Kind::Op(op) = &mut call.kind else { return Branch::Own };
        let (name, first) = match &op.shape {
            Shape::Call { .. } => (callee_name(&op.operands[0].1).unwrap_or_default(), 1),
            Shape::Method { name, .. } => (name.to_string(), 0),
            _ => return Branch::Own,
        };
        let is_ours = matches!(&op.operands[0].1.kind, Kind::Path(path) if path.to_string().starts_with("co_rt"));
        let arguments = &mut op.operands[first..];
        let positions = match first {
            0 => (name == "on" && arguments.len() == 2).then_some(0..1),
            _ => branch_positions(&name, arguments.len()),
        };
        if let Some(positions) = positions.filter(|_| self.function.yields.is_none()) {
            let branches = arguments[positions].iter_mut().map(|(_, e)| self.branch_of(e, around));
            let mut branches: Vec<_> = branches.collect();
            branches.extend((name == "timeout").then_some(Branch::Own));
            if branches.iter().any(|branch| !branch.leaves().is_empty()) {
                return Branch::Group(branches);
            }
        }
        if let ("Condition", [(_, Expr { kind: Kind::Closure(test), .. })]) = (&*name, &*arguments)
            && is_ours
        {
            let test = (*test.body).clone();
            return self.condition(call, test);
        }
        let is_owning = first == 0 && lists(OWNING, &name);
        let calls_at_once = first == 0
            && [ITERATOR_CONSUMERS, WRAPPER_CONSUMERS].iter().any(|all| lists(all, &name));
        let is_lendable = |(at, (_, e)): (_, &(_, Expr))| self.is_lendable(e, first + at == 0);
        let beside_loan = arguments.iter().enumerate().any(is_lendable);
        let lend = |(_, argument): &mut (_, Expr)| {
            let closure = if is_owning || calls_at_once {
                None
            } else {
                self.lend_closure(argument, beside_loan)
            };
            self.copy_captures(argument);
            closure
        };
        let closures = arguments.iter_mut().map(lend).collect();
        if is_owning { Branch::Own } else { self.borrower(call, &name, first, closures, around) }
    }

    fn borrower(
        &mut self,
        call: &mut Expr,
        name: &str,
        first: usize,
        closures: Vec<Option<LentClosure>>,
        around: &Surroundings,
    ) -> Branch {
        let Kind::Op(op) = &mut call.kind else { return Branch::Own };
        let is_receiver = |index| first == 0 && index == 0;
        let arguments = &mut op.operands[first..];
        if !arguments.iter().enumerate().any(|(at, (_, e))| {
            closures[at].is_some()
                || self.hidden_borrow(e, is_receiver(at)).is_some()
                || self.is_lendable(e, is_receiver(at))
        }) {
            return Branch::Own;
        }
        let names = &self.function.names;
        let mut borrower = Borrower {
            witness: names.fresh("lending"),
            kept_witness: names.fresh("type_kept"),
            kept: Vec::new(),
            loans: Vec::new(),
            argument_needs: Vec::new(),
            receiver_needs: Vec::new(),
            borrows_context: false,
        };
        let mut findings = Findings::default();
        let Findings { lent, refusals, others, duplicates } = &mut findings;
        for (index, ((_, argument), closure)) in arguments.iter_mut().zip(closures).enumerate() {
            if let Some(closure) = closure {
                let LentClosure { is_repeatable, has_to_be_lent, needs, .. } = closure;
                borrower.borrows_context |=
                    self.program.context.is_some_and(|c| needs.contains(&c));
                borrower.argument_needs.extend(needs);
                borrower.loans.push(closure.loan);
                let is_needed = closure.has_stand_in || self.function.uses_serde();
                refusals.extend(is_needed.then_some(Refusal::Closure(
                    index,
                    closure.has_stand_in,
                    argument.span,
                )));
                lent.push((index, Lent { is_repeatable, has_to_be_lent }));
                continue;
            }
            if !self.is_lendable(argument, is_receiver(index)) {
                let is_plain = self.program.is_plain(argument) || is_receiver(index);
                others.extend(
                    (!is_plain || self.reference_kind(argument).is_some()).then_some(index),
                );
                duplicates.extend(
                    self.hidden_borrow(argument, is_receiver(index))
                        .map(|is_needed| (index, is_needed)),
                );
                borrower.loans.push(match argument.kind {
                    Kind::Literal(_) if !is_receiver(index) => Loan::Argument(argument.clone()),
                    _ => Loan::Kept(names.fresh("given_once")),
                });
                continue;
            }
            refusals.extend(self.must_be_lent(argument).map(Box::new).map(Refusal::Local));
            let (written, mut again, held) =
                (argument.clone(), argument.clone(), borrower.kept.len());
            self.hold_in_child(argument, &mut again, &mut borrower.kept);
            let needs = self.needs(&again);
            lent.push((index, self.examine(&written, &needs, is_receiver(index), around)));
            borrower.borrows_context |= self.program.context.is_some_and(|c| needs.contains(&c));
            if is_receiver(index) {
                borrower.receiver_needs = needs;
                borrower.loans.push(Loan::Receiver(again, borrower.kept.len() > held));
            } else {
                borrower.argument_needs.extend(needs);
                borrower.loans.push(Loan::Argument(again));
            }
        }
        *call = self.detached(call.take(), name, &mut borrower, findings);
        Branch::Borrower(borrower)
    }

    /// Whether `argument` may borrow from the machine or the context, in a way that can be repeated.
    fn is_lendable(&self, argument: &Expr, is_receiver: bool) -> bool {
        let source = origin(argument);
        let is_borrow = argument.unparenthesised().shape() == Some(&Shape::Reference);
        let Kind::Var(root, _) = source.kind else {
            let is_text = source.shape() == Some(&Shape::Macro(MacroKind::Known))
                && inner(argument).is_some();
            let may_drop =
                source.any(&|e| matches!(e.shape(), Some(Shape::Call { .. } | Shape::Struct)));
            let is_made = may_drop || !is_constant(source) || self.is_static(argument);
            return (is_borrow || is_text) && !is_receiver && is_made;
        };
        let local = &self.program.locals[root];
        let is_reference = self.reference_kind(argument).is_some();
        match local.role {
            Role::Lent => {
                Some(root) == self.program.context
                    && local.plain
                    && if is_receiver {
                        argument.local().is_none()
                    } else {
                        is_reference || argument.local().is_some()
                    }
            }
            _ if local.closure.is_some() && !is_borrow || !self.can_borrow_again(root) => false,
            _ if is_receiver => argument.is_place() || is_reference,
            _ if argument.local().is_some() => {
                self.is_remade_reference(root) || local.recipe.is_some()
            }
            _ => is_reference,
        }
    }

    /// Whether `argument` borrows a constant or a list of them, in a machine that could not load that.
    fn is_static(&self, argument: &Expr) -> bool {
        let (source, is_call) = (origin(argument), |e: &Expr| {
            matches!(e.shape(), Some(Shape::Call { .. } | Shape::Struct))
        });
        self.function.derives("Deserialize")
            && argument.shape() == Some(&Shape::Reference)
            && (spelling(source) == Spelling::Constant || source.shape() == Some(&Shape::List))
            && is_constant(source)
            && !source.any(&is_call)
    }

    /// `Some` if `argument` may borrow from the machine through a call or a branch. It is the
    /// runtime's `No` if the types make that unlikely, as for a method of a `Copy` enum.
    fn hidden_borrow(&self, argument: &Expr, is_receiver: bool) -> Option<Expr> {
        let is_own = |place: &Expr| {
            let root = origin(place).local();
            root.is_some_and(|root| self.can_borrow_again(root) && !self.is_scalar(root))
        };
        let borrows = |e: &Expr| e.shape() == Some(&Shape::Reference) && is_own(e);
        match (&argument.kind, argument.shape()) {
            _ if is_receiver || self.is_lendable(argument, false) => None,
            (Kind::If { .. } | Kind::Match { .. }, _) if argument.any(&borrows) => {
                Some(literal(quote!(co_rt::Yes)))
            }
            (_, Some(Shape::Call { constructor: false, .. })) if argument.any(&borrows) => {
                Some(literal(quote!(co_rt::Yes)))
            }
            (_, Some(Shape::Method { name, .. })) if !lists(OWNED_RESULTS, name) => {
                let receiver = chain(argument).last()?.1[0].1.clone();
                let is_needed =
                    |place: &_| quote!(co_rt::probe_of!(#place).peel().is_copy().negated());
                match argument.any(&borrows) {
                    true => Some(literal(quote!(co_rt::Yes))),
                    false => is_own(&receiver).then(|| wrapped(Access::None, receiver, is_needed)),
                }
            }
            _ => None,
        }
    }

    fn is_scalar(&self, local: LocalId) -> bool {
        let local = &self.program.locals[local];
        local.plain && local.points == Points::Unknown && !local.maybe_large
    }

    /// Has rustc explain, in our words, why `&local` is refused if it is not lent.
    fn must_be_lent(&self, argument: &Expr) -> Option<Expr> {
        let place = inner(argument).filter(|_| argument.shape() == Some(&Shape::Reference))?;
        (self.program.locals[place.local()?].points == Points::Unknown).then(|| place.clone())
    }

    /// `needs` are the locals from which `argument` is evaluated again.
    fn examine(
        &self,
        argument: &Expr,
        needs: &[LocalId],
        is_receiver: bool,
        around: &Surroundings,
    ) -> Lent {
        let locals = needs.iter().map(|&need| &self.program.locals[need]);
        let witnesses: Vec<_> =
            locals.filter_map(|l| Some(l.recipe.as_ref()?.witness.clone())).collect();
        let is_reference = |place: &Expr, question: TokenStream| {
            wrapped(
                Access::None,
                place.clone(),
                move |place| quote!(co_rt::probe_of!(#place).#question().negated()),
            )
        };
        let root = origin(argument).local();
        if root.is_some() && root == self.program.context {
            let place = if is_receiver { argument } else { inner(argument).unwrap_or(argument) };
            let is_repeatable = match place.local() {
                Some(_) => literal(quote!(co_rt::Yes)),
                None => is_reference(place, quote!(is_shared_reference)),
            };
            return Lent { is_repeatable, has_to_be_lent: literal(quote!(co_rt::Yes)) };
        }
        let mut checks = self.checks(argument, None);
        let borrowed = inner(argument).filter(|_| !is_receiver).unwrap_or(argument);
        checks.push((Requirement::Transparent, borrowed.clone()));
        checks.extend(self.stays_in_place(argument, borrowed, around));
        let is_repeatable = wrapped(
            Access::None,
            all_hold(&checks),
            move |answer| quote!(#answer #(.and(#witnesses))*),
        );
        let Some(mut root) = root else {
            return Lent { is_repeatable, has_to_be_lent: literal(quote!(co_rt::Yes)) };
        };
        // A view borrows from what was declared first.
        root = needs
            .iter()
            .copied()
            .find(|&need| self.program.locals[need].loan.is_some())
            .unwrap_or(root);
        let local = &self.program.locals[root];
        let is_unique = local.points == Points::Reference { unique: true };
        let has_to_be_lent = if self.function.derives("Deserialize")
            || local.view.is_some()
            || is_unique && (local.last_mention > around.later || self.function.derives("Clone"))
        {
            literal(quote!(co_rt::Yes))
        } else if local.loan.is_some() {
            literal(quote!(co_rt::No))
        } else {
            is_reference(&self.var(root), quote!(is_reference))
        };
        Lent { is_repeatable, has_to_be_lent }
    }

    /// The borrow checker lets another argument change a key, or a reference that `argument` goes
    /// through to `borrowed`. These checks rule that out.
    fn stays_in_place(
        &self,
        argument: &Expr,
        borrowed: &Expr,
        around: &Surroundings,
    ) -> Vec<(Requirement, Expr)> {
        let own = changed_places(argument);
        let is_changed = |place: &Expr| {
            let count = |all: &[Expr]| all.iter().filter(|other| other.touches(place)).count();
            let is_constant = place.local().is_some_and(|l| !self.program.locals[l].mutable);
            !is_constant && count(&around.changed) > count(&own)
        };
        let mut checks = Vec::new();
        for step in steps(borrowed) {
            if step.root().local().is_some() && is_changed(step) {
                checks.push((Requirement::NotRepointed, step.clone()));
            }
            let keys = inner(step).into_iter().flat_map(|_| step.kind.children().split_off(1));
            for key in keys.filter(|key| self.needs(key).iter().any(|&l| is_changed(&self.var(l))))
            {
                checks.push((Requirement::NotRepointed, key.clone()));
            }
        }
        checks
    }

    /// Has the child store the temporary and the indices in `first`, for `again` to use.
    fn hold_in_child(&self, first: &mut Expr, again: &mut Expr, kept: &mut Vec<Ident>) {
        let is_shared = self.reference_kind(first) == Some(false);
        let is_static = is_shared && self.is_static(first);
        // A reference to a static could not be loaded, so such a machine holds the value.
        let is_shared = is_shared && !self.function.derives("Deserialize");
        let mut hold = |first: &mut Expr, again: &mut Expr, is_index: bool| {
            let (name, may_be_static) =
                (self.function.names.fresh("held"), is_shared && is_constant(first));
            let name = respanned(&name, name.span().located_at(first.span));
            let index = hygienic("index");
            kept.push(name.clone());
            *again = literal(match (is_index, may_be_static) {
                (true, _) => quote!(#name.get()),
                (false, true) => quote!((**#name)),
                (false, false) => quote!((*#name)),
            });
            *first = wrapped(Access::Value, first.take(), move |value| {
                match (is_index, may_be_static) {
                    (true, _) => {
                        quote!({ let #index = #value; #name = co_rt::probe_of!(#index).is_copy().index(&#index); #index })
                    }
                    (false, true) => quote!((*{ #name = co_rt::constant!(#value); &*#name })),
                    (false, false) => quote!((*{ #name = #value; &mut #name })),
                }
            });
        };
        let (mut first, mut again) = (first, again);
        while inner(first).is_some() {
            let (mut firsts, mut agains) =
                (first.kind.children_mut().into_iter(), again.kind.children_mut().into_iter());
            let bases = firsts.next().zip(agains.next());
            for (index, same) in firsts.zip(agains) {
                let bounds = match index.shape() {
                    Some(Shape::Range) => index
                        .kind
                        .children_mut()
                        .into_iter()
                        .zip(same.kind.children_mut())
                        .collect(),
                    _ => vec![(index, same)],
                };
                for (bound, same) in bounds.into_iter().filter(|(bound, _)| !self.is_fixed(bound)) {
                    hold(bound, same, true);
                }
            }
            (first, again) = bases.expect("it has a base");
        }
        if is_static {
            let promoted = |value: &_| quote!((*co_rt::promoted(&#value)));
            *again = wrapped(Access::Borrow, again.take(), promoted);
        } else if !first.is_place() {
            hold(first, again, false);
        }
    }

    /// Whether an index or a key has the same value for as long as the child runs.
    fn is_fixed(&self, index: &Expr) -> bool {
        let is_unchanging = |local: LocalId| !self.program.locals[local].mutable;
        match (&index.kind, index.shape()) {
            (Kind::Literal(_), _) => true,
            (_, Some(Shape::Reference)) => {
                inner(index).is_some_and(|key| self.is_fixed(key) || key.local().is_some())
            }
            _ => index.local().is_some_and(|l| is_unchanging(l) && self.program.locals[l].plain),
        }
    }
}
