//! Prints code that does not suspend: the user's own tokens, plus what the layout adds on its edges.

use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Lifetime;

use super::Emitter;
use super::lines::Target;
use crate::analysis::flow::Edge;
use crate::ir::{
    Access, Arm, Block, Expr, Head, Jump, Kind, Let, MacroKind, Shape, Stmt, TargetId,
};
use crate::syntax::edition;
use crate::syntax::tokens::{group, hygienic};

/// `value`, and then `statements`.
fn followed_by(value: TokenStream, statements: Option<TokenStream>) -> TokenStream {
    match statements {
        Some(statements) => quote!((#value, { #statements }).0),
        None => value,
    }
}

/// rustc takes an `if let` for one of ours, and so of edition 2024, if its last brace is.
fn in_edition_of(keyword: Span, branch: TokenStream) -> TokenStream {
    if !edition::is_old() {
        return branch;
    }
    let mut tokens: Vec<_> = branch.into_iter().collect();
    tokens.last_mut().into_iter().for_each(|last| last.set_span(last.span().resolved_at(keyword)));
    tokens.into_iter().collect()
}

impl Emitter<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> TokenStream {
        let mut tokens = self.bare_expr(expr);
        if self.layout.takes.contains_key(&expr.id) {
            tokens = quote_spanned!(crate::syntax::tokens::near(expr.span)=> co_rt::take!(#tokens));
        }
        if self.layout.fills.is_empty() && self.layout.clears.is_empty() {
            return tokens;
        }
        if let Some(fills) = self.fills(Edge::Before(expr.id)) {
            tokens = quote!({ #fills #tokens });
        }
        match (self.fills(Edge::After(expr.id)), &expr.kind) {
            (Some(fills), Kind::Block(Block { tail: None, target: None, .. })) => {
                quote!({ #tokens #fills })
            }
            (Some(fills), _) => group(
                Delimiter::Brace,
                Span::call_site(),
                followed_by(followed_by(tokens, self.clears(expr)), Some(fills)),
            ),
            (None, _) => followed_by(tokens, self.clears(expr)),
        }
    }

    fn bare_expr(&mut self, expr: &Expr) -> TokenStream {
        let span = expr.span;
        match &expr.kind {
            Kind::Literal(tokens) | Kind::Path(tokens) => tokens.clone(),
            Kind::Var(local, name) if self.lent.contains_key(local) => {
                let own = &self.lent[local];
                let name = if own == name { name } else { own };
                quote!((*#name))
            }
            Kind::Var(local, name) if self.lent.is_empty() && self.is_in_place(*local) => {
                quote!((*#name))
            }
            Kind::Var(_, name) => name.to_token_stream(),
            Kind::Op(op) if op.shape == Shape::Frame => match self.frame_alias() {
                Some(alias) => quote!(#alias!()),
                None => self.function.frame_name().into_token_stream(),
            },
            Kind::Op(op) => {
                let parts: Vec<_> =
                    op.operands.iter().map(|(_, operand)| self.expr(operand)).collect();
                let tokens = op.template.fill(&parts);
                // A macro of the user's own with that name might return.
                let is_relied_on =
                    op.shape == Shape::Macro(MacroKind::Diverging) && self.graph.pieces.len() > 1;
                if is_relied_on {
                    quote_spanned!(crate::syntax::tokens::near(span)=> co_rt::diverges!(#tokens))
                } else {
                    tokens
                }
            }
            Kind::Block(block) => self.plain_block(block, expr),
            Kind::If { condition, then, otherwise } => {
                let (test, then) = (self.expr(condition), self.body_after(condition, then));
                let otherwise = otherwise.as_ref().map(|otherwise| self.expr(otherwise));
                let otherwise = otherwise.or_else(|| {
                    self.fills(Edge::Otherwise(expr.id)).map(|fills| quote!({ #fills }))
                });
                let otherwise = otherwise.iter();
                in_edition_of(span, quote_spanned!(span=> if #test #then #(else #otherwise)*))
            }
            Kind::Let(pattern, scrutinee) => {
                let (pattern, scrutinee) = (self.pattern(pattern), self.expr(scrutinee));
                quote_spanned!(span=> let #pattern = #scrutinee)
            }
            Kind::Lazy { operator, left, right } => {
                let (left, right) = (self.expr(left), self.expr(right));
                match (self.fills(Edge::Otherwise(expr.id)), operator) {
                    (None, _) => quote!(#left #operator #right),
                    (Some(fills), syn::BinOp::And(_)) => {
                        quote!((if (#left) { #right } else { #fills false }))
                    }
                    (Some(fills), _) => quote!((if (#left) { #fills true } else { #right })),
                }
            }
            Kind::Match { scrutinee, arms } => {
                let scrutinee = self.expr(scrutinee);
                let arms: Vec<_> = arms.iter().map(|arm| self.arm(arm)).collect();
                quote_spanned!(span=> match #scrutinee { #(#arms)* })
            }
            Kind::Loop { target, head, body } => self.plain_loop(expr, *target, head, body),
            Kind::Jump(jump, value) => {
                let value = value.as_ref().map(|value| self.expr(value));
                self.jump(*jump, value, span)
            }
            Kind::Try(operand) => self.question_mark(operand, span),
            Kind::Closure(closure) => {
                let outer = std::mem::take(&mut self.breakable);
                let (head, body) = (&closure.head, self.expr(&closure.body));
                self.breakable = outer;
                quote!(#head #body)
            }
            Kind::Suspend(_) => unreachable!("a suspension is a statement by now"),
        }
    }

    pub(super) fn statement(&mut self, statement: &Stmt) -> TokenStream {
        match statement {
            Stmt::Let(this) => {
                let otherwise = this.otherwise.as_ref().map(|otherwise| self.expr(otherwise));
                self.let_statement(this, otherwise)
            }
            Stmt::Expr(expr, semicolon) => {
                let mut tokens = self.expr(expr);
                tokens.extend(semicolon.map(|span| quote_spanned!(span=> ;)));
                tokens
            }
            Stmt::Item(item) => item.clone(),
            Stmt::Require(requirement, subject) => {
                let (name, span, subject) = (requirement.name(), subject.span, self.expr(subject));
                quote_spanned!(span=> co_rt::require!(#name, #subject);)
            }
            Stmt::Defer(_) => unreachable!("a `defer!` is lowered by now"),
        }
    }

    pub(super) fn let_statement(
        &mut self,
        this: &Let,
        otherwise: Option<TokenStream>,
    ) -> TokenStream {
        let (attributes, pattern, ty) =
            (&this.attributes, self.pattern(&this.pattern), this.ty.iter());
        let init = this.init.as_ref().map(|init| self.expr(init)).into_iter();
        let (otherwise, after) = (otherwise.into_iter(), self.after_binding(&this.pattern));
        let mut scopes = self.graph.bound.get(&this.pattern.id).cloned().unwrap_or_default();
        let is_declared_again = scopes.any(|scope| {
            self.layout.carried.get(&scope).is_some_and(|carried| carried.is_declared)
        });
        let allow = is_declared_again.then(|| quote!(#[allow(unused_variables)]));
        quote_spanned!(this.span=> #allow #(#attributes)* let #pattern #(: #ty)* #(= #init)* #(else #otherwise)*; #after)
    }

    fn plain_block(&mut self, block: &Block, expr: &Expr) -> TokenStream {
        self.breakable.extend(block.target.map(|_| None));
        let mut content: TokenStream =
            block.statements.iter().map(|statement| self.statement(statement)).collect();
        let fills = self.fills(Edge::Otherwise(expr.id));
        content.extend(match &block.tail {
            Some(tail) => Some(followed_by(self.expr(tail), fills)),
            None => fills,
        });
        block.target.inspect(|_| _ = self.breakable.pop());
        let (label, unsafety) = (
            block.target.map(|target| self.label(Jump::Break(target))).into_iter(),
            block.unsafety,
        );
        let content = group(Delimiter::Brace, expr.span, content);
        quote!(#(#label:)* #unsafety #content)
    }

    /// What has to follow the `let`s of a condition.
    pub(super) fn after_condition(&mut self, condition: &Expr) -> TokenStream {
        match &condition.kind {
            Kind::Let(pattern, _) => self.after_binding(pattern),
            Kind::Lazy { left, right, .. } => {
                [self.after_condition(left), self.after_condition(right)].into_iter().collect()
            }
            _ => TokenStream::new(),
        }
    }

    fn body_after(&mut self, condition: &Expr, body: &Expr) -> TokenStream {
        let first = self.after_condition(condition);
        self.preceded(first, body)
    }

    /// `body`, after the statements in `first`.
    fn preceded(&mut self, first: TokenStream, body: &Expr) -> TokenStream {
        let is_bare = matches!(&body.kind, Kind::Block(block) if block.statements.is_empty());
        let (allow, body) = (is_bare.then(|| quote!(#[allow(unused_braces)])), self.expr(body));
        if first.is_empty() { body } else { quote!({ #first #allow #body }) }
    }

    /// What stands before the `=>`.
    pub(super) fn arm_head(&mut self, arm: &Arm) -> TokenStream {
        let (attributes, pattern) = (&arm.attributes, self.pattern(&arm.pattern));
        let guard = arm.guard.as_ref().map(|guard| self.expr(guard)).into_iter();
        quote!(#(#attributes)* #pattern #(if #guard)*)
    }

    /// What has to follow the bindings of that.
    pub(super) fn after_arm_head(&mut self, arm: &Arm) -> TokenStream {
        let mut first = self.after_binding(&arm.pattern);
        first.extend(arm.guard.as_ref().map(|guard| self.after_condition(guard)));
        first
    }

    fn arm(&mut self, arm: &Arm) -> TokenStream {
        let (head, first) = (self.arm_head(arm), self.after_arm_head(arm));
        let body = self.preceded(first, &arm.body);
        quote!(#head => #body,)
    }

    fn plain_loop(
        &mut self,
        expr: &Expr,
        target: TargetId,
        head: &Head,
        body: &Expr,
    ) -> TokenStream {
        let items = if let Head::For(_, items) = head { Some(self.expr(items)) } else { None };
        let is_sealed = self.must_not_hide_a_break(expr, body);
        self.breakable.push(Some(target));
        self.breakable.extend(is_sealed.then_some(None));
        let (span, last) = (expr.span, self.fills(Edge::Otherwise(expr.id)));
        let (test, body) = match head {
            Head::While(condition) => (self.expr(condition), self.body_after(condition, body)),
            Head::For(pattern, _) => (self.pattern(pattern), self.expr(body)),
            Head::Forever => (quote!(), self.expr(body)),
        };
        self.breakable.truncate(self.breakable.len() - 1 - usize::from(is_sealed));
        let seal = self.label(Jump::Continue(target));
        let body = if is_sealed { quote!({ #seal: #body }) } else { body };
        let has_label = self.program.targets[target].is_some() || self.labelled.contains(&target);
        let label = has_label.then(|| self.label(Jump::Break(target))).map(|label| quote!(#label:));
        let iterator = hygienic("iterator");
        match (head, last) {
            (Head::Forever, _) => quote_spanned!(span=> #label loop #body),
            (Head::While(_), None) => quote_spanned!(span=> #label while #test #body),
            (Head::For(..), None) => quote_spanned!(span=> #label for #test in #items #body),
            (Head::While(_), Some(last)) => {
                quote!(#label loop { if #test #body else { #last break } })
            }
            (Head::For(..), Some(last)) => quote! {
                match co_rt::IntoIterator::into_iter(#items) {
                    mut #iterator => #label loop {
                        match co_rt::Iterator::next(&mut #iterator) { co_rt::Some(#test) => #body, co_rt::None => { #last break } }
                    },
                }
            },
        }
    }

    /// Whether a `break` in a macro would make wrong what the layout keeps after this loop. In a
    /// labelled block, it does not compile.
    fn must_not_hide_a_break(&self, whole: &Expr, body: &Expr) -> bool {
        let is_unknown = |expr: &Expr| {
            matches!(expr.shape(), Some(Shape::Macro(MacroKind::Unknown | MacroKind::Declaring)))
        };
        if self.graph.pieces.len() == 1 || !body.any(&is_unknown) {
            return false;
        }
        let mut may_move = false;
        body.each_use(Access::Value, &mut |local, access, _| {
            may_move |= !matches!(access, Access::Borrow | Access::BorrowMut | Access::Opaque)
                && !self.program.locals[local].plain
                && self
                    .graph
                    .scopes
                    .iter()
                    .any(|scope| scope.local == local && self.graph.is_cut(scope));
        });
        may_move || whole.diverges()
    }

    pub(super) fn label(&self, jump: Jump) -> Lifetime {
        let generated = |name: &str, target| {
            Lifetime::new(&format!("'{name}{}", target + 1), Span::mixed_site())
        };
        match jump {
            Jump::Break(target) => {
                self.program.targets[target].clone().unwrap_or_else(|| generated("exit", target))
            }
            Jump::Continue(target) => generated("round", target),
            Jump::Return | Jump::Stop => unreachable!("only `break` and `continue` have labels"),
        }
    }

    pub(super) fn jump(
        &mut self,
        jump: Jump,
        value: Option<TokenStream>,
        span: Span,
    ) -> TokenStream {
        let (Jump::Break(target) | Jump::Continue(target)) = jump else {
            return match (jump, value) {
                (Jump::Stop, _) if !self.function.returns_unit() => {
                    quote!(return co_rt::Exit::placeholder())
                }
                (_, value) if self.function.returns_natively() => {
                    quote_spanned!(span=> return #value)
                }
                (_, value) => {
                    let value = value.unwrap_or_else(|| quote_spanned!(span=> ()));
                    let exit = self.function.returned(&value);
                    quote!(return #exit)
                }
            };
        };
        if !self.breakable.contains(&Some(target)) {
            let label = self.label(jump);
            self.targets.push(Target::Of(jump));
            return quote_spanned!(span=> break #label #value);
        }
        if self.breakable.last() != Some(&Some(target)) {
            self.labelled.insert(target);
        }
        let has_label = self.program.targets[target].is_some() || self.labelled.contains(&target);
        let label = has_label.then(|| self.label(Jump::Break(target)));
        if jump == Jump::Break(target) {
            quote_spanned!(span=> break #label #value)
        } else {
            quote_spanned!(span=> continue #label)
        }
    }

    fn question_mark(&mut self, operand: &Expr, span: Span) -> TokenStream {
        let (operand, value) = (self.expr(operand), hygienic("value"));
        if self.function.returns_natively() {
            return quote_spanned!(span=> #operand?);
        }
        let span = crate::syntax::tokens::near(span);
        let exit = self
            .function
            .returned(&quote_spanned!(span=> co_rt::FromResidual::from_residual(#value)));
        quote_spanned! {span=>
            (match co_rt::Try::branch(#operand) {
                co_rt::ControlFlow::Continue(#value) => #value,
                co_rt::ControlFlow::Break(#value) => return #exit,
            })
        }
    }
}
