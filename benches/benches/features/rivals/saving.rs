//! Rivals for saving and inspecting: a list of hand-written machines that derive serde's traits. A
//! state is a number, which no patch may change, and nothing is checked.

use std::hash::{BuildHasher, RandomState};

use divan::Bencher;
use serde::{Deserialize, Serialize};

use crate::SIZES;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
enum Repeat {
    Start { frames: u32 },
    Waiting { frames: u32 },
}

#[derive(Clone, Hash, Serialize, Deserialize)]
struct Sleeper {
    id: u64,
    due: u64,
    machine: Repeat,
}

fn sleepers(size: u32) -> Vec<Sleeper> {
    let sleeper = |frames: u32| Sleeper {
        id: frames.into(),
        due: frames.into(),
        machine: Repeat::Waiting { frames },
    };
    (0..size).map(sleeper).collect()
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 5)]
fn save(bencher: Bencher, size: u32) {
    let all = sleepers(size);
    bencher.bench_local(|| postcard::to_allocvec(&all).unwrap());
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 5)]
fn load(bencher: Bencher, size: u32) {
    let file = postcard::to_allocvec(&sleepers(size)).unwrap();
    bencher.bench_local(|| postcard::from_bytes::<Vec<Sleeper>>(&file).unwrap());
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 5)]
fn checksum(bencher: Bencher, size: u32) {
    let (all, hasher) = (sleepers(size), RandomState::new());
    bencher.bench_local(|| hasher.hash_one(&all));
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 5)]
fn inspect(bencher: Bencher, size: u32) {
    let all = sleepers(size);
    let row = |Sleeper { id, due, machine }: &Sleeper| (*id, *due, format!("{machine:?}"));
    bencher.bench_local(|| all.iter().map(row).collect::<Vec<_>>());
}
