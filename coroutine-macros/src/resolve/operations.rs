//! Expressions without control flow: their operands in order of evaluation, and how each is used.

use std::ops::Range;

use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{BinOp, Expr as E, UnOp};

use super::Resolver;
use crate::ir::{Access, Expr, Kind, Points, Shape, Template};
use crate::syntax::known::{LOOKUPS, lists};
use crate::syntax::tokens::group;
use crate::syntax::types;

pub fn suffixed(shape: Shape, access: Access, operand: Expr, suffix: &impl ToTokens) -> Expr {
    let template = Template::default().operand(0).tokens(suffix.to_token_stream());
    Expr::filled(shape, operand.span, vec![(access, operand)], template)
}

fn prefixed(shape: Shape, access: Access, span: Span, prefix: TokenStream, operand: Expr) -> Expr {
    Expr::filled(
        shape,
        span,
        vec![(access, operand)],
        Template::default().tokens(prefix).operand(0),
    )
}

fn parenthesised(span: Span, inner: Expr) -> Expr {
    let template = listed(Template::default(), Delimiter::Parenthesis, span, 0..1);
    Expr::filled(Shape::Paren, span, vec![(Access::Base, inner)], template)
}

/// `before`, and then these operands in brackets.
fn listed(before: Template, delimiter: Delimiter, span: Span, operands: Range<usize>) -> Template {
    before.group(delimiter, span, Template::default().operands(operands))
}

fn infix(left: usize, operator: &impl ToTokens, right: usize) -> Template {
    Template::default().operand(left).tokens(operator.to_token_stream()).operand(right)
}

