//! The test of a `wait_until!` that is a branch. It stays in the parent, and reaches the locals
//! where they are in the machine.

use quote::quote;

use super::Lowering;
use crate::ir::{Access, Branch, Expr, Kind, LocalId, Role, Shape};
use crate::syntax::tokens::count_ident;

impl Lowering<'_> {
    /// Leaves in `call` what is stored of the branch, and a use of each local that `test` has.
    pub(super) fn condition(&mut self, call: &mut Expr, test: Expr) -> Branch {
        self.refuse_unseen_uses(&test, &call.locals());
        let (mut uses, mut borrows) = (Vec::new(), Vec::new());
        call.each_use(Access::Value, &mut |id, access, _| {
            let may_change = !matches!(access, Access::Borrow | Access::Value | Access::None);
            let is_unique = may_change && self.program.locals[id].mutable;
            uses.push((if is_unique { Access::BorrowMut } else { Access::Borrow }, self.var(id)));
            borrows.push(if is_unique { quote!(&mut) } else { quote!(&) });
        });
        let needs = self.needs(call);
        *call = Expr::op(
            Shape::Other,
            call.span,
            uses,
            move |locals| quote!({ #(co_rt::touch(#borrows #locals);)* co_rt::Condition }),
        );
        Branch::Condition(test, needs)
    }

    /// A name in tokens that cannot be changed would stand for a reference to the local.
    fn refuse_unseen_uses(&mut self, code: &Expr, captured: &[LocalId]) {
        if let Kind::Closure(closure) = &code.kind {
            return self.refuse_unseen_uses(&closure.body, captured);
        }
        let operands =
            code.as_op().into_iter().flat_map(|op| op.operands.iter().map(move |o| (op, o)));
        for (op, (_, operand)) in operands.filter(|(_, (access, _))| *access == Access::Opaque) {
            let Some(id) = operand.local().filter(|id| captured.contains(id)) else { continue };
            let (local, tokens) =
                (&self.program.locals[id], op.template.fill(&vec![quote!(); op.operands.len()]));
            if local.role != Role::Lent
                && local.view.is_none()
                && count_ident(tokens, &local.name) > 0
            {
                let message = format!(
                    "this macro cannot reach `{0}` from here: write `{{ let {0} = {0}; … }}` around it, or borrow it that way",
                    local.name
                );
                self.error(code.span, &message);
            }
        }
        code.kind.children().into_iter().for_each(|part| self.refuse_unseen_uses(part, captured));
    }
}
