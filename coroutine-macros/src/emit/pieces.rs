//! Writes the lines of each piece.
//!
//! A piece that begins inside nested blocks opens those blocks again, each with its own locals.
//! So scopes, shadowing and the order of drops stay rustc's business.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::Emitter;
use super::lines::{self, Code, Declares, End, Line, Lines, Target};
use crate::analysis::flow::{Edge, Meeting, PieceId};
use crate::ir::{Block, Expr, Jump, Kind, Shape, Stmt, Suspension, TargetId, Template};
use crate::syntax::tokens::{hygienic, located, near, step_name};

/// What each piece holds of some code. The first is the piece that enters it.
type Parts = Vec<(PieceId, Lines)>;

fn end_of(statement: &Stmt) -> End {
    let is_call = |e: &Expr| {
        let is_call = |shape: &Shape| {
            matches!(
                shape,
                Shape::Call { .. } | Shape::Method { .. } | Shape::Macro(_) | Shape::Intercepted
            )
        };
        e.shape().is_some_and(is_call) || e.diverges()
    };
    match statement {
        Stmt::Expr(Expr { kind: Kind::Jump(..), .. }, _) => End::Diverges,
        // If its right side diverges, rustc says so of the assignment.
        Stmt::Expr(e, _) if matches!(e.shape(), Some(Shape::Assign | Shape::CompoundAssign)) => {
            End::Continues
        }
        _ if statement.children().iter().any(|child| child.any(&is_call)) => End::MayDiverge,
        _ => End::Continues,
    }
}

fn declared_by(statement: &Stmt) -> Declares {
    match statement {
        Stmt::Let(_) => Declares::Locals,
        Stmt::Item(_) => Declares::Items,
        Stmt::Expr(call, _) if matches!(call.shape(), Some(Shape::Macro(_))) => Declares::Items,
        _ => Declares::Nothing,
    }
}

