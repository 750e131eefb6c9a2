//! Names each variant for serde, so that a save fits only a place at which it resumes rightly.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use crate::analysis::flow::{Graph, Origin, PieceId};
use crate::ir::{Local, Role, Suspension};
use crate::syntax::fingerprint::Fingerprint;
use crate::syntax::known::lists;
use crate::syntax::signature::{Function, Parameter};
use crate::syntax::site::{self, Code};

pub struct SavedVariant<'a> {
    /// Each with its local, and whether it is only kept for its destructor.
    pub fields: Vec<(&'a Ident, &'a Local, bool)>,
}

impl SavedVariant<'_> {
    fn with_fields(&self, hash: Fingerprint) -> Fingerprint {
        self.fields.iter().fold(hash, |hash, (name, local, is_slot)| {
            let hash = hash.text(&name.to_string()).text(if *is_slot { "kept" } else { "saved" });
            hash.code(local.ty.to_token_stream())
        })
    }

    /// Whether it holds a part of an expression, which only the code around it gives a meaning.
    fn holds_operands(&self) -> bool {
        self.fields.iter().any(|(_, local, _)| {
            let name = local.name.to_string();
            local.role != Role::User
                && lists(
                    "chosen_arm key operand receiver temporary value",
                    &name.trim_end_matches(char::is_numeric),
                )
        })
    }

    /// What no patch may change under a save.
    fn fixed(&self, Suspension { site, is_call, source, .. }: &Suspension) -> Fingerprint {
        let call = Code::EMPTY.add(if *is_call { source.clone() } else { quote!() }).shape;
        let hash = self.with_fields(site.duties.and(call));
        if self.holds_operands() { hash.and(site.holders).and(site.path.shape) } else { hash }
    }

    /// Its name in format 1. `number` is its kind and its number among those, as in `Yield2`.
    fn old_name(&self, number: &str, suspension: &Suspension, whole: Fingerprint) -> String {
        let Some(label) = &suspension.label else {
            return format!("{number}_{:016x}", self.with_fields(whole).0);
        };
        let call = if suspension.is_call { suspension.source.clone() } else { quote!() };
        let hash = Fingerprint::EMPTY.code(call).code(suspension.loops.clone());
        format!("{}_{:016x}", label.value(), self.with_fields(hash).0)
    }
}

pub struct SavedNames {
    /// For each piece in which a machine can rest: its name, and the one that format 1 gave it.
    names: Vec<Option<(String, Option<String>)>>,
    /// For a binary format, which numbers the variants: likewise.
    fingerprints: [u64; 2],
}

impl SavedNames {
    pub fn new<'a>(
        function: &Function,
        graph: &Graph,
        variants: impl Iterator<Item = SavedVariant<'a>>,
    ) -> Self {
        let add = |hash: Fingerprint, Parameter { pattern, ty, .. }: &Parameter| {
            hash.code(pattern.to_token_stream()).code(ty.to_token_stream())
        };
        let parameters = function.parameters.iter().fold(Fingerprint::EMPTY, add);
        let (variants, body): (Vec<_>, _) = (variants.collect(), function.body.to_token_stream());
        let (whole, mut names) = (parameters.code(body.clone()), vec![None; variants.len()]);
        names[0] = Some((format!("Start_{:016x}", variants[0].with_fields(parameters).0), None));

        let suspensions =
            graph.pieces.iter().enumerate().filter_map(|(piece, at)| match at.origin {
                Origin::Suspension(suspension) => Some((piece, suspension)),
                _ => None,
            });
        let sites: Vec<_> =
            suspensions.clone().map(|(piece, at)| (at.site, variants[piece].fixed(at))).collect();
        let descriptions = site::describe(&sites, Code::EMPTY.add(body).shape);
        let mut counts = [0; 2];
        for (((piece, at), (_, fixed)), description) in suspensions.zip(&sites).zip(descriptions) {
            let kind = usize::from(at.is_call);
            counts[kind] += 1;
            let number = format!("{}{}", ["Yield", "Call"][kind], counts[kind]);
            // The runtime looks for this in the text of a state that it has to refuse.
            let mark = if at.site.has_clean_up { "WithCleanUp" } else { "" };
            let name = match &at.label {
                Some(label) => format!("{}{mark}_{:016x}", label.value(), fixed.0),
                None => format!("{number}{mark}_{description}"),
            };
            names[piece] = Some((name, Some(variants[piece].old_name(&number, at, whole))));
        }
        let paths =
            sites.iter().fold(whole, |hash, (site, fixed)| hash.and(site.path.text).and(*fixed));
        Self { names, fingerprints: [paths.0, whole.0] }
    }

    /// The arguments of `#[serde]` for a variant, or `None` if it is never saved.
    pub fn attribute(&self, piece: PieceId) -> Option<TokenStream> {
        let (name, old) = self.names[piece].as_ref()?;
        let old = old.iter();
        Some(quote!(rename = #name #(, alias = #old)*))
    }

    /// For the runtime's `State`.
    pub fn constants(&self) -> TokenStream {
        let fingerprints = self.fingerprints;
        let names: Vec<_> =
            self.names.iter().map(|names| names.as_ref().map_or("", |(name, _)| name)).collect();
        let names = names.join("\n");
        quote!(const FINGERPRINTS: [u64; 2] = [#(#fingerprints),*]; const SAVED_NAMES: &'static str = #names;)
    }
}
