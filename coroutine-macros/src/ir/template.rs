//! The tokens of an operation, with a hole for each operand.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use crate::syntax::tokens::group;

/// Stands for an operand while a template is being written. Its number follows.
const HOLE: &str = "__coroutine_operand_";

#[derive(Clone, Default)]
pub struct Template(Vec<Part>);

#[derive(Clone)]
enum Part {
    Tokens(TokenStream),
    Operand(usize),
    Group(Delimiter, Span, Template),
    /// A field of a struct literal that was written without a value.
    Shorthand(Ident, usize),
    /// The arguments of a macro as they were written, and the number of operands that they hold.
    Arguments(TokenStream, usize),
}

impl Template {
    /// What `write` makes of that many holes.
    pub fn of(operands: usize, write: impl FnOnce(&[TokenStream]) -> TokenStream) -> Self {
        let hole = |index| Ident::new(&format!("{HOLE}{index}"), Span::call_site());
        let holes: Vec<_> = (0..operands).map(|index| hole(index).into_token_stream()).collect();
        match write(&holes) {
            tokens if operands == 0 => Self::default().tokens(tokens),
            tokens => Self::read(tokens),
        }
    }

    fn read(tokens: TokenStream) -> Self {
        let (mut template, mut run) = (Self::default(), Vec::new());
        for token in tokens {
            let part = match &token {
                TokenTree::Ident(name) => name
                    .to_string()
                    .strip_prefix(HOLE)
                    .and_then(|n| n.parse().ok())
                    .map(Part::Operand),
                TokenTree::Group(inner) => Some(Self::read(inner.stream()))
                    .filter(|content| content.0.iter().any(|part| !matches!(part, Part::Tokens(_))))
                    .map(|content| Part::Group(inner.delimiter(), inner.span(), content)),
                _ => None,
            };
            match part {
                Some(part) => template = template.run(&mut run).with(part),
                None => run.push(token),
            }
        }
        template.run(&mut run)
    }

    fn run(self, run: &mut Vec<TokenTree>) -> Self {
        if run.is_empty() { self } else { self.tokens(run.drain(..).collect()) }
    }

    fn with(mut self, part: Part) -> Self {
        self.0.push(part);
        self
    }

    pub fn tokens(self, tokens: TokenStream) -> Self {
        self.with(Part::Tokens(tokens))
    }

    pub fn operand(self, index: usize) -> Self {
        self.with(Part::Operand(index))
    }

    /// These operands, with commas between them.
    pub fn operands(self, indices: std::ops::Range<usize>) -> Self {
        let first = indices.start;
        indices.fold(self, |all, index| {
            if index > first { all.tokens(quote!(,)) } else { all }.operand(index)
        })
    }

    pub fn group(self, delimiter: Delimiter, span: Span, content: Self) -> Self {
        self.with(Part::Group(delimiter, span, content))
    }

    pub fn shorthand(self, field: Ident, index: usize) -> Self {
        self.with(Part::Shorthand(field, index))
    }

    /// `written`, unless the first `operands` have to be printed otherwise.
    pub fn arguments(self, written: TokenStream, operands: usize) -> Self {
        self.with(Part::Arguments(written, operands))
    }

    pub fn fill(&self, operands: &[TokenStream]) -> TokenStream {
        let fill = |part: &Part| match part {
            Part::Tokens(tokens) => tokens.clone(),
            Part::Operand(index) => operands[*index].clone(),
            Part::Group(delimiter, span, content) => {
                group(*delimiter, *span, content.fill(operands))
            }
            Part::Shorthand(field, index) => match &operands[*index] {
                value if *field == value.to_string() => value.clone(),
                value => quote!(#field: #value),
            },
            Part::Arguments(written, count) => {
                // A local that is used in place has gained a `*`.
                let stars = |tokens: &TokenStream| tokens.to_string().matches('*').count();
                let operands = &operands[..*count];
                let printed = quote!(#(#operands),*);
                if stars(&printed) > stars(written) { printed } else { written.clone() }
            }
        };
        self.0.iter().map(fill).collect()
    }
}
