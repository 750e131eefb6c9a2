use coroutine_runtime::prelude::*;

use crate::Resume;

macro_rules! drive {
    ($machine:expr, $input:pat => $context:expr) => {{
        let mut machine = $machine;
        move |$input| match machine.resume($context) {
            CoroutineState::Yielded(value) => value,
            CoroutineState::Complete(()) => unreachable!(),
        }
    }};
}

pub fn counter() -> impl Resume {
    #[co::coroutine(yields = u32)]
    fn machine() {
        let mut count = 0u32;
        loop {
            yield_!(count);
            count = count.wrapping_add(1);
        }
    }
    drive!(machine(), _ => ())
}

pub fn nested_loops() -> impl Resume {
    #[co::coroutine(yields = u32)]
    fn machine() {
        loop {
            for row in 0..5 {
                for column in 0..7 {
                    yield_!(row * column);
                }
            }
        }
    }
    drive!(machine(), _ => ())
}

pub fn sent_values() -> impl Resume {
    #[co::coroutine(yields = u32)]
    fn machine(#[context] input: u32) {
        let mut total = 0u32;
        loop {
            yield_!(total);
            total = total.wrapping_add(input);
        }
    }
    drive!(machine(), input => input)
}

pub fn large_local() -> impl Resume {
    #[co::coroutine(yields = u32)]
    fn machine() {
        let mut table = [1u32; 1024];
        let mut index = 0;
        loop {
            table[index] = table[index].wrapping_add(1);
            yield_!(table[index]);
            yield_!(table[index ^ 1]);
            index = (index + 17) % 1024;
        }
    }
    drive!(machine(), _ => ())
}

#[co::coroutine(yields = u32)]
fn leaf() {
    for number in 0..16 {
        yield_!(number);
    }
}

macro_rules! caller {
    ($caller:ident, $callee:ident) => {
        #[co::coroutine(yields = u32)]
        fn $caller() {
            yield_from!($callee());
        }
    };
}
crate::chain!(caller);

macro_rules! roots {
    ($($workload:ident $callee:ident)*) => {$(
        pub fn $workload() -> impl Resume {
            #[co::coroutine(yields = u32)]
            fn machine() {
                loop {
                    yield_from!($callee());
                }
            }
            drive!(machine(), _ => ())
        }
    )*};
}
roots!(calls_1 leaf calls_8 c7 calls_32 c31);
