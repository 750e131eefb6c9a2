//! Turns the body's syntax into a [`Program`], with each name tied to its local and each `break`
//! to its loop. Printing the result gives the same code again.

mod children;
mod control;
mod items;
mod macros;
mod operations;
mod sites;
mod subscribe;
mod tween;

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Error, Pat, Type};

use crate::ir::pattern::{self, Pattern};
use crate::ir::{
    Access, Block, Closure, Expr, Kind, Let, Local, LocalId, MacroKind, Points, Program, Role,
    Shape, Stmt, TargetId,
};
use crate::syntax::cfg;
use crate::syntax::signature::{Function, Parameter};
use crate::syntax::site::Site;
use crate::syntax::{tokens, types};

pub fn resolve(function: &Function, body: syn::Block, errors: &mut Vec<Error>) -> Program {
    let mut has_pointers = function.signature.to_token_stream().to_string().contains("unsafe ");
    tokens::each_ident(body.to_token_stream(), &mut |name| {
        let name = name.to_string();
        has_pointers |= name == "unsafe" || name.split('_').any(|word| word == "ptr");
    });
    let program = Program {
        locals: Vec::new(),
        targets: Vec::new(),
        parameters: Vec::new(),
        late_parameters: Vec::new(),
        context: None,
        frame: None,
        body: Expr::block(None, Vec::new()),
        result: None,
        hoisted: Vec::new(),
        capitals: Vec::new(),
        macro_checks: HashMap::new(),
        has_unknown_macro: false,
        has_pointers,
        has_defer: false,
        has_lingering_tail: false,
        subscribes: false,
        tweens: false,
    };
    let mut resolver = Resolver {
        function,
        program,
        errors,
        meanings: HashMap::new(),
        declared: Vec::new(),
        targets: Vec::new(),
        enclosure: None,
        depth: 0,
        mentions: 0,
        before_suspension: 0,
        before_breaks: HashMap::new(),
        loops: Vec::new(),
        indexed: None,
        site: Site::TOP,
        tracks_site: function.uses_serde(),
        labels: HashSet::new(),
    };
    resolver.program.context = function.context.as_ref().and_then(|context| resolver.lent(context));
    resolver.program.frame = function.frame.as_ref().and_then(|frame| resolver.lent(frame));
    let mut statements = Vec::new();
    function.parameters.iter().for_each(|parameter| resolver.parameter(parameter, &mut statements));
    for declaration in function.callback_declarations() {
        let declaration = resolver.let_statement(declaration);
        declaration
            .pattern
            .locals()
            .for_each(|local| resolver.program.locals[local].is_callback = true);
        statements.push(Stmt::Let(Box::new(declaration)));
    }
    let mut body = resolver.block(body);
    if let Kind::Block(block) = &mut body.kind {
        resolver.program.result = block.tail.as_ref().and_then(|tail| tail.local());
        block.is_body = true;
    }
    let (span, tail) = (body.span, Some(Box::new(body)));
    resolver.program.body =
        Expr::new(Kind::Block(Block { statements, tail, ..Block::default() }), span);
    resolver.program
}

enum Meaning {
    Local(LocalId),
    /// A `macro_rules!` of the body, with the locals that its rules name.
    Macro(Vec<(LocalId, Ident)>, MacroKind),
    Item,
}

/// A part of the body that cannot suspend.
#[derive(Clone, Copy, PartialEq)]
enum Enclosure {
    Closure,
    Defer,
    Macro,
}

struct Resolver<'a> {
    function: &'a Function,
    program: Program,
    errors: &'a mut Vec<Error>,
    /// For each name, its meanings from the outermost on, with the hygiene of each.
    meanings: HashMap<String, Vec<(Option<u32>, Meaning)>>,
    declared: Vec<String>,
    /// The enclosing jump targets, and whether each is a loop.
    targets: Vec<(TargetId, bool)>,
    enclosure: Option<Enclosure>,
    /// How many blocks are open.
    depth: usize,
    /// How often locals have been mentioned so far.
    mentions: usize,
    /// The locals before this one were declared before a suspension on some way to here.
    before_suspension: LocalId,
    /// The same at the `break`s to each target.
    before_breaks: HashMap<TargetId, LocalId>,
    /// The heads of the enclosing `for` loops.
    loops: Vec<TokenStream>,
    /// The constants that the outermost loop indexes. They are kept only for saves.
    indexed: Option<crate::syntax::tables::Indexed>,
    /// Where the code that is being resolved stands. It is kept only for saves, and not inside code
    /// that one of our macros stands for.
    site: Site,
    tracks_site: bool,
    labels: HashSet<String>,
}

