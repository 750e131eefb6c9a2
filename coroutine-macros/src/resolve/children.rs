//! The operand of a `yield_from!`.

use quote::quote_spanned;

use super::Resolver;
use crate::ir::{Access, Expr, Kind, Shape};
use crate::syntax::known::branch_positions;
use crate::syntax::tokens::near;

impl Resolver<'_> {
    /// A child in `Box::new` is taken out of its type, as that may be the caller's own.
    pub(super) fn child(&mut self, operand: Expr) -> Expr {
        self.note_arguments(&operand);
        let is_boxed = matches!(operand.shape(), Some(Shape::Call { .. }))
            && matches!(&operand.kind.children()[0].kind, Kind::Path(path) if path.to_string() == "Box :: new");
        if !is_boxed || self.function.yields.is_some() {
            return operand;
        }
        let span = near(operand.span);
        Expr::op(
            Shape::Other,
            operand.span,
            vec![(Access::Value, operand)],
            |parts| quote_spanned!(span=> co_rt::BoxedScript::from_box(#(#parts)*)),
        )
    }

    /// Notes the locals that are passed to `call`, or to the branches of a combinator.
    fn note_arguments(&mut self, call: &Expr) {
        let parts = call.kind.children();
        let branches = match (call.shape(), parts.first().map(|first| &first.kind)) {
            (Some(Shape::Method { name, .. }), _) if name == "on" => Some(0..1),
            (Some(Shape::Call { .. }), Some(Kind::Path(path))) => {
                branch_positions(&path.to_string(), parts.len() - 1)
                    .map(|at| at.start + 1..at.end + 1)
            }
            _ => return,
        };
        match branches {
            Some(branches) => parts[branches].iter().for_each(|branch| self.note_arguments(branch)),
            None => {
                let given = parts.iter().filter_map(|argument| argument.local());
                given.for_each(|local| self.program.locals[local].is_given_to_child = true);
            }
        }
    }
}
