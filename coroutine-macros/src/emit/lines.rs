//! The statements of a piece, as a tree that can still be tidied before it is printed.
//!
//! Cutting a body into pieces leaves jumps to the next line, and blocks around nothing.

use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Lifetime;

use crate::ir::{Jump, Template};
use crate::syntax::tokens::{group, near};

pub type Lines = Vec<Line>;

pub enum Line {
    Code(Code),
    /// A jump, with the statement that makes it.
    Jump(Target, TokenStream),
    Block(Block),
    /// The keyword's span, the condition, and the two branches.
    If(Span, Code, Lines, Lines),
    /// The keyword's span, the scrutinee, and each arm's head and body.
    Match(Span, Code, Vec<(Code, Lines)>),
}

/// Tokens that stay as they are.
#[derive(Default)]
pub struct Code {
    pub tokens: TokenStream,
    pub declares: Declares,
    pub end: End,
    /// Where the jumps in it go.
    pub targets: Vec<Target>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Declares {
    #[default]
    Nothing,
    Locals,
    /// These are visible in all of their block.
    Items,
}

/// Whether control gets past some code, as rustc sees it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    #[default]
    Continues,
    /// It calls something, which for all that a macro knows never returns.
    MayDiverge,
    Diverges,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// The end of the block that this jump leaves.
    Of(Jump),
    /// The arm of the variant that has just been stored.
    NextArm,
}

pub struct Block {
    pub label: Option<(Target, Lifetime)>,
    /// It keeps its label, so that a `break` hidden in a macro does not compile.
    pub is_sealed: bool,
    /// The statement that it is the only operand of.
    pub around: Option<Template>,
    /// That of its braces.
    pub span: Span,
    pub lines: Lines,
}

impl Block {
    pub fn of(lines: Lines) -> Self {
        Self { label: None, is_sealed: false, around: None, span: Span::call_site(), lines }
    }
}

impl Line {
    pub fn code(tokens: TokenStream) -> Self {
        Self::Code(Code { tokens, ..Code::default() })
    }

    pub fn declaring(declares: Declares, tokens: TokenStream) -> Self {
        Self::Code(Code { tokens, declares, ..Code::default() })
    }

    pub fn diverging(tokens: TokenStream) -> Self {
        Self::Code(Code { tokens, end: End::Diverges, ..Code::default() })
    }

    /// Its own lists of lines, after any one of which control goes on to the next line.
    fn branches(&mut self) -> Vec<&mut Lines> {
        match self {
            Self::Code(_) | Self::Jump(..) => Vec::new(),
            Self::Block(block) => vec![&mut block.lines],
            Self::If(_, _, then, otherwise) => vec![then, otherwise],
            Self::Match(_, _, arms) => arms.iter_mut().map(|(_, body)| body).collect(),
        }
    }
}

/// Where the jumps in `lines` go.
pub fn targets(lines: &[Line]) -> Vec<Target> {
    let of_line = |line: &Line| match line {
        Line::Code(code) => code.targets.clone(),
        Line::Jump(target, _) => vec![*target],
        Line::Block(block) => targets(&block.lines),
        Line::If(_, test, then, otherwise) => {
            [test.targets.clone(), targets(then), targets(otherwise)].concat()
        }
        Line::Match(_, scrutinee, arms) => {
            let of_arm =
                |(head, body): &(Code, Lines)| [head.targets.clone(), targets(body)].concat();
            scrutinee.targets.iter().copied().chain(arms.iter().flat_map(of_arm)).collect()
        }
    };
    lines.iter().flat_map(of_line).collect()
}

fn end(lines: &[Line]) -> End {
    match lines.last() {
        None => End::Continues,
        Some(Line::Code(code)) => code.end,
        Some(Line::Jump(..)) => End::Diverges,
        Some(Line::Block(block)) => match &block.label {
            Some((own, _)) if targets(&block.lines).contains(own) => End::Continues,
            _ => end(&block.lines),
        },
        Some(Line::If(_, _, then, otherwise)) => end(then).min(end(otherwise)),
        Some(Line::Match(_, _, arms)) => {
            arms.iter().map(|(_, body)| end(body)).min().unwrap_or(End::Diverges)
        }
    }
}

