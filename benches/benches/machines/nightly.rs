use std::ops::{Coroutine, CoroutineState};
use std::pin::Pin;

use crate::Resume;

trait Machine: Coroutine<u32, Yield = u32, Return = ()> + Unpin {}
impl<M: Coroutine<u32, Yield = u32, Return = ()> + Unpin> Machine for M {}

fn drive(mut machine: impl Machine) -> impl Resume {
    move |input| match Pin::new(&mut machine).resume(input) {
        CoroutineState::Yielded(value) => value,
        CoroutineState::Complete(()) => unreachable!(),
    }
}

macro_rules! machine {
    ($($body:tt)*) => { #[coroutine] |_: u32| { $($body)* } };
}

macro_rules! call {
    ($callee:ident) => {
        let mut child = $callee();
        while let CoroutineState::Yielded(value) = {
            let state = Pin::new(&mut child).resume(0);
            state
        } {
            yield value;
        }
    };
}

pub fn counter() -> impl Resume {
    drive(machine! {
        let mut count = 0u32;
        loop {
            yield count;
            count = count.wrapping_add(1);
        }
    })
}

pub fn nested_loops() -> impl Resume {
    drive(machine! {
        loop {
            for row in 0..5 {
                for column in 0..7 {
                    yield row * column;
                }
            }
        }
    })
}

pub fn sent_values() -> impl Resume {
    drive(machine! {
        let mut total = 0u32;
        loop {
            total = total.wrapping_add(yield total);
        }
    })
}

pub fn large_local() -> impl Resume {
    drive(machine! {
        let (mut table, mut index) = ([1u32; 1024], 0);
        loop {
            table[index] = table[index].wrapping_add(1);
            yield table[index];
            yield table[index ^ 1];
            index = (index + 17) % 1024;
        }
    })
}

fn leaf() -> impl Machine {
    machine! {
        for number in 0..16 {
            yield number;
        }
    }
}

macro_rules! caller {
    ($caller:ident, $callee:ident) => {
        fn $caller() -> impl Machine {
            machine! { call!($callee); }
        }
    };
}
crate::chain!(caller);

macro_rules! roots {
    ($($workload:ident $callee:ident)*) => {$(
        pub fn $workload() -> impl Resume {
            drive(machine! { loop { call!($callee); } })
        }
    )*};
}
roots!(calls_1 leaf calls_8 c7 calls_32 c31);
