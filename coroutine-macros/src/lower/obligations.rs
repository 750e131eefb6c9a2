//! Has rustc confirm what was concluded from a spelling. Each check leaves the state as it is.

use proc_macro2::{Span, TokenTree};
use quote::{quote, quote_spanned};

use super::{Lowering, wrapped};
use crate::ir::{Access, Block, Expr, Kind, MacroKind, Op, Requirement, Shape};
use crate::syntax::known::{LEAVING_TEMPORARIES, lists};
use crate::syntax::tokens::near;

/// How a path that is not a local is spelled.
#[derive(PartialEq)]
pub enum Spelling {
    /// As a unit struct or variant, of which each mention is a new value.
    Unit,
    /// As a constant or a static.
    Constant,
    Other,
}

pub fn spelling(expr: &Expr) -> Spelling {
    let Kind::Path(path) = &expr.kind else { return Spelling::Other };
    let Some(TokenTree::Ident(last)) = path.clone().into_iter().last() else {
        return Spelling::Other;
    };
    let name = last.to_string();
    if name == "None" || !name.starts_with(char::is_uppercase) {
        Spelling::Other
    } else if name.contains(char::is_lowercase) {
        Spelling::Unit
    } else {
        Spelling::Constant
    }
}

pub fn callee_name(callee: &Expr) -> Option<String> {
    let Kind::Path(path) = &callee.kind else { return None };
    let path = syn::parse2::<syn::ExprPath>(path.clone()).ok()?;
    Some(path.path.segments.last()?.ident.to_string())
}

/// Whether this path is spelled as a function is.
pub fn is_function(path: &Expr) -> bool {
    callee_name(path).is_some_and(|name| name.starts_with(char::is_lowercase))
}

/// The runtime's `Yes` or `No`, for whether all of `checks` hold.
pub fn all_hold(checks: &[(Requirement, Expr)]) -> Expr {
    let checks = checks.iter().filter_map(|(check, place)| Some((check.name()?, place)));
    let (names, places): (Vec<_>, _) =
        checks.map(|(name, place)| (name, (Access::None, place.clone()))).unzip();
    Expr::op(
        Shape::Other,
        Span::call_site(),
        places,
        move |places| quote!(co_rt::Yes #(.and(co_rt::meets!(#names, #places)))*),
    )
}

/// If `place` starts at a path, that is taken to have nothing to drop. It might be a guard.
pub fn check_path(access: Access, mut place: &mut Expr) {
    let is_whole = place.base().is_none();
    place = place.root_mut();
    let (spelling, span) = (spelling(place), near(place.span));
    let Kind::Path(path) = &mut place.kind else { return };
    match (spelling, access) {
        (Spelling::Unit | Spelling::Constant, Access::Borrow) => {
            *path = quote_spanned!(span=> (*co_rt::promoted(&#path)));
        }
        (Spelling::Unit, Access::Value | Access::Receiver) if is_whole => {
            *path = quote_spanned!(span=> co_rt::no_guard!(#path));
        }
        _ => {}
    }
}

/// If `call` was taken to make a tuple struct or variant, it has to be usable as a pattern too.
pub fn check_constructor(call: &mut Expr) {
    if let (Some(Shape::Call { .. }), Some(Expr { kind: Kind::Path(path), .. })) =
        (call.shape(), call.kind.children().first())
    {
        let (path, span) = (path.clone(), near(call.span));
        *call = wrapped(
            Access::Value,
            call.take(),
            |call| quote_spanned!(span=> co_rt::constructed!(#call, #path(..))),
        );
    }
}

impl Lowering<'_> {
    /// For an expression whose temporaries have to outlast a suspension: refuses or checks those
    /// that cannot be seen.
    pub(super) fn check_hidden_temporaries(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            Kind::Op(op @ Op { shape: Shape::Macro(_), .. }) => {
                let call = op.template.fill(&vec![quote!(); op.operands.len()]).to_string();
                let name = call.split('!').next().unwrap_or_default().trim();
                let makes_temporary = |(access, operand): &(Access, Expr)| {
                    let is_made = matches!(
                        operand.root().shape(),
                        Some(Shape::Call { .. } | Shape::Method { .. })
                    );
                    *access != Access::Value && is_made || self.has_temporaries(operand)
                };
                let is_unknown =
                    matches!(op.shape, Shape::Macro(MacroKind::Unknown | MacroKind::Declaring));
                if is_unknown
                    || lists(LEAVING_TEMPORARIES, &name) && op.operands.iter().any(makes_temporary)
                {
                    let message = "this macro may make temporaries, which would have to last through a \
                                   suspension: put its value in a `let` before this, or end it with `;`";
                    self.error(expr.span, message);
                }
                self.program.hoisted.extend(self.program.macro_checks.remove(name));
            }
            Kind::Op(op) => {
                let callee = usize::from(matches!(op.shape, Shape::Call { .. }));
                for (access, operand) in &mut op.operands[callee..] {
                    if matches!(access, Access::Borrow | Access::Receiver) {
                        check_path(*access, operand);
                    }
                    if *access != Access::None {
                        self.check_hidden_temporaries(operand);
                    }
                }
            }
            Kind::Try(operand) | Kind::Match { scrutinee: operand, .. } | Kind::Let(_, operand) => {
                self.check_hidden_temporaries(operand);
            }
            Kind::Block(Block { tail: Some(tail), is_written: true, .. })
                if self.is_old_edition =>
            {
                self.check_hidden_temporaries(tail);
            }
            _ => {}
        }
    }
}
