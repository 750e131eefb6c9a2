//! The operand of a `yield_from!`.

use quote::quote_spanned;

use super::Resolver;
use crate::ir::{Access, Expr, Kind, Shape};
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

    fn note_arguments(&mut self, call: &Expr) {
        if let Some(Shape::Call { .. } | Shape::Method { .. }) = call.shape() {
            for argument in call.kind.children() {
                match argument.local().filter(|_| matches!(call.shape(), Some(Shape::Call { .. })))
                {
                    Some(local) => self.program.locals[local].is_given_to_child = true,
                    None => self.note_arguments(argument),
                }
            }
        }
    }
}