impl Emitter<'_> {
    /// The lines of each piece that has an arm, in their order.
    pub(super) fn pieces(&mut self) -> Parts {
        let body = &self.program.body;
        let Kind::Block(block) = &body.kind else { unreachable!("a body is a block") };
        let first = self.restored(0, body);
        let mut parts = self.statements(block, body, first);
        parts.retain(|(piece, _)| !self.layout.relays.contains(*piece));
        parts.sort_by_key(|(piece, _)| *piece);
        parts
    }

    /// The tokens that `print` gives, with the jumps in them.
    fn printed(&mut self, print: impl FnOnce(&mut Self) -> TokenStream) -> Code {
        let tokens = print(self);
        Code { tokens, targets: std::mem::take(&mut self.targets), ..Code::default() }
    }

    fn restored(&mut self, piece: PieceId, block: &Expr) -> Lines {
        let has_items = self.graph.pieces[piece].items.iter().any(|(owner, ..)| *owner == block.id);
        let code = self.restore(piece, block.id);
        declaring(if has_items { Declares::Items } else { Declares::Locals }, code)
    }

    /// Ends each piece that runs into `meeting`.
    fn meet(&mut self, parts: &mut Parts, meeting: &Meeting) {
        let (graph, relays) = (self.graph, &self.layout.relays);
        let taken = meeting.exits.iter().filter(|&&exit| !relays.skips(exit));
        let exits: HashMap<_, _> = taken.map(|&exit| (graph.nodes[exit].piece, exit)).collect();
        for (piece, code) in parts {
            if let Some(&exit) = exits.get(piece) {
                lines::append(code, self.go_to(exit, meeting.piece));
            }
        }
    }

    fn add_fills(&mut self, parts: &mut Parts, edge: Edge) {
        for (piece, code) in parts {
            self.piece = *piece;
            code.extend(self.fills(edge).map(Line::code));
        }
    }

    fn add_label(&self, parts: &mut Parts, jump: Jump, is_sealed: bool) {
        for (_, code) in parts {
            let (label, lines) = (Some((Target::Of(jump), self.label(jump))), std::mem::take(code));
            code.push(Line::Block(lines::Block { label, is_sealed, ..lines::Block::of(lines) }));
        }
    }

    fn statements(&mut self, block: &Block, expr: &Expr, first: Lines) -> Parts {
        let mut parts = vec![(self.piece, first)];
        for (index, statement) in block.statements.iter().enumerate() {
            if let Some(join) = self.graph.joins.get(&(expr.id, index)) {
                self.meet(&mut parts, join);
                parts.push((join.piece, self.restored(join.piece, expr)));
            }
            self.piece = self.graph.piece_of.get(&(expr.id, index)).copied().unwrap_or(parts[0].0);
            let current = parts
                .iter()
                .rposition(|(piece, _)| *piece == self.piece)
                .expect("a statement follows a piece of its block");
            if block.keeps_tail && index + 1 == block.statements.len() {
                self.end_with_tail(&mut parts[current].1, statement, expr.span);
                break;
            }
            let mut resumed = self.cut_statement(statement).into_iter();
            parts[current].1.extend(resumed.next().into_iter().flat_map(|(_, entry)| entry));
            for (piece, code) in resumed {
                parts.push((piece, self.restored(piece, expr).into_iter().chain(code).collect()));
            }
        }
        parts
    }

    /// Makes `code` a block that ends with the value of `delivery`, and delivers that instead.
    fn end_with_tail(&mut self, code: &mut Lines, delivery: &Stmt, braces: Span) {
        let Stmt::Expr(whole, _) = delivery else { unreachable!("it delivers a value") };
        let children = whole.kind.children();
        let tail = self.printed(|emitter| emitter.expr(children[0]));
        let around = Template::of(1, |block| {
            let whole = match whole.as_op() {
                Some(op) => {
                    let rest = children[1..].iter().map(|place| self.expr(place));
                    op.template.fill(&block.iter().cloned().chain(rest).collect::<Vec<_>>())
                }
                None => self.jump(Jump::Return, Some(block[0].clone()), whole.span),
            };
            quote!(#whole;)
        });
        // With the user's span the block has the user's edition, and would be warned of if needless.
        let mut lines = std::mem::take(code);
        let declares = |line: &Line| matches!(line, Line::Code(_));
        let span = if lines.iter().any(declares) { braces } else { near(braces) };
        lines.push(Line::Code(Code { end: End::MayDiverge, ..tail }));
        code.push(Line::Block(lines::Block {
            around: Some(around),
            span,
            ..lines::Block::of(lines)
        }));
    }

    fn cut_statement(&mut self, statement: &Stmt) -> Parts {
        let piece = self.piece;
        match statement {
            Stmt::Let(this) if statement.suspends() => {
                let otherwise = this.otherwise.as_ref().expect("only its `else` can suspend");
                let mut parts = self.cut(otherwise);
                for (index, (_, part)) in parts.iter_mut().enumerate() {
                    let otherwise = lines::tidied(std::mem::take(part));
                    let block = lines::braced(&otherwise, near(this.span));
                    self.piece = piece;
                    let mut code = match index {
                        0 => self.printed(|emitter| emitter.let_statement(this, Some(block))),
                        _ => self.printed(|_| quote!(let _: co_rt::Infallible = #block;)),
                    };
                    code.targets.extend(lines::targets(&otherwise));
                    part.push(Line::Code(Code { declares: Declares::Locals, ..code }));
                }
                parts
            }
            Stmt::Let(this) if self.is_declared_in_vain(this) => vec![(piece, Vec::new())],
            Stmt::Expr(test, _) if test.is_stop_test() && self.layout.relays.skips_stop(piece) => {
                vec![(piece, Vec::new())]
            }
            Stmt::Expr(expr, _) if expr.suspends || self.is_open(expr) => self.cut(expr),
            _ => {
                let code = self.printed(|emitter| emitter.statement(statement));
                let (declares, end) = (declared_by(statement), end_of(statement));
                vec![(piece, vec![Line::Code(Code { declares, end, ..code })])]
            }
        }
    }

    /// Whether a statement that does not suspend is written as lines, so that it can be tidied.
    fn is_open(&self, expr: &Expr) -> bool {
        let is_simple = matches!(
            &expr.kind,
            Kind::Block(Block { tail: None, unsafety: None, .. })
                | Kind::Jump(Jump::Break(_) | Jump::Continue(_), None)
        );
        let edges = [Edge::Before(expr.id), Edge::After(expr.id)];
        is_simple
            && edges.into_iter().all(|edge| !self.layout.fills.contains_key(&(edge, self.piece)))
    }

    /// A block, with what the layout adds after it.
    fn body(&mut self, body: &Expr) -> Parts {
        let entry = self.piece;
        let mut parts = self.cut(body);
        self.add_fills(&mut parts, Edge::After(body.id));
        self.piece = entry;
        parts
    }

    fn cut(&mut self, expr: &Expr) -> Parts {
        let (entry, span) = (self.piece, expr.span);
        match &expr.kind {
            Kind::Block(block) => self.block(block, expr),
            Kind::If { condition, then, otherwise } => {
                let test = self.printed(|emitter| emitter.expr(condition));
                let mut first = declaring(Declares::Locals, self.after_condition(condition));
                let mut parts = self.body(then);
                let others = otherwise.as_ref().map(|otherwise| self.body(otherwise));
                let mut others = others.unwrap_or_default().into_iter();
                let otherwise = match others.next() {
                    Some((_, code)) => code,
                    None => Vec::from_iter(self.fills(Edge::Otherwise(expr.id)).map(Line::code)),
                };
                first.append(&mut parts[0].1);
                parts[0].1.push(Line::If(span, test, first, otherwise));
                parts.into_iter().chain(others).collect()
            }
            Kind::Match { scrutinee, arms } => {
                let scrutinee = self.printed(|emitter| emitter.expr(scrutinee));
                let (mut printed, mut parts) = (Vec::new(), vec![(entry, Vec::new())]);
                for arm in arms {
                    let head = self.printed(|emitter| emitter.arm_head(arm));
                    let mut first = declaring(Declares::Locals, self.after_arm_head(arm));
                    let mut body = self.body(&arm.body).into_iter();
                    first.extend(body.next().into_iter().flat_map(|(_, code)| code));
                    printed.push((head, first));
                    parts.extend(body);
                }
                parts[0].1.push(Line::Match(span, scrutinee, printed));
                parts
            }
            Kind::Loop { target, body, .. } => self.suspending_loop(expr, *target, body),
            Kind::Jump(jump, _) => {
                let code = self.printed(|emitter| emitter.jump(*jump, None, span)).tokens;
                vec![(entry, vec![Line::Jump(Target::Of(*jump), quote!(#code;))])]
            }
            Kind::Suspend(suspension) => self.suspension(suspension, expr),
            _ => unreachable!("nothing else suspends by now"),
        }
    }

    fn suspension(&mut self, suspension: &Suspension, expr: &Expr) -> Parts {
        let (entry, step, child) = (self.piece, step_name(), hygienic("child"));
        let Meeting { piece, exits } = &self.graph.entries[&expr.id];
        let mut code = self.printed(|emitter| emitter.expr(&suspension.operand));
        let operand = std::mem::take(&mut code.tokens);
        let rest = if suspension.is_call {
            (code.tokens, code.declares) = (quote!(let #child = #operand;), Declares::Locals);
            self.go_to(exits[0], *piece)
        } else {
            code.tokens = located(quote!(#step.yields(#operand);), expr.span);
            let suspend = self.jump(Jump::Stop, None, Span::call_site());
            vec![Line::code(self.save(exits[0], *piece)), Line::diverging(quote!(#suspend;))]
        };
        vec![(entry, [Line::Code(code)].into_iter().chain(rest).collect()), (*piece, Vec::new())]
    }

    fn block(&mut self, block: &Block, expr: &Expr) -> Parts {
        let mut parts = self.statements(block, expr, Vec::new());
        self.add_fills(&mut parts, Edge::Otherwise(expr.id));
        for (_, code) in parts.iter_mut().filter(|_| !block.transparent) {
            let label =
                block.target.map(Jump::Break).map(|jump| (Target::Of(jump), self.label(jump)));
            let around = block.unsafety.map(|word| {
                Template::default().tokens(quote!(#[allow(unused_unsafe)] #word)).operand(0)
            });
            let whole = lines::Block::of(std::mem::take(code));
            code.push(Line::Block(lines::Block { label, around, span: near(expr.span), ..whole }));
        }
        parts
    }

    fn suspending_loop(&mut self, expr: &Expr, target: TargetId, body: &Expr) -> Parts {
        let Meeting { piece, exits } = &self.graph.entries[&expr.id];
        let entry = (self.piece, self.go_to(exits[0], *piece));
        self.piece = *piece;
        let mut parts = self.body(body);
        self.add_label(&mut parts, Jump::Continue(target), self.program.has_unknown_macro);
        self.meet(&mut parts, &self.graph.repeats[&body.id]);
        self.add_label(&mut parts, Jump::Break(target), false);
        parts.insert(0, entry);
        parts
    }
}

fn declaring(declares: Declares, code: TokenStream) -> Lines {
    Vec::from_iter((!code.is_empty()).then(|| Line::declaring(declares, code)))
}
