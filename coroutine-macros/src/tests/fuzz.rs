//! `MACRO_MUTATIONS=1000000 cargo test --release -p coroutine-macros` tries more.

use fastrand::Rng;
use proc_macro2::{TokenStream, TokenTree};

use crate::syntax::tokens;

const FRAGMENTS: &str = "yield_!() ¦ yield_!(a) ¦ yield_from!(f(a)) ¦ defer!{a;} ¦ wait_until!(a) ¦ return ¦ break ¦ continue ¦ ? ¦ ; ¦ \
    break 'a 1; ¦ 'a: ¦ &mut ¦ & ¦ .iter() ¦ .rev() ¦ .zip(a) ¦ [yield_!()] ¦ let a; ¦ let a = &a; ¦ a = a; ¦ drop(a); ¦ || ¦ move || ¦ \
    && let Some(a) = a ¦ if a {return} ¦ else {yield_!();} ¦ loop {} ¦ match a {} ¦ if yield_from!(a) ¦ ref ¦ _ ¦ .. ¦ self ¦ \
    assert!(yield_from!(a)); ¦ format!(\"{a}\", yield_!()) ¦ m!(a?); ¦ #[cfg(a)] ¦ struct a; ¦ macro_rules! m {() => {a}} ¦ += ¦ .0 ¦ a";

fn mutate(tokens: TokenStream, fragments: &[TokenStream], rng: &mut Rng) -> TokenStream {
    let mut lists = 0;
    tokens::edit_lists(tokens.clone(), &mut |_| lists += 1);
    let mut countdown = rng.usize(1..=lists);
    tokens::edit_lists(tokens, &mut |list| {
        countdown = countdown.wrapping_sub(1);
        if countdown == 0 {
            let start = rng.usize(..=list.len());
            let range = start..list.len().min(start + rng.usize(..3));
            let new: Vec<TokenTree> = match rng.u8(..5) {
                0 => list[rng.usize(..=start)..range.end].to_vec(),
                _ => fragments[rng.usize(..fragments.len())].clone().into_iter().collect(),
            };
            list.splice(range, new);
        }
    })
}

#[test]
fn no_input_makes_it_panic() {
    let count = std::env::var("MACRO_MUTATIONS").map_or(5_000, |count| count.parse().unwrap());
    let fragments: Vec<TokenStream> =
        FRAGMENTS.split('¦').map(|fragment| fragment.parse().unwrap()).collect();
    let without_attribute =
        |source: &str| source.split_once('\n').unwrap().1.parse::<TokenStream>().unwrap();
    let samples: Vec<_> =
        super::samples().iter().map(|(_, source)| without_attribute(source)).collect();
    let (mut rng, mut item, mut lowered) = (Rng::with_seed(1), TokenStream::new(), 0);
    for round in 0..count {
        if round % 100 == 0 {
            item = samples[rng.usize(..samples.len())].clone();
        }
        let mutant = mutate(item.clone(), &fragments, &mut rng);
        let arguments: TokenStream = if rng.bool() { "yields = u8" } else { "" }.parse().unwrap();
        let expansion = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            crate::expand(arguments, mutant.clone())
        }));
        let expansion =
            expansion.unwrap_or_else(|_| panic!("it panicked on: {mutant}")).to_string();
        // Going on from those that were accepted reaches deeper into the passes.
        if !expansion.contains("compile_error") {
            (item, lowered) = (mutant, lowered + 1);
        }
    }
    println!("{count} inputs, {lowered} lowered");
    assert!(lowered > count / 20);
}

/// Each shape is tried ever deeper, on the stack that rustc gives a macro, until it is refused.
#[test]
fn deep_nesting_is_refused_before_the_stack_overflows() {
    let shapes = [
        ("(", ")"),
        ("{ ", "}"),
        ("[1, ", "]"),
        ("!", ""),
        ("&", ""),
        ("1 + ", ""),
        ("a = ", ""),
        ("a && ", ""),
        ("", ".f()"),
        ("", "?"),
        ("", "[0]"),
        ("return ", ""),
        ("|a, b| ", ""),
        ("if a { yield_!() } else ", ""),
        ("loop { defer! {} ", "}"),
        ("match a { _ => ", "}"),
        ("yield_from!(", ")"),
        ("m!(", ")"),
        ("defer! {} ", ""),
        ("a as A<B, ", ">"),
    ];
    let run = move || {
        for (before, after) in shapes {
            let is_refused = |depth: usize| {
                let source = format!(
                    "fn f() {{ {} {{ yield_!() }} {} }}",
                    before.repeat(depth),
                    after.repeat(depth)
                );
                crate::expand(TokenStream::new(), source.parse().unwrap())
                    .to_string()
                    .contains("the limit is")
            };
            let depths = [24, 32, 44, 48, 64, 76, 96, 130, 195, 390, 410];
            assert!(
                !is_refused(12) && depths.into_iter().any(is_refused) && is_refused(2_000),
                "{before}{after}"
            );
        }
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(run).unwrap().join().unwrap();
}