impl Resolver<'_> {
    fn error(&mut self, span: Span, message: &str) -> Expr {
        self.errors.push(Error::new(span, message));
        Expr::verbatim(TokenStream::new())
    }

    fn scoped<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.declared.len();
        let result = resolve(self);
        for name in self.declared.split_off(outer) {
            self.meanings.get_mut(&name).and_then(Vec::pop);
        }
        result
    }

    fn enclosed<T>(&mut self, enclosure: Enclosure, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.enclosure, std::mem::take(&mut self.targets));
        self.enclosure = Some(enclosure);
        let result = self.aside(|this| this.scoped(resolve)).0;
        (self.enclosure, self.targets) = outer;
        result
    }

    fn declare(&mut self, name: String, span: Span, meaning: Meaning) {
        let meanings = self.meanings.entry(name.clone()).or_default();
        if let Some((_, Meaning::Local(hidden))) = meanings.last()
            && self.enclosure != Some(Enclosure::Closure)
        {
            self.program.locals[*hidden].shadowed = true;
        }
        meanings.push((tokens::hygiene(span), meaning));
        self.declared.push(name);
    }

    fn lookup(&mut self, name: &Ident) -> Option<(LocalId, Ident)> {
        let name = if name == "self" {
            tokens::respanned(&self.function.this, name.span())
        } else {
            name.clone()
        };
        let meanings = self.meanings.get(&name.unraw().to_string())?;
        let hygiene = (meanings.len() > 1).then(|| tokens::hygiene(name.span()));
        let exact = meanings.iter().rfind(|(other, _)| Some(*other) == hygiene);
        let (_, Meaning::Local(local)) = exact.or(meanings.last())? else { return None };
        self.mentions += 1;
        self.program.locals[*local].mentions += 1;
        self.program.locals[*local].last_mention = self.mentions;
        self.program.locals[*local].outlasts_suspension |= *local < self.before_suspension;
        Some((*local, name))
    }

    /// Brings the bindings of `pat` into scope.
    fn bind(&mut self, pat: Pat) -> Pattern {
        self.bind_all(pat, false)
    }

    fn bind_all(&mut self, mut pat: Pat, capitals_too: bool) -> Pattern {
        let (mut bindings, mut constants) = (Vec::<(Ident, LocalId)>::new(), Vec::new());
        pattern::walk(&mut pat, &mut |part| match part {
            Pat::Ident(name) if pattern::looks_constant(name) && !capitals_too => {
                constants.extend((name.ident != "None").then(|| name.ident.clone()));
            }
            Pat::Ident(name) if !bindings.iter().any(|(bound, _)| *bound == name.ident) => {
                let local = self.program.add_local(Local {
                    mutable: name.mutability.is_some() && name.by_ref.is_none(),
                    plain: name.by_ref.is_some(),
                    ..Local::new(name.ident.clone(), Role::User)
                });
                self.declare(
                    name.ident.unraw().to_string(),
                    name.ident.span(),
                    Meaning::Local(local),
                );
                bindings.push((name.ident.clone(), local));
            }
            _ => {}
        });
        self.program.capitals.extend(constants.iter().cloned());
        Pattern { bindings, constants, ..Pattern::without_bindings(pat) }
    }

    fn annotate(&mut self, local: LocalId, ty: &Type) {
        let local = &mut self.program.locals[local];
        (local.plain, local.maybe_large) = (types::is_plain(ty), !types::is_small(ty));
        local.is_long_array = types::is_long_array(ty);
        local.is_owned = !crate::syntax::loans::may_borrow(ty);
        (local.ty, local.is_collection) = (Some(ty.clone()), types::is_collection(ty));
        if let Type::Reference(reference) = types::unwrapped(ty) {
            local.points = if reference.mutability.is_some() {
                Points::Reference { unique: true }
            } else {
                Points::Outside
            };
        }
    }

    fn lent(&mut self, parameter: &Parameter) -> Option<LocalId> {
        let local = self.bind_all(parameter.pattern.clone(), true).single()?;
        self.annotate(local, &parameter.ty);
        self.program.locals[local].role = Role::Lent;
        self.program.locals[local].points = Points::IntoContext;
        Some(local)
    }

    /// Declares a parameter. One with a pattern also needs a statement, as in an `async fn`.
    fn parameter(&mut self, parameter: &Parameter, statements: &mut Vec<Stmt>) {
        if parameter.callback.is_some() {
            let unused =
                Local { plain: true, ..Local::new(parameter.received.clone(), Role::Hidden) };
            let unused = self.program.add_local(unused);
            return self.program.parameters.push(unused);
        }
        let is_name = matches!(parameter.pattern, Pat::Ident(_));
        let pattern = self.bind_all(parameter.pattern.clone(), is_name);
        let whole = pattern.single().unwrap_or_else(|| {
            let name = if is_name {
                self.function.names.fresh("argument")
            } else {
                parameter.received.clone()
            };
            self.program.add_local(Local { mutable: true, ..Local::new(name, Role::Hidden) })
        });
        self.annotate(whole, &parameter.ty);
        if parameter.is_loan && !self.program.locals[whole].mutable {
            self.program.locals[whole].loan = Some(self.program.parameters.len());
        }
        self.program.parameters.push(whole);
        let Local { name, mutable, plain, .. } = &self.program.locals[whole];
        // It has to drop before the variables of an earlier pattern, so it is declared after them.
        if !statements.is_empty() && !plain {
            let same = Expr::verbatim(name.to_token_stream());
            statements.push(Stmt::binding(Pattern::of(name, whole, *mutable), same));
            self.program.late_parameters.push(whole);
        }
        if pattern.single().is_some() || pattern.bindings.is_empty() {
            return;
        }
        for local in pattern.locals() {
            self.program.locals[local].plain |= types::is_plain(&parameter.ty);
        }
        let init = Expr::generated(Kind::Var(whole, self.program.locals[whole].name.clone()));
        statements.push(Stmt::binding(pattern, init));
    }

    fn block(&mut self, block: syn::Block) -> Expr {
        let span = block.brace_token.span.join();
        self.depth += 1;
        let mut result = self.scoped(|this| {
            let items = this.declare_items(&block);
            let mut result = Block { is_written: true, ..Block::default() };
            let (count, outer) = (block.stmts.len(), this.site);
            let heads = if this.tracks_site { sites::heads(&block.stmts) } else { Vec::new() };
            for (index, statement) in block.stmts.into_iter().enumerate() {
                this.enter_statement(&statement, &heads, index, outer);
                if let Some(call) = this.subscription(&statement) {
                    result.statements.extend(this.subscribe(call));
                    continue;
                }
                match this.statement(statement) {
                    Stmt::Expr(tail, None) if index + 1 == count => {
                        result.tail = Some(Box::new(tail))
                    }
                    statement => result.statements.push(statement),
                }
            }
            this.site = outer;
            this.hoist_items(items, &mut result);
            result
        });
        self.depth -= 1;
        result
            .statements
            .retain(|statement| !matches!(statement, Stmt::Item(item) if item.is_empty()));
        Expr::new(Kind::Block(result), span)
    }

    fn statement(&mut self, statement: syn::Stmt) -> Stmt {
        match statement {
            syn::Stmt::Local(local) => Stmt::Let(Box::new(self.let_statement(local))),
            syn::Stmt::Item(item) => self.item(&item),
            syn::Stmt::Macro(call) => self.macro_statement(call),
            syn::Stmt::Expr(syn::Expr::Macro(call), None) if macros::is_defer(&call.mac) => {
                self.defer(&call.mac)
            }
            syn::Stmt::Expr(expr, semicolon) => {
                Stmt::Expr(self.expr(expr), semicolon.map(|token| token.span))
            }
        }
    }

    fn let_statement(&mut self, statement: syn::Local) -> Let {
        self.errors.extend(statement.modifiers.require_empty().err());
        let (pat, ty) = match statement.pat {
            Pat::Type(typed) => (*typed.pat, Some(*typed.ty)),
            pat => (pat, None),
        };
        let (init, otherwise) = statement.init.map(|init| (*init.expr, init.diverge)).unzip();
        let is_long_array = init.as_ref().is_some_and(types::makes_long_array);
        let is_collection = init.as_ref().is_some_and(types::makes_collection);
        let is_owned = is_collection || matches!(init, Some(syn::Expr::Struct(_)));
        let first_inner = self.program.locals.len();
        let init = init.map(|init| self.expr(init));
        let otherwise =
            otherwise.flatten().map(|(_, block)| self.aside(|this| this.expr(*block)).0);
        // `let N = 3;` declares, but `let Unit = Unit;` and `let None = x else` do not.
        let is_name = matches!(&pat, Pat::Ident(name) if otherwise.is_none()
            && !matches!(&init, Some(Expr { kind: Kind::Path(path), .. }) if name.ident == path.to_string()));
        let pattern = self.bind_all(pat, is_name);
        pattern.locals().for_each(|local| self.program.locals[local].first_inner = first_inner);
        if let (Some(local), Some(ty)) = (pattern.single(), &ty) {
            self.annotate(local, ty);
            // Unlike a parameter, it may point to a local.
            if self.program.locals[local].points == Points::Outside {
                self.program.locals[local].points = Points::Reference { unique: false };
            }
        }
        if let Some(local) = pattern.single() {
            self.program.locals[local].is_long_array |= is_long_array;
            self.program.locals[local].is_collection |= is_collection;
            self.program.locals[local].is_owned |= is_owned && ty.is_none();
        }
        Let {
            attributes: statement.attrs,
            span: statement.let_token.span,
            pattern,
            ty,
            init,
            otherwise,
        }
    }

    fn boxed(&mut self, expr: syn::Expr) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    fn expr(&mut self, mut expr: syn::Expr) -> Expr {
        let attributes = cfg::attributes(&mut expr).map(std::mem::take).unwrap_or_default();
        let resolved = self.bare_expr(expr);
        if attributes.is_empty() || resolved.suspends {
            return resolved;
        }
        // Inner attributes would have to go back inside the braces; outside they mean the same.
        let attributes: Vec<_> = attributes.into_iter().map(|attribute| attribute.meta).collect();
        let needs_braces = matches!(resolved.shape(), Some(Shape::Assign | Shape::CompoundAssign));
        Expr::op(Shape::Other, resolved.span, vec![(Access::Value, resolved)], move |parts| {
            let inner = &parts[0];
            if needs_braces {
                quote!(#(#[#attributes])* { #inner; })
            } else {
                quote!(#(#[#attributes])* #inner)
            }
        })
    }

    fn bare_expr(&mut self, expr: syn::Expr) -> Expr {
        use syn::Expr as E;
        match expr {
            E::Block(block) => self.labelled_block(block),
            E::Unsafe(block) => {
                let mut resolved = self.block(block.block);
                if let Kind::Block(inner) = &mut resolved.kind {
                    inner.unsafety = Some(block.unsafe_token);
                }
                resolved
            }
            E::If(branch) => self.branch(branch),
            E::Let(test) => {
                let scrutinee = self.boxed(*test.expr);
                Expr::new(Kind::Let(self.bind(*test.pat), scrutinee), test.let_token.span)
            }
            E::Match(choice) => self.choice(choice),
            E::Loop(_) => self.at(|site| site.within("loop", quote!()), |this| this.any_loop(expr)),
            E::While(ref e) => {
                let head = e.cond.to_token_stream();
                self.at(|site| site.within("while", head), |this| this.any_loop(expr))
            }
            E::ForLoop(ref e) => {
                let (pattern, items) = (e.pat.to_token_stream(), e.expr.to_token_stream());
                self.at(|site| site.in_for_loop(pattern, items), |this| this.any_loop(expr))
            }
            E::Break(_) | E::Continue(_) | E::Return(_) | E::Try(_) => self.jump(expr),
            E::Macro(call) => self.macro_call(call.mac),
            E::Closure(_) | E::Async(_) => self.closure(expr),
            other => self.operation(other),
        }
    }

    fn closure(&mut self, expr: syn::Expr) -> Expr {
        let first_local = self.program.locals.len();
        let (span, by_move, arity, head, body) = self.enclosed(Enclosure::Closure, |this| match expr {
            syn::Expr::Closure(mut closure) => {
                closure.inputs.iter().for_each(|input| _ = this.bind(input.clone()));
                let body = this.expr(std::mem::replace(&mut *closure.body, syn::Expr::PLACEHOLDER));
                let syn::ExprClosure { lifetimes, constness, asyncness, capture, inputs, output, .. } = closure;
                let (open, close) = (closure.inputs_begin, closure.inputs_end);
                let head = quote!(#lifetimes #constness #asyncness #capture #open #inputs #close #output);
                (open.span, capture.is_some(), asyncness.is_none().then_some(inputs.len()), head, body)
            }
            syn::Expr::Async(block) => {
                let mut head = block.async_token.to_token_stream();
                block.capture.to_tokens(&mut head);
                (block.async_token.span, block.capture.is_some(), None, head, this.block(block.block))
            }
            _ => unreachable!("only called for closures and async blocks"),
        });
        let own_locals = first_local..self.program.locals.len();
        let (end, body) = (self.mentions, Box::new(body));
        Expr::new(Kind::Closure(Closure { by_move, arity, own_locals, end, head, body }), span)
    }
}
