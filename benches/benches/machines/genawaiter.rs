use genawaiter::GeneratorState;
use genawaiter::rc::{Co, Gen};

use crate::Resume;

type Yielder = Co<u32, u32>;

fn drive<F: Future<Output = ()>>(body: impl FnOnce(Yielder) -> F) -> impl Resume {
    let mut machine = Gen::new(body);
    move |input| match machine.resume_with(input) {
        GeneratorState::Yielded(value) => value,
        GeneratorState::Complete(()) => unreachable!(),
    }
}

pub fn counter() -> impl Resume {
    drive(async |co| {
        let mut count = 0u32;
        loop {
            co.yield_(count).await;
            count = count.wrapping_add(1);
        }
    })
}

pub fn nested_loops() -> impl Resume {
    drive(async |co| {
        loop {
            for row in 0..5 {
                for column in 0..7 {
                    co.yield_(row * column).await;
                }
            }
        }
    })
}

pub fn sent_values() -> impl Resume {
    drive(async |co| {
        let mut total = 0u32;
        loop {
            total = total.wrapping_add(co.yield_(total).await);
        }
    })
}

pub fn large_local() -> impl Resume {
    drive(async |co| {
        let (mut table, mut index) = ([1u32; 1024], 0);
        loop {
            table[index] = table[index].wrapping_add(1);
            co.yield_(table[index]).await;
            co.yield_(table[index ^ 1]).await;
            index = (index + 17) % 1024;
        }
    })
}

async fn leaf(co: &Yielder) {
    for number in 0..16 {
        co.yield_(number).await;
    }
}

macro_rules! caller {
    ($caller:ident, $callee:ident) => {
        async fn $caller(co: &Yielder) {
            $callee(co).await;
        }
    };
}
crate::chain!(caller);

macro_rules! roots {
    ($($workload:ident $callee:ident)*) => {$(
        pub fn $workload() -> impl Resume {
            drive(async |co| loop {
                $callee(&co).await;
            })
        }
    )*};
}
roots!(calls_1 leaf calls_8 c7 calls_32 c31);
