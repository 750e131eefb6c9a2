//! Prints a program as an indented tree.

use std::fmt::Write;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident};

use super::{Expr, Head, Kind, Local, Program, Stmt};

pub fn dump(program: &Program) -> String {
    let mut dump = Dump::default();
    for (id, local) in program.locals.iter().enumerate() {
        dump.local(id, local);
    }
    dump.expr("", &program.body);
    dump.text
}

#[derive(Default)]
struct Dump {
    text: String,
    depth: usize,
}

impl Dump {
    /// Writes a line, and `children` under it.
    fn node(&mut self, line: &str, children: impl FnOnce(&mut Self)) {
        writeln!(self.text, "{}{}", "  ".repeat(self.depth), line.trim()).unwrap();
        self.depth += 1;
        children(self);
        self.depth -= 1;
    }

    fn local(&mut self, id: usize, local: &Local) {
        let Local { name, role, points, .. } = local;
        let plain = if local.plain { ", no destructor" } else { "" };
        self.node(&format!("local {id} {name}: {role:?}, {points:?}{plain}"), |this| {
            let recipe = local.recipe.as_ref().map(|recipe| &recipe.view);
            for view in local.view.iter().chain(recipe) {
                this.expr("made again by", &view.source);
                for (requirement, subject) in &view.checks {
                    this.expr(&format!("if {requirement:?}:"), subject);
                }
            }
        });
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Let(this) => {
                self.node(&format!("let {}", this.pattern.pat.to_token_stream()), |dump| {
                    statement.children().into_iter().for_each(|child| dump.expr("", child));
                })
            }
            Stmt::Expr(expr, _) => self.expr("", expr),
            Stmt::Item(item) => self.node(&format!("item {item}"), |_| {}),
            Stmt::Defer(cleanup) => self.expr("defer", cleanup),
            Stmt::Require(requirement, subject) => {
                self.expr(&format!("require {requirement:?}:"), subject);
            }
        }
    }

    fn expr(&mut self, role: &str, expr: &Expr) {
        self.node(&format!("{role} {}", title(expr)), |this| match &expr.kind {
            Kind::Op(op) => {
                op.operands.iter().for_each(|(access, e)| this.expr(&format!("{access:?}"), e));
            }
            Kind::Block(block) => {
                block.statements.iter().for_each(|statement| this.statement(statement));
                block.tail.iter().for_each(|tail| this.expr("tail", tail));
            }
            Kind::Match { scrutinee, arms } => {
                this.expr("", scrutinee);
                for arm in arms {
                    arm.guard.iter().for_each(|guard| this.expr("guard", guard));
                    this.expr(&format!("{} =>", arm.pattern.pat.to_token_stream()), &arm.body);
                }
            }
            Kind::Closure(closure) => this.expr("", &closure.body),
            kind => kind.children().into_iter().for_each(|child| this.expr("", child)),
        });
    }
}

fn title(expr: &Expr) -> String {
    match &expr.kind {
        Kind::Literal(tokens) | Kind::Path(tokens) => tokens.to_string(),
        Kind::Var(local, name) => format!("{name}#{local}"),
        Kind::Op(op) => {
            let hole = |index| format_ident!("_{index}").into_token_stream();
            let holes: Vec<TokenStream> = (0..op.operands.len()).map(hole).collect();
            format!("`{}`", op.template.fill(&holes))
        }
        Kind::Block(block) => {
            block.target.map_or("block".into(), |target| format!("block {target}"))
        }
        Kind::If { .. } => "if".into(),
        Kind::Let(pattern, _) => format!("let {}", pattern.pat.to_token_stream()),
        Kind::Lazy { operator, .. } => operator.to_token_stream().to_string(),
        Kind::Match { .. } => "match".into(),
        Kind::Loop { target, head: Head::Forever, .. } => format!("loop {target}"),
        Kind::Loop { target, head: Head::While(_), .. } => format!("loop {target} while"),
        Kind::Loop { target, head: Head::For(pattern, _), .. } => {
            format!("loop {target} for {}", pattern.pat.to_token_stream())
        }
        Kind::Jump(jump, _) => format!("{jump:?}"),
        Kind::Try(_) => "?".into(),
        Kind::Closure(closure) => closure.head.to_string(),
        Kind::Suspend(suspension) => if suspension.is_call { "call" } else { "yield" }.into(),
    }
}
