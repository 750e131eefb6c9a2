//! Describes a suspension by what it is and what is around it, so that a save finds it again after
//! a patch. The runtime's `site.rs` reads these descriptions. They are part of the save format.

use std::collections::HashMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::syntax::fingerprint::Fingerprint;

/// The hashes of some code: with the values of its literals, and without. Neither depends on the
/// braces, commas and semicolons that rustfmt adds and removes.
#[derive(Clone, Copy)]
pub struct Code {
    pub text: Fingerprint,
    pub shape: Fingerprint,
}

impl Code {
    pub const EMPTY: Self = Self { text: Fingerprint::EMPTY, shape: Fingerprint::EMPTY };

    pub fn word(self, word: &str) -> Self {
        Self { text: self.text.text(word), shape: self.shape.text(word) }
    }

    pub fn add(self, tokens: TokenStream) -> Self {
        let tokens = unformatted(tokens);
        Self { text: exact(self.text, tokens.clone()), shape: self.shape.code(tokens) }
    }

    /// A statement as far as its first block, so that a change inside that is no change to it.
    pub fn head(statement: TokenStream) -> Self {
        let is_block = |token: &_| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        Self::EMPTY.add(statement.into_iter().take_while(|token| !is_block(token)).collect())
    }
}

fn unformatted(tokens: TokenStream) -> TokenStream {
    let keep = |token| match token {
        TokenTree::Punct(punct) if ",;".contains(punct.as_char()) => TokenStream::new(),
        TokenTree::Group(group) => match (group.delimiter(), unformatted(group.stream())) {
            (Delimiter::Brace | Delimiter::None, inner) => inner,
            (delimiter, inner) => crate::syntax::tokens::group(delimiter, group.span(), inner),
        },
        other => other.into(),
    };
    tokens.into_iter().map(keep).collect()
}

fn exact(hash: Fingerprint, tokens: TokenStream) -> Fingerprint {
    tokens.into_iter().fold(hash, |hash, token| match token {
        TokenTree::Group(group) => exact(hash.text("("), group.stream()).text(")"),
        other => hash.text(&other.to_string()),
    })
}

/// Whether a loop over `head` may keep a position in text or items that are written there.
fn has_table(head: TokenStream) -> bool {
    head.into_iter().any(|token| match token {
        TokenTree::Group(group) => {
            group.delimiter() == Delimiter::Bracket || has_table(group.stream())
        }
        TokenTree::Literal(literal) => literal.to_string().ends_with(['"', '#']),
        _ => false,
    })
}

/// Where some code stands in its function.
#[derive(Clone, Copy)]
pub struct Site {
    /// The conditions, arms and loops that lead to it.
    pub path: Code,
    /// The heads of its statement and of those on either side.
    pub own: Code,
    pub before: Fingerprint,
    pub after: Fingerprint,
    /// How many equal statements in a row its own is one of, and which of them.
    pub run: Fingerprint,
    /// What gives its state a meaning: the `for` loops around it, and the pending `defer!`s.
    pub duties: Fingerprint,
    /// The statements around it that may hold operands across it.
    pub holders: Fingerprint,
    pub has_clean_up: bool,
}

impl Site {
    pub const TOP: Self = Self {
        path: Code::EMPTY,
        own: Code::EMPTY,
        before: Fingerprint::EMPTY,
        after: Fingerprint::EMPTY,
        run: Fingerprint::EMPTY,
        duties: Fingerprint::EMPTY,
        holders: Fingerprint::EMPTY,
        has_clean_up: false,
    };

    pub fn within(self, word: &str, head: TokenStream) -> Self {
        Self { path: self.path.word(word).add(head), ..self }
    }

    pub fn in_for_loop(self, pattern: TokenStream, items: TokenStream) -> Self {
        let code = Code::EMPTY.add(pattern.clone()).add(items.clone());
        let head = if has_table(items.clone()) { code.text } else { code.shape };
        Self { duties: self.duties.and(head), ..self.within("for", pattern).within("in", items) }
    }

    pub fn after_defer(self, cleanup: TokenStream) -> Self {
        Self { duties: self.duties.and(Code::EMPTY.add(cleanup).shape), has_clean_up: true, ..self }
    }
}

/// The ends of the saved names of a function's suspensions, given each one's site and what has to
/// stay as it is. `body` is the shape of the whole.
pub fn describe(sites: &[(Site, Fingerprint)], body: Fingerprint) -> Vec<String> {
    // No code at all gives 0.
    let short = |hash: Fingerprint| {
        let hash = hash.0 ^ Fingerprint::EMPTY.0;
        (hash ^ hash >> 32) as u32
    };
    let parts = |site: &Site| [site.path.text, site.own.text, site.before, site.after].map(short);
    // Bit `n` of `mask` is set if part `n` counts.
    let key = |(site, _): &(Site, _), mask: usize| {
        let counted: [_; 4] = std::array::from_fn(|n| (mask >> n & 1 == 1).then(|| parts(site)[n]));
        (site.path.shape.and(site.own.shape).0, counted)
    };
    let mut counts = HashMap::<_, usize>::new();
    // A Bloom filter of the statements of each shape.
    let mut filters = HashMap::<_, u64>::new();
    for site in sites {
        let own = parts(&site.0)[1];
        *filters.entry(key(site, 0)).or_default() |= 1 << (own % 64) | 1 << (own / 64 % 64);
        (0..16).for_each(|mask| *counts.entry(key(site, mask)).or_default() += 1);
    }
    let mut ranks = HashMap::<_, usize>::new();
    let describe = |(index, both @ (site, fixed)): (usize, &(Site, Fingerprint))| {
        let unique =
            (0..16).fold(0, |all, mask| all | u16::from(counts[&key(both, mask)] == 1) << mask);
        // These recognise its neighbours, each by the side that faces away from it.
        let last = index.checked_sub(1).map_or(0, |last| {
            let [_, own, before, _] = parts(&sites[last].0);
            own ^ before.rotate_left(1)
        });
        let next = sites.get(index + 1).map_or(0, |(next, _)| {
            let [_, own, _, after] = parts(next);
            own ^ after.rotate_left(1)
        });
        let kind = fixed.and(site.path.shape).and(site.own.shape).0;
        let ([path, own, before, after], place) =
            (parts(site), short(body.text(&index.to_string())));
        let rank = ranks.entry(key(both, 0b11)).and_modify(|rank| *rank += 1).or_default();
        let twins =
            [short(site.run) as usize, counts[&key(both, 0)], counts[&key(both, 0b11)], *rank];
        let twins = twins.into_iter().fold(0, |all, count| all << 16 | count as u64 & 0xffff);
        let alike = filters[&key(both, 0)];
        format!(
            "{kind:x}_{path:x}_{own:x}_{before:x}_{after:x}_{last:x}_{next:x}_{alike:x}_{twins:x}_{place:x}_{unique:x}"
        )
    };
    sites.iter().enumerate().map(describe).collect()
}
