//! Prints the step: one `match` arm for each piece.
//!
//! A piece that begins inside nested blocks opens those blocks again, each with its own locals.
//! So scopes, shadowing and the order of drops stay rustc's business.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use super::{Emitter, hygienic, lent_name, returned_name, step_name};
use crate::flow::{Edge, Meeting, Origin, PieceId};
use crate::tokens::{group, located};
use crate::tree::{Block, Expr, Jump, Kind, Stmt, Suspension, TargetId, id};
use crate::types;

/// What each piece holds of some code. The first is the piece that enters it.
type Parts = Vec<(PieceId, TokenStream)>;

impl Emitter<'_> {
    pub(super) fn step(&mut self) -> TokenStream {
        let (body, state, name) = (&self.program.body, hygienic("state"), self.state.name.clone());
        let Kind::Block(block) = &body.kind else { unreachable!("a body is a block") };
        let first = self.restore(0, id(body));
        let mut parts = if body.suspends {
            self.statements(block, body, first)
        } else {
            vec![(0, [first, self.expr(body)].into_iter().collect())]
        };
        parts.sort_by_key(|(piece, _)| *piece);
        let peeks = self.state.inner.is_some()
            || self.state.variants.iter().any(|variant| variant.child.is_some());
        let arms: Vec<_> =
            parts.into_iter().map(|(piece, code)| self.piece_arm(piece, &code, peeks)).collect();
        let scrutinee =
            if peeks { quote!(#state) } else { quote!(co_rt::replace(#state, #name::Panicked)) };
        let (function, ended) = (self.function.name(), hygienic("ended"));
        let mut step = quote! {
            match #scrutinee {
                #(#arms)*
                #ended => co_rt::resumed_after_end(#function, matches!(#ended, #name::Finished)),
            }
        };
        if self.graph.falls_off {
            let end =
                if self.function.returns_unit() { quote!(return) } else { quote!(co_rt::never()) };
            step.extend(quote!(#[allow(unreachable_code)] #end;));
        }
        if self.graph.pieces.iter().any(|piece| {
            !matches!(
                piece.origin,
                Origin::Start | Origin::Suspension(Suspension { is_call: false, .. })
            )
        }) {
            let label = resume_label();
            step = quote!(#label: loop { #step });
        }
        let (input, witnesses) = (hygienic("input"), self.witnesses());
        let input = self.sent().map(|_| quote!(let mut #input = co_rt::Some(#input);));
        quote!(#input #witnesses #step)
    }

    /// The binding of a context that is passed by value and may be moved.
    fn sent(&self) -> Option<&syn::Pat> {
        self.function
            .context
            .as_ref()
            .filter(|context| !types::is_plain(&context.ty))
            .map(|context| &context.pattern)
    }

    fn piece_arm(&mut self, piece: PieceId, code: &TokenStream, peeks: bool) -> TokenStream {
        let (state, at, name, input) =
            (hygienic("state"), hygienic("at"), self.state.name.clone(), hygienic("input"));
        let (residents, mut own) = self.field_patterns(piece);
        own.extend(self.state.variants[piece].child.as_ref().map(|_| quote!(..)));
        let input = self
            .sent()
            .filter(|_| self.layout.variants[piece].takes_input)
            .map(|pattern| quote!(let #pattern = #input.take().unwrap();));
        let is_resumed = matches!(self.graph.pieces[piece].origin, Origin::Suspension(_));
        let input = (!is_resumed)
            .then(|| quote!(co_rt::unlikely();))
            .into_iter()
            .chain(input)
            .collect::<TokenStream>();
        let whole = self.state.variant(piece, &residents, &own);
        if !peeks {
            let code = braced(quote!(#input #code), Span::call_site());
            return quote!(#whole => #code);
        }
        let (poll, peek) = (self.poll(piece), self.state.peek(piece, Some(&hygienic("child"))));
        let take = match self.state.inner.as_ref().filter(|_| self.layout.variants[piece].in_place)
        {
            Some(inner) => {
                let (variant, shared) = (&self.state.variants[piece].name, self.shared_residents());
                quote! {
                    #[allow(unused_variables)]
                    let #name::Running { #residents #at } = #state else { co_rt::never() };
                    let #inner::#variant { #own } = co_rt::replace(#at, #inner::Stepping) else { co_rt::never() };
                    #shared
                }
            }
            None => {
                quote!(let #whole = co_rt::replace(#state, #name::Panicked) else { co_rt::never() };)
            }
        };
        quote!(#peek => { #input #poll #take #code })
    }

    /// Resumes the child where it is, and goes on only once that has returned.
    fn poll(&mut self, piece: PieceId) -> Option<TokenStream> {
        let ty = self.state.variants[piece].child.as_ref()?.ty.clone();
        let (child, step, returned) = (hygienic("child"), step_name(), returned_name());
        let span = crate::tokens::near(self.graph.pieces[piece].span);
        let context = lent_name(self.function.context.as_ref(), "context");
        let call = match (&self.function.yields, &self.function.context) {
            (None, _) => {
                let frame = lent_name(self.function.frame.as_ref(), "frame");
                let call =
                    hygienic(if self.program.has_defer { "call_unless_stopping" } else { "call" });
                {
                    let arguments = located(quote!(#child, #context, #frame), span);
                    quote!(#step.#call(#arguments))
                }
            }
            (_, None) => quote_spanned!(span=> #step.delegate(#child, ())),
            (_, Some(lent)) => match types::unwrapped(&lent.ty) {
                syn::Type::Reference(syn::TypeReference { lifetime: None, mutability, .. }) => {
                    quote_spanned!(span=> #step.delegate(#child, &#mutability *#context))
                }
                _ => quote_spanned!(span=> #step.delegate(#child, co_rt::Forward(&#context))),
            },
        };
        let call = located(call, span);
        let check = self.derive_check(&ty, &quote_spanned!(span=> *#child), span);
        let suspend = self.jump(Jump::Stop, None, Span::call_site());
        let is_running = self.program.has_defer.then(|| quote!(&& !#step.is_stopping()));
        Some(quote!(#check let #returned = #call; if #returned.is_none() #is_running { #suspend; }))
    }

    /// Leaves for the next piece without suspending.
    fn go_to(&mut self, exit: usize, target: PieceId) -> TokenStream {
        let (save, label, input) = (self.save(exit, target), resume_label(), hygienic("input"));
        let context = lent_name(self.function.context.as_ref(), "context");
        let input = self.layout.variants[target]
            .takes_input
            .then(|| quote!(#input = co_rt::Some(#context);));
        quote!(#save #input continue #label;)
    }

    /// Ends each piece that runs into `meeting`.
    fn meet(&mut self, parts: &mut Parts, meeting: &Meeting) {
        let exits: HashMap<_, _> =
            meeting.exits.iter().map(|&exit| (self.graph.nodes[exit].piece, exit)).collect();
        for (piece, code) in parts {
            let Some(go_to) = exits.get(piece).map(|&exit| self.go_to(exit, meeting.piece)) else {
                continue;
            };
            // A macro cannot tell that a call never returns.
            code.extend(if code.is_empty() {
                go_to
            } else {
                quote!(#[allow(unreachable_code)] { #go_to })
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
            let braced = braced(std::mem::take(code), Span::call_site());
            *code = quote!(#label: #braced);
        }
    }

    fn statements(&mut self, block: &Block, expr: &Expr, first: TokenStream) -> Parts {
        let mut parts = vec![(self.piece, first)];
        for statement in &block.statements {
            if let Some(join) = self.graph.joins.get(&id(statement)) {
                self.meet(&mut parts, join);
                parts.push((join.piece, self.restore(join.piece, id(expr))));
            }
            self.piece = self.graph.piece_of[&id(statement)];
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
                parts.push((piece, [self.restore(piece, id(expr)), code].into_iter().collect()));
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
            if let Some(fills) = self.fills(Edge::After(id(body))) {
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
                    self.fills(Edge::Otherwise(id(expr))).map(|fills| quote!({ #fills }))
                });
                let (then, otherwise) = (&parts[0].1, otherwise.iter());
                let then = if first.is_empty() { then.clone() } else { quote!({ #first #then }) };
                parts[0].1 =
                    quote_spanned!(crate::tokens::near(span)=> if #test #then #(else #otherwise)*);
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
                parts[0].1 =
                    quote_spanned!(crate::tokens::near(span)=> match #scrutinee { #(#printed)* });
                parts
            }
            Kind::Loop { target, body, .. } => self.suspending_loop(expr, *target, body),
            Kind::Suspend(suspension) => {
                let Meeting { piece, exits } = &self.graph.entries[&id(expr)];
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
        self.add_fills(&mut parts, Edge::Otherwise(id(expr)));
        for (piece, code) in parts.iter_mut().filter(|_| !block.transparent) {
            let jump = block
                .target
                .map(Jump::Break)
                .filter(|jump| self.graph.pieces[*piece].jumps.contains(jump));
            let (label, unsafety) =
                (jump.map(|jump| self.label(jump)).into_iter(), block.unsafety.iter());
            let braced = braced(std::mem::take(code), expr.span);
            *code = quote!(#(#label:)* #(#[allow(unused_unsafe)] #unsafety)* #braced);
        }
        parts
    }

    fn suspending_loop(&mut self, expr: &Expr, target: TargetId, body: &Expr) -> Parts {
        let Meeting { piece, exits } = &self.graph.entries[&id(expr)];
        let entry = (self.piece, self.go_to(exits[0], *piece));
        self.piece = *piece;
        let mut parts = self.body(body);
        // In a labelled block, a `break` hidden in a macro is an error, and not one out of our loop.
        self.add_label(&mut parts, Jump::Continue(target), self.program.has_unknown_macro);
        self.meet(&mut parts, &self.graph.repeats[&id(body)]);
        self.add_label(&mut parts, Jump::Break(target), false);
        parts.insert(0, entry);
        parts
    }
}

/// `code` as a block, unless it is one.
fn braced(code: TokenStream, span: Span) -> TokenStream {
    let mut tokens = code.clone().into_iter();
    match (tokens.next(), tokens.next()) {
        (Some(TokenTree::Group(block)), None) if block.delimiter() == Delimiter::Brace => code,
        _ => group(Delimiter::Brace, crate::tokens::near(span), code),
    }
}

fn resume_label() -> syn::Lifetime {
    syn::Lifetime::new("'step", Span::mixed_site())
}