/// Adds generated lines, of which rustc must not say that they are unreachable.
pub fn append(lines: &mut Lines, generated: Lines) {
    if end(lines) == End::Continues {
        return lines.extend(generated);
    }
    let around = Some(Template::default().tokens(quote!(#[allow(unreachable_code)])).operand(0));
    lines.push(Line::Block(Block { around, ..Block::of(generated) }));
}

/// Removes the jumps to `target` that are the last thing that `lines` do.
fn fall_through(lines: &mut Lines, target: Target) {
    if lines.pop_if(|last| matches!(last, Line::Jump(to, _) if *to == target)).is_none() {
        let branches = lines.last_mut().map(Line::branches).unwrap_or_default();
        branches.into_iter().for_each(|branch| fall_through(branch, target));
    }
}

fn declares(lines: &[Line]) -> Declares {
    let of_line =
        |line: &Line| if let Line::Code(code) = line { code.declares } else { Declares::Nothing };
    lines.iter().map(of_line).max().unwrap_or_default()
}

/// Removes the labels, braces and `else`s that make no difference.
pub fn tidied(lines: Lines) -> Lines {
    let (mut tidy, count) = (Vec::new(), lines.len());
    for (index, mut line) in lines.into_iter().enumerate() {
        if let Line::Block(Block { label: label @ Some(_), is_sealed: false, lines, .. }) =
            &mut line
        {
            label.take_if(|(own, _)| {
                fall_through(lines, *own);
                !targets(lines).contains(own)
            });
        }
        line.branches().into_iter().for_each(|branch| *branch = tidied(std::mem::take(branch)));
        // The locals of a last block go just before those of the block around it, braces or not.
        let allowed = if index + 1 == count { Declares::Locals } else { Declares::Nothing };
        match line {
            Line::Block(Block { label: None, around: None, lines, .. })
                if declares(&lines) <= allowed =>
            {
                tidy.extend(lines);
            }
            Line::If(span, test, then, otherwise)
                if end(&then) == End::Diverges
                    && declares(&otherwise) <= allowed
                    && end(&otherwise) < End::Diverges =>
            {
                tidy.push(Line::If(span, test, then, Vec::new()));
                tidy.extend(otherwise);
            }
            line => tidy.push(line),
        }
    }
    tidy
}

pub fn braced(lines: &[Line], span: Span) -> TokenStream {
    group(Delimiter::Brace, span, quote!(#(#lines)*))
}

impl ToTokens for Line {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let branch = |lines, span: &Span| braced(lines, near(*span));
        tokens.extend(match self {
            Self::Code(Code { tokens, .. }) | Self::Jump(_, tokens) => tokens.clone(),
            Self::Block(Block { label, around, span, lines, .. }) => {
                let (label, block) = (label.iter().map(|(_, label)| label), braced(lines, *span));
                let block = around.iter().fold(block, |block, around| around.fill(&[block]));
                quote!(#(#label:)* #block)
            }
            Self::If(span, Code { tokens: test, .. }, then, otherwise) => {
                let otherwise = match &otherwise[..] {
                    [] => None,
                    [next @ Self::If(..)] => Some(next.to_token_stream()),
                    lines => Some(branch(lines, span)),
                };
                let (then, otherwise) = (branch(then, span), otherwise.iter());
                quote_spanned!(near(*span)=> if #test #then #(else #otherwise)*)
            }
            Self::Match(span, Code { tokens: scrutinee, .. }, arms) => {
                let heads = arms.iter().map(|(head, _)| &head.tokens);
                let bodies = arms.iter().map(|(_, body)| branch(body, span));
                quote_spanned!(near(*span)=> match #scrutinee { #(#heads => #bodies)* })
            }
        });
    }
}
