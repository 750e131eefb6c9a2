//! Keeps track of where in its function the code that is being resolved stands.

use super::Resolver;
use crate::site::{Code, Site};
use crate::tree::Expr;
use quote::ToTokens;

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
        heads: &[Code],
        index: usize,
        outer: Site,
    ) {
        use syn::Expr as E;
        let Some(&own) = heads.get(index) else { return };
        // rustfmt may put braces around a lone expression, which must not change its site.
        let side = |index: Option<usize>, outer| match index.and_then(|index| heads.get(index)) {
            _ if heads.len() == 1 => outer,
            head => head.unwrap_or(&Code::EMPTY).text,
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
        self.site = Site { own, before, after, holders, ..self.site };
    }
}
