//! Branches, loops and labelled blocks, and the jumps that leave them.

use quote::ToTokens;
use syn::{Lifetime, Pat};

use super::{Enclosure, Resolver, operations};
use crate::ir::{Access, Arm, Expr, Head, Jump, Kind, LocalId, Shape, TargetId};
use crate::syntax::site::{Code, Site};
use crate::syntax::tokens;

impl Resolver<'_> {
    fn target<T>(
        &mut self,
        label: Option<syn::Label>,
        is_loop: bool,
        resolve: impl FnOnce(&mut Self) -> T,
    ) -> (TargetId, T) {
        let target = self.program.targets.len();
        self.program.targets.push(label.map(|label| label.name));
        self.targets.push((target, is_loop));
        let result = self.scoped(resolve);
        self.targets.pop();
        let at_breaks = self.before_breaks.remove(&target);
        self.join(at_breaks.unwrap_or(0));
        (target, result)
    }

    /// Resolves code that need not run. Gives its `before_suspension` too.
    pub(super) fn aside<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> (T, LocalId) {
        let before = self.before_suspension;
        let result = resolve(self);
        (result, std::mem::replace(&mut self.before_suspension, before))
    }

    /// Adds another way to here, on which `before_suspension` has this value.
    fn join(&mut self, before_suspension: LocalId) {
        self.before_suspension = self.before_suspension.max(before_suspension);
    }

    pub(super) fn labelled_block(&mut self, block: syn::ExprBlock) -> Expr {
        if block.label.is_none() {
            return self.block(block.block);
        }
        let (target, mut resolved) =
            self.target(block.label, false, |this| this.block(block.block));
        if let Kind::Block(inner) = &mut resolved.kind {
            inner.target = Some(target);
        }
        resolved
    }

    pub(super) fn branch(&mut self, branch: syn::ExprIf) -> Expr {
        let head = branch.cond.to_token_stream();
        let (condition, (then, after_then)) = self.scoped(|this| {
            let condition = this.boxed(*branch.cond);
            let then = |this: &mut Self| Box::new(this.block(branch.then_branch));
            (condition, this.at(|site| site.within("if", head.clone()), |this| this.aside(then)))
        });
        let otherwise = branch.else_branch.map(|(_, otherwise)| {
            self.at(|site| site.within("else", head), |this| this.boxed(*otherwise))
        });
        self.join(after_then);
        Expr::new(Kind::If { condition, then, otherwise }, branch.if_token.span)
    }

    pub(super) fn choice(&mut self, choice: syn::ExprMatch) -> Expr {
        let (head, scrutinee) = (choice.expr.to_token_stream(), self.boxed(*choice.expr));
        let mut after_arms = 0;
        let arms = choice.arms.into_iter().map(|arm| {
            let site = self.site;
            if self.tracks_site {
                let inner =
                    site.within("match", head.clone()).within("=>", arm.pat.to_token_stream());
                self.site = Site { own: Code::head(arm.body.to_token_stream()), ..inner };
            }
            let arm = self.scoped(|this| {
                let (pat, guard) = match arm.pat {
                    Pat::Guard(guarded) => (*guarded.pat, Some(*guarded.guard)),
                    pat => (pat, None),
                };
                let (pattern, guard) = (this.bind(pat), guard.map(|guard| this.expr(guard)));
                let (body, after) = this.aside(|this| this.expr(*arm.body));
                after_arms = after_arms.max(after);
                Arm { attributes: arm.attrs, pattern, guard, body }
            });
            self.site = site;
            arm
        });
        let arms = arms.collect();
        self.before_suspension = after_arms;
        Expr::new(Kind::Match { scrutinee, arms }, choice.match_token.span)
    }

    pub(super) fn any_loop(&mut self, expr: syn::Expr) -> Expr {
        let (outer, first_local) = (self.indexed.clone(), self.program.locals.len());
        let before = self.before_suspension;
        if self.tracks_site {
            self.indexed.get_or_insert_default();
        }
        let (span, (target, (head, body))) = match expr {
            syn::Expr::Loop(e) => (
                e.loop_token.span,
                self.target(e.label, true, |this| (Head::Forever, this.block(e.body))),
            ),
            syn::Expr::While(e) => {
                let resolve =
                    |this: &mut Self| (Head::While(this.boxed(*e.cond)), this.block(e.body));
                (e.while_token.span, self.target(e.label, true, resolve))
            }
            syn::Expr::ForLoop(e) => {
                self.loops.push(e.expr.to_token_stream());
                let items = self.boxed(*e.expr);
                let resolve =
                    |this: &mut Self| (Head::For(this.bind(*e.pat), items), this.block(e.body));
                let resolved = self.target(e.label, true, resolve);
                self.loops.pop();
                (e.for_token.span, resolved)
            }
            _ => unreachable!("only called for loops"),
        };
        self.indexed = outer;
        let is_for = matches!(head, Head::For(..));
        let whole = Expr::new(Kind::Loop { target, head, body: Box::new(body) }, span);
        self.join(if whole.suspends { first_local } else { before });
        // What one round mentions before its suspension, the next mentions after it.
        let repeated = whole.kind.children().into_iter().skip(usize::from(is_for));
        for local in repeated.filter(|_| whole.suspends).flat_map(Expr::locals) {
            self.program.locals[local].outlasts_suspension |= local < first_local;
        }
        whole
    }

    fn find_target(&self, label: Option<&Lifetime>) -> Option<TargetId> {
        let label_of = |target: TargetId| self.program.targets[target].as_ref();
        let mut candidates = self.targets.iter().rev().filter(|(target, is_loop)| match label {
            Some(_) => label_of(*target) == label,
            None => *is_loop,
        });
        let hygiene = |label: Option<&Lifetime>| tokens::hygiene(label?.ident.span());
        let exact =
            candidates.clone().find(|(target, _)| hygiene(label_of(*target)) == hygiene(label));
        exact.filter(|_| label.is_some()).or(candidates.next()).map(|(target, _)| *target)
    }

    pub(super) fn jump(&mut self, expr: syn::Expr) -> Expr {
        let (span, jump, value) = match expr {
            syn::Expr::Break(e) => {
                (e.break_token.span, self.find_target(e.label.as_ref()).map(Jump::Break), e.expr)
            }
            syn::Expr::Continue(e) => {
                let is_loop = |target: &TargetId| self.targets.contains(&(*target, true));
                (
                    e.continue_token.span,
                    self.find_target(e.label.as_ref()).filter(is_loop).map(Jump::Continue),
                    None,
                )
            }
            syn::Expr::Return(e) => (e.return_token.span, Some(Jump::Return), e.expr),
            syn::Expr::Try(e) => {
                let (question, operand) = (e.question_token, self.expr(*e.expr));
                return match self.enclosure {
                    Some(Enclosure::Closure) => {
                        operations::suffixed(Shape::Other, Access::Value, operand, &question)
                    }
                    Some(Enclosure::Defer) => self.error(question.span, LEAVES_DEFER),
                    _ => Expr::new(Kind::Try(Box::new(operand)), question.span),
                };
            }
            _ => unreachable!("only called for jumps"),
        };
        let value = value.map(|value| self.expr(*value));
        let before = std::mem::take(&mut self.before_suspension);
        if let Some(Jump::Break(target)) = jump {
            let at_breaks = self.before_breaks.entry(target).or_default();
            *at_breaks = before.max(*at_breaks);
        }
        match (jump, self.enclosure) {
            (Some(Jump::Return) | None, Some(Enclosure::Defer)) => self.error(span, LEAVES_DEFER),
            (Some(Jump::Return), Some(Enclosure::Closure)) => {
                let operands = value.into_iter().map(|value| (Access::Value, value)).collect();
                Expr::op(
                    Shape::Other,
                    span,
                    operands,
                    move |value| quote::quote_spanned!(span=> return #(#value)*),
                )
            }
            (Some(jump), _) => Expr::new(Kind::Jump(jump, value.map(Box::new)), span),
            (None, _) => self.error(span, "there is no enclosing loop or label for this to leave"),
        }
    }
}

const LEAVES_DEFER: &str =
    "a `defer!` block cannot be left early, as it runs while its scope ends: use `if` instead";
