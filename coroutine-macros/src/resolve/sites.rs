//! Keeps track of where in its function the code that is being resolved stands.

use super::Resolver;
use crate::ir::Expr;
use crate::syntax::fingerprint::Fingerprint;
use crate::syntax::site::{Code, Site};
use quote::ToTokens;

/// The head of each statement, and its place among the equal ones next to it, if there are any.
pub(super) fn heads(statements: &[syn::Stmt]) -> Vec<(Code, Fingerprint)> {
    let heads: Vec<_> = statements.iter().map(|own| Code::head(own.to_token_stream())).collect();
    let runs = heads.chunk_by(|a, b| a.text.0 == b.text.0).flat_map(|run| {
        run.iter().enumerate().map(|(rank, &head)| match run.len() {
            1 => (head, Fingerprint::EMPTY),
            length => (head, Fingerprint::EMPTY.text(&format!("{rank} of {length}"))),
        })
    });
    runs.collect()
}

impl Resolver<'_> {
    /// Resolves code whose site `step` makes out of the present one.
    pub(super) fn at<T>(
        &mut self,
        step: impl FnOnce(Site) -> Site,
        resolve: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.site;
        if self.tracks_site {
            self.site = step(outer);
        }
        let result = resolve(self);
        self.site = outer;
        result
    }

    /// Resolves code that one of our macros stands for.
    pub(super) fn generated(&mut self, code: syn::Expr) -> Expr {
        let outer = std::mem::take(&mut self.tracks_site);
        let resolved = self.expr(code);
        self.tracks_site = outer;
        resolved
    }

    /// Moves the site to a statement of a block that stands at `outer`.
    pub(super) fn enter_statement(
        &mut self,
        statement: &syn::Stmt,
        heads: &[(Code, Fingerprint)],
        index: usize,
        outer: Site,
    ) {
        use syn::Expr as E;
        let Some(&(own, run)) = heads.get(index) else { return };
        // rustfmt may put braces around a lone expression, which must not change its site.
        let side = |index: Option<usize>, outer| match index.and_then(|index| heads.get(index)) {
            _ if heads.len() == 1 => outer,
            head => head.map_or(Fingerprint::EMPTY, |(head, _)| head.text),
        };
        let (before, after) =
            (side(index.checked_sub(1), outer.before), side(Some(index + 1), outer.after));
        let is_control = matches!(
            statement,
            syn::Stmt::Expr(
                E::Block(_) | E::If(_) | E::Match(_) | E::Loop(_) | E::While(_) | E::ForLoop(_),
                _
            )
        );
        let holders = match is_control {
            true => outer.holders,
            false => outer.holders.and(Code::EMPTY.add(statement.to_token_stream()).text),
        };
        let run = if is_control || heads.len() == 1 { outer.run } else { run };
        self.site = Site { own, before, after, run, holders, ..self.site };
    }
}
