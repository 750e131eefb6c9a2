//! The machines as one would write them for speed. A chain of calls is flattened.

use crate::Resume;

#[derive(Clone, Copy)]
enum At {
    Start,
    First,
    Second,
}

pub fn counter() -> impl Resume {
    let (mut at, mut count) = (At::Start, 0u32);
    move |_| {
        count = if let At::Start = at { 0 } else { count.wrapping_add(1) };
        at = At::First;
        count
    }
}

pub fn nested_loops() -> impl Resume {
    let (mut at, mut row, mut column) = (At::Start, 0u32, 0u32);
    move |_| {
        (row, column) = match at {
            At::Start => (0, 0),
            _ if column + 1 < 7 => (row, column + 1),
            _ if row + 1 < 5 => (row + 1, 0),
            _ => (0, 0),
        };
        at = At::First;
        row * column
    }
}

pub fn sent_values() -> impl Resume {
    let (mut at, mut total) = (At::Start, 0u32);
    move |input| {
        total = if let At::Start = at { 0 } else { total.wrapping_add(input) };
        at = At::First;
        total
    }
}

pub fn large_local() -> impl Resume {
    let (mut at, mut table, mut index) = (At::Start, [0u32; 1024], 0);
    move |_| {
        match at {
            At::Start => table = [1; 1024],
            At::First => {
                at = At::Second;
                return table[index ^ 1];
            }
            At::Second => index = (index + 17) % 1024,
        }
        table[index] = table[index].wrapping_add(1);
        at = At::First;
        table[index]
    }
}

/// The innermost call yields 0 to 15, and each returns.
pub fn calls_1() -> impl Resume {
    let (mut at, mut next) = (At::Start, 0);
    move |_| {
        next = if matches!(at, At::Start) || next == 15 { 0 } else { next + 1 };
        at = At::First;
        next
    }
}

pub use {calls_1 as calls_8, calls_1 as calls_32};
