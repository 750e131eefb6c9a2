//! One resume of a machine, beside a hand-written one and other crates'. Each is resumed through a
//! pointer that the optimiser cannot see through, as one that is stored in a game is.
//!
//! `RUSTFLAGS="--cfg nightly" cargo +nightly bench --bench machines` adds rustc's own coroutines.

#![cfg_attr(nightly, feature(coroutines, coroutine_trait, stmt_expr_attributes))]

mod by_hand;
mod diapause;
mod genawaiter;
#[cfg(nightly)]
mod nightly;
mod ours;

use std::hint::black_box;

use divan::Bencher;

const RESUMES: u32 = 1000;

/// Each contender's module has a function for each workload, which makes one of these.
trait Resume: FnMut(u32) -> u32 {}
impl<F: FnMut(u32) -> u32> Resume for F {}

fn time(bencher: Bencher, mut machine: impl Resume, mut expected: impl Resume) {
    assert!((0..RESUMES).all(|input| machine(input) == expected(input)));
    bencher.counter(RESUMES).bench_local(|| {
        (0..RESUMES).fold(0u32, |sum, input| sum.wrapping_add(black_box(&mut machine)(input)))
    });
}

macro_rules! contests {
    ($($workload:ident)*) => {$(
        mod $workload {
            contests!(@each $workload: by_hand ours diapause genawaiter #[cfg(nightly)] nightly);
        }
    )*};
    (@each $workload:ident: $($(#[$condition:meta])? $contender:ident)*) => {$(
        $(#[$condition])?
        #[divan::bench]
        fn $contender(bencher: divan::Bencher) {
            crate::time(bencher, crate::$contender::$workload(), crate::by_hand::$workload());
        }
    )*};
}

contests!(counter nested_loops sent_values large_local calls_1 calls_8 calls_32);

/// Calls `$define!` with each level of a chain of calls and the level below it.
macro_rules! chain {
    ($define:ident) => {
        crate::chain!($define: leaf c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14 c15 c16 c17 c18 c19 c20 c21 c22 c23 c24 c25 c26 c27 c28 c29 c30 c31);
    };
    ($define:ident: $last:ident) => {};
    ($define:ident: $callee:ident $caller:ident $($rest:ident)*) => {
        $define!($caller, $callee);
        crate::chain!($define: $caller $($rest)*);
    };
}
use chain;

fn main() {
    divan::main();
}
