//! Prints the code of each piece.
//!
//! A piece that begins inside nested blocks opens those blocks again, each with its own locals.
//! So scopes, shadowing and the order of drops stay rustc's business.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use super::Emitter;
use crate::analysis::flow::{Edge, Meeting, PieceId};
use crate::ir::{Block, Expr, Jump, Kind, Stmt, TargetId};
use crate::syntax::tokens::{group, hygienic, located, step_name};

/// What each piece holds of some code. The first is the piece that enters it.
type Parts = Vec<(PieceId, TokenStream)>;

impl Emitter<'_> {
    /// The code of each piece, in their order.
    pub(super) fn pieces(&mut self) -> Parts {
        let body = &self.program.body;
        let Kind::Block(block) = &body.kind else { unreachable!("a body is a block") };
        let first = self.restore(0, body.id);
        let mut parts = if body.suspends {
            self.statements(block, body, first)
        } else {
            vec![(0, [first, self.expr(body)].into_iter().collect())]
        };
        parts.sort_by_key(|(piece, _)| *piece);
        parts
    }

    /// Ends each piece that runs into `meeting`.
    fn meet(&mut self, parts: &mut Parts, meeting: &Meeting) {
        let exits: HashMap<_, _> =
            meeting.exits.iter().map(|&exit| (self.graph.nodes[exit].piece, exit)).collect();
        for (piece, code) in parts {
            if self.relays.contains(*piece) {
                continue;
            }
            let Some(go_to) = exits.get(piece).map(|&exit| self.go_to(exit, meeting.piece)) else {
                continue;
            };
            code.extend(match self.graph.pieces[*piece].may_diverge {
                true => quote!(#[allow(unreachable_code)] { #go_to }),
                false => go_to,
            });
        }
    }

    fn add_fills(&mut self, parts: &mut Parts, edge: Edge) {
        for (piece, code) in parts {
            self.piece = *piece;
            code.extend(self.fills(edge));
        }
    }

    fn add_label(&self, parts: &mut Parts, jump: Jump, always: bool) {
        let label = self.label(jump);
        for (_, code) in parts
            .iter_mut()
            .filter(|(piece, _)| always || self.graph.pieces[*piece].jumps.contains(&jump))
        {
            let block = as_block(std::mem::take(code), Span::call_site());
            *code = quote!(#label: #block);
        }
    }

    fn statements(&mut self, block: &Block, expr: &Expr, first: TokenStream) -> Parts {
        let mut parts = vec![(self.piece, first)];
        for (index, statement) in block.statements.iter().enumerate() {
            if let Some(join) = self.graph.joins.get(&(expr.id, index)) {
                self.meet(&mut parts, join);
                parts.push((join.piece, self.restore(join.piece, expr.id)));
            }
            self.piece = self.graph.piece_of[&(expr.id, index)];
            let current = parts
                .iter()
                .rposition(|(piece, _)| *piece == self.piece)
                .expect("a statement follows a piece of its block");
            let mut resumed = match statement {
                Stmt::Let(this) if statement.suspends() => {
                    let mut otherwise = self
                        .suspending(this.otherwise.as_ref().expect("only its `else` can suspend"));
                    self.piece = otherwise[0].0;
                    otherwise[0].1 = self.let_statement(this, Some(otherwise[0].1.clone()));
                    otherwise[1..]
                        .iter_mut()
                        .for_each(|(_, code)| *code = quote!(let _: co_rt::Infallible = #code;));
                    otherwise
                }
                Stmt::Expr(inner, _) if inner.suspends => self.suspending(inner),
                _ => vec![(self.piece, self.statement(statement))],
            }
            .into_iter();
            parts[current].1.extend(resumed.next().map(|(_, entry)| entry));
            for (piece, code) in resumed {
                parts.push((piece, [self.restore(piece, expr.id), code].into_iter().collect()));
            }
        }
        parts
    }

    /// A block, with what the layout adds after it.
    fn body(&mut self, body: &Expr) -> Parts {
        if !body.suspends {
            return vec![(self.piece, self.expr(body))];
        }
        let entry = self.piece;
        let mut parts = self.suspending(body);
        for (piece, code) in &mut parts {
            self.piece = *piece;
            if let Some(fills) = self.fills(Edge::After(body.id)) {
                *code = quote!({ #code #fills });
            }
        }
        self.piece = entry;
        parts
    }

    fn suspending(&mut self, expr: &Expr) -> Parts {
        let (entry, span) = (self.piece, expr.span);
        match &expr.kind {
            Kind::Block(block) => self.block(block, expr),
            Kind::If { condition, then, otherwise } => {
                let (test, first, mut parts) =
                    (self.expr(condition), self.after_condition(condition), self.body(then));
                let mut others = otherwise
                    .as_ref()
                    .map(|otherwise| self.body(otherwise))
                    .unwrap_or_default()
                    .into_iter();
                let otherwise = others.next().map(|(_, code)| code).or_else(|| {
                    self.fills(Edge::Otherwise(expr.id)).map(|fills| quote!({ #fills }))
                });
                let (then, otherwise) = (&parts[0].1, otherwise.iter());
                let then = if first.is_empty() { then.clone() } else { quote!({ #first #then }) };
                parts[0].1 = quote_spanned!(crate::syntax::tokens::near(span)=> if #test #then #(else #otherwise)*);
                parts.into_iter().chain(others).collect()
            }
            Kind::Match { scrutinee, arms } => {
                let (scrutinee, mut printed, mut parts) =
                    (self.expr(scrutinee), Vec::new(), vec![(entry, quote!())]);
                for arm in arms {
                    let mut body = self.body(&arm.body).into_iter();
                    printed.extend(body.next().map(|(_, code)| self.arm(arm, code)));
                    parts.extend(body);
                }
                parts[0].1 = quote_spanned!(crate::syntax::tokens::near(span)=> match #scrutinee { #(#printed)* });
                parts
            }
            Kind::Loop { target, body, .. } => self.suspending_loop(expr, *target, body),
            Kind::Suspend(suspension) => {
                let Meeting { piece, exits } = &self.graph.entries[&expr.id];
                let (operand, step, child) =
                    (self.expr(&suspension.operand), step_name(), hygienic("child"));
                let code = if suspension.is_call {
                    let go_to = self.go_to(exits[0], *piece);
                    quote!(let #child = #operand; #go_to)
                } else {
                    let (save, suspend) = (
                        self.save(exits[0], *piece),
                        self.jump(Jump::Stop, None, Span::call_site()),
                    );
                    let yields = located(quote!(#step.yields(#operand);), span);
                    quote!(#yields #save #suspend;)
                };
                vec![(entry, code), (*piece, quote!())]
            }
            _ => unreachable!("nothing else suspends by now"),
        }
    }

    fn block(&mut self, block: &Block, expr: &Expr) -> Parts {
        let mut parts = self.statements(block, expr, quote!());
        self.add_fills(&mut parts, Edge::Otherwise(expr.id));
        for (piece, code) in parts.iter_mut().filter(|_| !block.transparent) {
            let jump = block
                .target
                .map(Jump::Break)
                .filter(|jump| self.graph.pieces[*piece].jumps.contains(jump));
            let (label, unsafety) =
                (jump.map(|jump| self.label(jump)).into_iter(), block.unsafety.iter());
            let block = as_block(std::mem::take(code), expr.span);
            *code = quote!(#(#label:)* #(#[allow(unused_unsafe)] #unsafety)* #block);
        }
        parts
    }

    fn suspending_loop(&mut self, expr: &Expr, target: TargetId, body: &Expr) -> Parts {
        let Meeting { piece, exits } = &self.graph.entries[&expr.id];
        let entry = (self.piece, self.go_to(exits[0], *piece));
        self.piece = *piece;
        let mut parts = self.body(body);
        // In a labelled block, a `break` hidden in a macro is an error, and not one out of our loop.
        self.add_label(&mut parts, Jump::Continue(target), self.program.has_unknown_macro);
        self.meet(&mut parts, &self.graph.repeats[&body.id]);
        self.add_label(&mut parts, Jump::Break(target), false);
        parts.insert(0, entry);
        parts
    }
}

/// `code` as a block, unless it is one.
pub(super) fn as_block(code: TokenStream, span: Span) -> TokenStream {
    let mut tokens = code.clone().into_iter();
    match (tokens.next(), tokens.next()) {
        (Some(TokenTree::Group(block)), None) if block.delimiter() == Delimiter::Brace => code,
        _ => group(Delimiter::Brace, crate::syntax::tokens::near(span), code),
    }
}
