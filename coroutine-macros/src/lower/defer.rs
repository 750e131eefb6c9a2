//! `defer!`: each way out of the rest of the block first runs a copy of the clean-up.
//!
//! ```text
//! defer! { D } A; return x; B
//!     ⇒  let value; 'done: { 'exit: { { A; value = x; break 'exit; B } D; break 'done } D; return value }
//! ```
//!
//! The copies stand outside that rest, so their names mean what they meant at the `defer!`.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse_quote;

use super::{Lowering, Out, wrapped};
use crate::ir::pattern::Pattern;
use crate::ir::{
    Access, Arm, Block, Expr, Jump, Kind, LocalId, MacroKind, Op, Role, Shape, Stmt, TargetId,
};

#[derive(Default)]
struct Exits {
    /// Where each jump out goes instead.
    targets: Vec<(Jump, TargetId)>,
    /// Targets that a jump reaches without leaving.
    inner: HashSet<TargetId>,
    /// Holds the return value during the clean-up.
    value: Option<LocalId>,
    declarations: Out,
}

impl Lowering<'_> {
    pub(super) fn defer(&mut self, out: &mut Out, guarded: Out, cleanup: &Expr) {
        let (mut guarded, mut exits) = (Expr::block(None, guarded), Exits::default());
        let falls_through = !guarded.diverges();
        self.redirect(&mut guarded, &mut exits);
        out.append(&mut exits.declarations);
        let cleanup = Stmt::Expr(cleanup.clone(), Some(proc_macro2::Span::call_site()));
        let mut statements = vec![Stmt::of(guarded)];
        statements.extend(falls_through.then(|| cleanup.clone()));
        let done = (falls_through && !exits.targets.is_empty()).then(|| self.new_target());
        statements.extend(done.map(|done| Stmt::of(Expr::jump(Jump::Break(done)))));
        for (jump, target) in exits.targets {
            let value =
                exits.value.filter(|_| jump == Jump::Return).map(|value| Box::new(self.var(value)));
            let onward = Stmt::of(Expr::generated(Kind::Jump(jump, value)));
            statements =
                vec![Stmt::of(Expr::block(Some(target), statements)), cleanup.clone(), onward];
        }
        out.push(Stmt::of(Expr::block(done, statements)));
    }

    fn redirect(&mut self, expr: &mut Expr, exits: &mut Exits) {
        match &mut expr.kind {
            Kind::Loop { target, .. } | Kind::Block(Block { target: Some(target), .. }) => {
                _ = exits.inner.insert(*target)
            }
            Kind::Op(Op {
                shape: Shape::Macro(kind @ (MacroKind::Unknown | MacroKind::Declaring)),
                ..
            }) => {
                let is_statement = std::mem::replace(kind, MacroKind::Known) == MacroKind::Unknown;
                let flow = self.intercepted(expr.take(), is_statement);
                *expr = self.return_on_break(flow, |value| quote!(#value), exits);
                return;
            }
            Kind::Op(Op { shape: Shape::Intercepted, .. }) => return,
            _ => {}
        }
        for child in expr.kind.children_mut() {
            self.redirect(child, exits);
        }
        let span = expr.span;
        match &mut expr.kind {
            Kind::Jump(Jump::Break(target) | Jump::Continue(target), _)
                if exits.inner.contains(target) => {}
            Kind::Jump(jump, value) => {
                *expr = self.exit(*jump, value.take().map(|value| *value), exits)
            }
            Kind::Try(operand) => {
                let flow = wrapped(
                    Access::Value,
                    operand.take(),
                    move |e| quote_spanned!(span=> co_rt::Try::branch(#e)),
                );
                *expr = self.return_on_break(
                    flow,
                    move |e| quote_spanned!(span=> co_rt::FromResidual::from_residual(#e)),
                    exits,
                );
            }
            _ => {}
        }
    }

    /// Runs a macro in a closure, which tells its value from a `return` hidden in it.
    fn intercepted(&self, call: Expr, in_block: bool) -> Expr {
        let (exit, slot) = (self.function.exit(), self.function.names.fresh("finished"));
        Expr::op(Shape::Intercepted, call.span, vec![(Access::Value, call)], move |call| {
            let call = if in_block { quote!({ #(#call)* }) } else { quote!(#(#call)*) };
            quote! {
                co_rt::intercept(#exit, #[allow(unreachable_code, semicolon_in_expressions_from_macros)] |#slot| {
                    *#slot = co_rt::Some(#call);
                    co_rt::Exit::placeholder()
                })
            }
        })
    }

    /// `match flow { Continue(value) => value, Break(value) => return convert(value) }`.
    fn return_on_break(
        &mut self,
        flow: Expr,
        convert: impl FnOnce(&TokenStream) -> TokenStream,
        exits: &mut Exits,
    ) -> Expr {
        let (value, residual) = (
            self.new_local("value", Role::Hidden, flow.span),
            self.new_local("residual", Role::Hidden, flow.span),
        );
        let leave = self.exit(
            Jump::Return,
            Some(wrapped(Access::Value, self.var(residual), convert)),
            exits,
        );
        let arm = |variant: TokenStream, local, body| {
            let name = self.name(local);
            let inner = &name.pat;
            let pattern =
                Pattern { pat: parse_quote!(co_rt::ControlFlow::#variant(#inner)), ..name };
            Arm { attributes: Vec::new(), pattern, guard: None, body }
        };
        let arms = vec![
            arm(quote!(Continue), value, self.var(value)),
            arm(quote!(Break), residual, leave),
        ];
        wrapped(
            Access::Value,
            Expr::generated(Kind::Match { scrutinee: Box::new(flow), arms }),
            |choice| quote!((#choice)),
        )
    }

    fn exit(&mut self, jump: Jump, value: Option<Expr>, exits: &mut Exits) -> Expr {
        let known =
            exits.targets.iter().find(|(known, _)| *known == jump).map(|(_, target)| *target);
        let target = known.unwrap_or_else(|| {
            exits.targets.push((jump, self.new_target()));
            self.program.targets.len() - 1
        });
        let leave = Expr::jump(Jump::Break(target));
        let Some(value) = value else { return leave };
        let keep = if self.function.returns_unit() {
            wrapped(Access::Value, value, |value| quote!(() = #value))
        } else {
            let output = Some(&self.function.output);
            let local = *exits
                .value
                .get_or_insert_with(|| self.reserve(&mut exits.declarations, output, value.span));
            self.assignment(local, value)
        };
        Expr::block(None, vec![Stmt::of(keep), Stmt::of(leave)])
    }
}
