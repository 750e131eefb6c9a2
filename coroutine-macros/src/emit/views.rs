//! Prints what makes a borrow of a local again after a resume, and the checks that allow it.

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Pat;

use super::Emitter;
use crate::analysis::flow::{Event, Piece, Use};
use crate::analysis::ownership::liveness;
use crate::ir::{Expr, LocalId, Points, Recipe, Requirement, Role, View, pattern};
use crate::plan::{Restore, ScopeId};
use crate::syntax::tokens;

impl Emitter<'_> {
    /// Borrows again what `view` borrowed, for those of its variables that this piece needs.
    pub(super) fn remake(&mut self, scope: ScopeId, view: &Rc<View>) -> TokenStream {
        let (program, graph) = (self.program, self.graph);
        let restores = &self.layout.variants[self.piece].restores;
        let is_needed = |name: &Ident| {
            restores.iter().any(|&(other, restore)| {
                let other = &program.locals[graph.scopes[other].local];
                matches!(restore, Restore::Remade { .. })
                    && other.name == *name
                    && other.view.as_ref().is_some_and(|own| Rc::ptr_eq(own, view))
            })
        };
        let checks = self.check_view(scope, view, None);
        let again = self.bind_again(view, tokens::near(self.local(scope).name.span()), is_needed);
        quote!(#checks #again)
    }

    /// The requirements for making `view` again, which only count if the answer `applies` is `Yes`.
    pub(super) fn check_view(
        &mut self,
        scope: ScopeId,
        view: &View,
        applies: Option<&TokenStream>,
    ) -> TokenStream {
        let (span, mut code) = (tokens::near(self.local(scope).name.span()), TokenStream::new());
        let applies = applies.map(|applies| quote!(; if #applies));
        for (check, place) in &view.checks {
            let is_of_place = matches!(
                check,
                Requirement::Transparent | Requirement::Standard | Requirement::Unmoved
            );
            if let (Requirement::Unchanged, Some(key)) = (check, place.local())
                && self.is_changed_under(scope, key)
            {
                let (borrow, key) = (self.local(scope), &self.program.locals[key].name);
                let subject = match borrow.role {
                    Role::User => format!("`{}`", borrow.name),
                    _ => "this borrow".to_owned(),
                };
                let message = format!(
                    "{subject} would have to be looked up again after a suspension, and `{key}` may \
                     have changed by then: look it up by a copy of `{key}`"
                );
                code.extend(syn::Error::new(span, message).into_compile_error());
            }
            let may_have_moved = is_of_place && self.may_be_repointed(scope, place);
            let place = self.expr(place);
            for requirement in check
                .name()
                .into_iter()
                .chain(Requirement::NotRepointed.name().filter(|_| may_have_moved))
            {
                code.extend(quote_spanned!(span=> co_rt::require!(#requirement, #place #applies);));
            }
        }
        code
    }

    /// The `let` that binds those variables of `view` that are needed.
    pub(super) fn bind_again(
        &mut self,
        view: &View,
        span: Span,
        is_needed: impl Fn(&Ident) -> bool,
    ) -> TokenStream {
        let pat = pattern::erased(&view.pattern, |name| {
            !is_needed(&name.ident)
                && (matches!(view.pattern, Pat::Ident(_)) || !pattern::looks_constant(name))
        });
        let (source, ty) = (self.expr(&view.source), view.ty.iter());
        let otherwise = (!matches!(pat, Pat::Ident(_))).then(|| quote!(else { co_rt::never() }));
        quote_spanned!(span=> #[allow(irrefutable_let_patterns, unused_mut, unused_parens)] let #pat #(: #ty)* = #source #otherwise;)
    }

    /// What a variant holds of a local: nothing, if its recipe can make it again.
    pub(super) fn shed(&self, scope: ScopeId) -> TokenStream {
        let (place, recipe) = (self.place(scope), self.local(scope).recipe.as_ref());
        match recipe.filter(|_| self.layout.recipes.contains(&scope)) {
            Some(Recipe { witness, .. }) => quote!(co_rt::like!(#witness).shed(#place)),
            None => place,
        }
    }

    /// The local that [`shed`](Self::shed) has made `saved` of.
    pub(super) fn unshed(&mut self, scope: ScopeId, saved: &Ident) -> TokenStream {
        let local = self.local(scope);
        let Recipe { view, witness, .. } = local.recipe.as_ref().expect("it has been shed");
        let (name, span) = (&local.name, tokens::near(local.name.span()));
        let again = self.bind_again(view, span, |other| other == name);
        quote_spanned!(span=> co_rt::unshed!(#witness, #saved, { #again #name }))
    }

    /// If `place` is a reference, whether it could be pointed elsewhere while the view in `scope`,
    /// which borrows through it, is in use. The borrow checker allows that.
    fn may_be_repointed(&self, scope: ScopeId, place: &Expr) -> bool {
        let Some(root) = place.root().local() else { return false };
        let local = &self.program.locals[root];
        if !local.mutable
            && (place.local().is_some()
                || matches!(local.points, Points::Outside | Points::Reference { unique: false }))
        {
            return false;
        }
        self.is_changed_under(scope, root)
    }

    /// Whether `root` may be changed while the view in `scope` is in use.
    fn is_changed_under(&self, scope: ScopeId, root: LocalId) -> bool {
        let (view, nodes) = (&self.graph.scopes[scope], &self.graph.nodes);
        // A closure that is lent is made again in the child, so the graph only shows it as a borrow.
        let is_lent_out = self.program.locals[root].is_changed_by_child;
        let changes = |node: usize| match nodes[node].event {
            Event::Use { local, how: Use::Borrow, .. } => local == root && is_lent_out,
            Event::Use { local, how, .. } => {
                local == root && !matches!(how, Use::Through | Use::Value)
            }
            _ => false,
        };
        // A child that borrows it uses it at each resume.
        let is_lent = |piece: &&Piece| {
            view.nodes.contains(&piece.cut)
                && piece.origin.branch().is_some_and(|it| it.needs().contains(&view.local))
        };
        let calls = self.graph.pieces.iter().filter(is_lent).map(|piece| piece.cut);
        let uses = calls.chain(view.uses.iter().copied()).collect();
        let live = liveness(self.graph, view, self.local(scope), uses);
        view.nodes.clone().zip(live).any(|(node, is_live)| is_live && changes(node))
    }
}