impl Resolver<'_> {
    pub(super) fn values(&mut self, list: impl IntoIterator<Item = E>) -> Vec<(Access, Expr)> {
        list.into_iter().map(|expr| (Access::Value, self.expr(expr))).collect()
    }

    pub(super) fn operation(&mut self, expr: E) -> Expr {
        match expr {
            E::Lit(literal) => {
                Expr::new(Kind::Literal(literal.to_token_stream()), literal.lit.span())
            }
            E::Path(path) => match path
                .path
                .get_ident()
                .filter(|_| path.qself.is_none())
                .and_then(|name| self.lookup(name))
            {
                Some((local, name)) => Expr::new(Kind::Var(local, name.clone()), name.span()),
                None => Expr::new(Kind::Path(path.to_token_stream()), path.span()),
            },
            E::Paren(paren) => parenthesised(paren.paren_token.span.join(), self.expr(*paren.expr)),
            // A macro's `$e:expr`. Its invisible delimiters do not survive being printed.
            E::Group(group) => match *group.expr {
                inner @ (E::Binary(_)
                | E::Unary(_)
                | E::Cast(_)
                | E::Range(_)
                | E::Reference(_)
                | E::Closure(_)
                | E::Struct(_)) => parenthesised(Span::call_site(), self.expr(inner)),
                inner => self.expr(inner),
            },
            E::Call(_) | E::MethodCall(_) => self.call(expr),
            E::Binary(binary) => self.binary(binary),
            E::Array(_) | E::Tuple(_) | E::Repeat(_) | E::Struct(_) | E::Range(_) => {
                self.aggregate(expr)
            }
            E::Infer(_) | E::Const(_) => Expr::new(Kind::Path(expr.to_token_stream()), expr.span()),
            E::Yield(keyword) => self.error(
                keyword.yield_token.span,
                "the `yield` keyword is unstable: write `yield_!(…)`",
            ),
            other => self.access(other),
        }
    }

    fn access(&mut self, expr: E) -> Expr {
        match expr {
            E::Field(field) => {
                let (dot, member) = (field.dot_token, field.member);
                suffixed(Shape::Field, Access::Base, self.expr(*field.base), &quote!(#dot #member))
            }
            E::Index(index) => {
                if let Some(all) = &self.indexed {
                    all.borrow_mut().extend(crate::syntax::tables::indexed(&index));
                }
                let (base, span) = (self.expr(*index.expr), index.bracket_token.span.join());
                let operands = vec![(Access::Base, base), (Access::Value, self.expr(*index.index))];
                let template =
                    listed(Template::default().operand(0), Delimiter::Bracket, span, 1..2);
                Expr::filled(Shape::Index, operands[0].1.span, operands, template)
            }
            E::Unary(unary) => {
                let is_deref = matches!(unary.op, UnOp::Deref(_));
                let (shape, access) = if is_deref {
                    (Shape::Deref, Access::Base)
                } else {
                    (Shape::Operator, Access::Value)
                };
                prefixed(
                    shape,
                    access,
                    unary.op.span(),
                    unary.op.to_token_stream(),
                    self.expr(*unary.expr),
                )
            }
            E::Reference(syn::ExprReference { and_token, mutability, expr, .. }) => {
                let access = if mutability.is_some() { Access::BorrowMut } else { Access::Borrow };
                prefixed(
                    Shape::Reference,
                    access,
                    and_token.span,
                    quote!(#and_token #mutability),
                    self.expr(*expr),
                )
            }
            E::RawAddr(syn::ExprRawAddr { and_token, raw, mutability, expr, .. }) => {
                let prefix = quote!(#and_token #raw #mutability);
                prefixed(
                    Shape::RawReference,
                    Access::BorrowMut,
                    and_token.span,
                    prefix,
                    self.expr(*expr),
                )
            }
            E::Cast(syn::ExprCast { expr, as_token, ty, .. }) => {
                let shape = Shape::Cast { plain: types::is_plain(&ty) };
                suffixed(shape, Access::Value, self.expr(*expr), &quote!(#as_token #ty))
            }
            E::Await(syn::ExprAwait { base, dot_token, await_token, .. }) => suffixed(
                Shape::Other,
                Access::Value,
                self.expr(*base),
                &quote!(#dot_token #await_token),
            ),
            E::Assign(syn::ExprAssign { left, eq_token, right, .. }) => {
                let (left, right) = (self.expr(*left), self.expr(*right));
                // `(a, _) = pair` and `_ = value` may leave a part of their right side in place.
                let is_skip = |e: &Expr| {
                    e.shape() == Some(&Shape::Range)
                        || matches!(&e.kind, Kind::Path(path) if path.to_string() == "_")
                };
                let skips = is_skip(&left) || !left.is_place() && left.any(&is_skip);
                let access = if skips && right.is_place() { Access::Borrow } else { Access::Value };
                let operands = vec![(access, right), (Access::Write, left)];
                Expr::filled(Shape::Assign, eq_token.span, operands, infix(1, &eq_token, 0))
            }
            other => self.error(
                other.span(),
                "a coroutine cannot hold this syntax: move it into a function",
            ),
        }
    }

    fn call(&mut self, expr: E) -> Expr {
        let (mut shape, callee, infix, span, arguments) = match expr {
            E::Call(call) => {
                let segments: Vec<_> = match &*call.func {
                    E::Path(path) => {
                        path.path.segments.iter().map(|segment| &segment.ident).collect()
                    }
                    _ => Vec::new(),
                };
                let shape = Shape::Call {
                    constructor: segments
                        .last()
                        .is_some_and(|name| name.to_string().starts_with(char::is_uppercase)),
                    small: segments.iter().any(|name| types::is_small_name(name)),
                };
                (shape, call.func, TokenStream::new(), call.paren_token.span.join(), call.args)
            }
            E::MethodCall(syn::ExprMethodCall {
                receiver,
                dot_token,
                method,
                turbofish,
                paren_token,
                args,
                ..
            }) => {
                let (name, is_lookup) = (method.clone(), false);
                let shape = Shape::Method { name, turbofish: turbofish.is_some(), is_lookup };
                (
                    shape,
                    receiver,
                    quote!(#dot_token #method #turbofish),
                    paren_token.span.join(),
                    args,
                )
            }
            _ => unreachable!("only called for calls"),
        };
        let mut operands = vec![(Access::Receiver, self.expr(*callee))];
        if let Shape::Method { name, is_lookup, .. } = &mut shape {
            *is_lookup = self.looks_up(name, &operands[0].1, arguments.len());
        }
        operands.append(&mut self.values(arguments));
        let callee = Template::default().operand(0).tokens(infix);
        let template = listed(callee, Delimiter::Parenthesis, span, 1..operands.len());
        Expr::filled(shape, operands[0].1.span, operands, template)
    }

    /// Many types have a `get` that gives an owned value, so its name alone is too little to go by.
    fn looks_up(&self, method: &syn::Ident, receiver: &Expr, arguments: usize) -> bool {
        let Some(root) = receiver.root().local().map(|root| &self.program.locals[root]) else {
            return false;
        };
        let Some(names) = LOOKUPS.get(arguments) else { return false };
        let is_collection = root.is_collection && receiver.local().is_some();
        let borrows_local = method.to_string().ends_with("_mut") && root.points == Points::Unknown;
        lists(names, method)
            && (is_collection || borrows_local)
            && (root.points != Points::Outside || root.loan.is_some())
    }

    fn binary(&mut self, binary: syn::ExprBinary) -> Expr {
        use BinOp::{
            Add, And, BitAnd, BitOr, BitXor, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Rem, Shl, Shr,
            Sub,
        };
        let (operator, left, right) =
            (binary.op, self.expr(*binary.left), self.expr(*binary.right));
        let span = operator.span();
        let (shape, operands) = match operator {
            And(_) | Or(_) => {
                return Expr::new(
                    Kind::Lazy { operator, left: Box::new(left), right: Box::new(right) },
                    span,
                );
            }
            Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) => (Shape::Operator, [Access::Borrow; 2]),
            Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) | BitXor(_) | BitAnd(_) | BitOr(_)
            | Shl(_) | Shr(_) => (Shape::Operator, [Access::Value; 2]),
            _ => (Shape::CompoundAssign, [Access::BorrowMut, Access::Value]),
        };
        let operands = operands.into_iter().zip([left, right]).collect();
        Expr::filled(shape, span, operands, infix(0, &operator, 1))
    }

    fn aggregate(&mut self, expr: E) -> Expr {
        match expr {
            E::Array(array) => {
                let (span, count) = (array.bracket_token.span.join(), array.elems.len());
                let template = listed(Template::default(), Delimiter::Bracket, span, 0..count);
                Expr::filled(Shape::List, span, self.values(array.elems), template)
            }
            E::Tuple(tuple) => {
                let span = tuple.paren_token.span.join();
                Expr::op(Shape::List, span, self.values(tuple.elems), move |parts| {
                    let comma = (parts.len() == 1).then(|| quote!(,));
                    group(Delimiter::Parenthesis, span, quote!(#(#parts),* #comma))
                })
            }
            E::Repeat(syn::ExprRepeat { bracket_token, expr, len, .. }) => {
                let span = bracket_token.span.join();
                Expr::op(Shape::List, span, self.values([*expr]), move |parts| {
                    group(Delimiter::Bracket, span, quote!(#(#parts)*; #len))
                })
            }
            E::Range(syn::ExprRange { start, limits, end, .. }) => {
                let before = usize::from(start.is_some());
                let operands = self.values(start.into_iter().chain(end).map(|bound| *bound));
                Expr::op(Shape::Range, limits.span(), operands, move |parts| {
                    let (start, end) = parts.split_at(before);
                    quote!(#(#start)* #limits #(#end)*)
                })
            }
            E::Struct(literal) => self.struct_literal(literal),
            _ => unreachable!("only called for aggregates"),
        }
    }

    fn struct_literal(&mut self, literal: syn::ExprStruct) -> Expr {
        let syn::ExprStruct { qself, path, brace_token, fields, dot2_token, rest, .. } = literal;
        let path = syn::ExprPath { attrs: Vec::new(), qself, path };
        let (members, values): (Vec<_>, Vec<_>) =
            fields.into_iter().map(|field| ((field.member, field.colon_token), field.expr)).unzip();
        let mut operands = self.values(values);
        // The base gives up only the fields that are not listed.
        operands.extend(rest.map(|rest| (Access::Borrow, self.expr(*rest))));
        let (mut fields, count) = (Template::default(), members.len());
        for (index, member) in members.into_iter().enumerate() {
            fields = match member {
                (syn::Member::Named(name), None) => fields.shorthand(name, index),
                (member, _) => fields.tokens(quote!(#member:)).operand(index),
            }
            .tokens(quote!(,));
        }
        let fields = fields.tokens(dot2_token.into_token_stream()).operands(count..operands.len());
        let template = Template::default().tokens(path.to_token_stream());
        let template = template.group(Delimiter::Brace, brace_token.span.join(), fields);
        Expr::filled(Shape::Struct, path.span(), operands, template)
    }
}
