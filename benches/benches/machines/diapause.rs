use diapause::{Coroutine, CoroutineState};

use crate::Resume;

/// It has to be started by a call of its own, so the first value waits in `first`.
macro_rules! drive {
    ($machine:expr, $input:pat => $context:expr) => {{
        let mut machine = $machine;
        let mut first = Some(machine.start());
        move |$input| match if first.is_some() {
            first.take().unwrap()
        } else {
            machine.resume($context)
        } {
            CoroutineState::Yielded(value) => value,
            CoroutineState::Complete(()) => unreachable!(),
        }
    }};
}

pub fn counter() -> impl Resume {
    #[diapause::coroutine(yield = u32)]
    fn machine() {
        let mut count: u32 = 0;
        loop {
            yield_!(count);
            count = count.wrapping_add(1);
        }
    }
    drive!(machine(), _ => ())
}

pub fn nested_loops() -> impl Resume {
    #[diapause::coroutine(yield = u32)]
    fn machine() {
        loop {
            for row in 0u32..5u32 {
                for column in 0u32..7u32 {
                    yield_!(row * column);
                }
            }
        }
    }
    drive!(machine(), _ => ())
}

pub fn sent_values() -> impl Resume {
    #[diapause::coroutine(yield = u32, resume = u32)]
    fn machine() {
        let mut total: u32 = 0;
        loop {
            let input = yield_!(total);
            total = total.wrapping_add(input);
        }
    }
    drive!(machine(), input => input)
}

pub fn large_local() -> impl Resume {
    #[diapause::coroutine(yield = u32)]
    fn machine() {
        let mut table: [u32; 1024] = [1; 1024];
        let mut index: usize = 0;
        loop {
            table[index] = table[index].wrapping_add(1);
            yield_!(table[index]);
            yield_!(table[index ^ 1]);
            index = (index + 17) % 1024;
        }
    }
    drive!(machine(), _ => ())
}

#[diapause::coroutine(yield = u32)]
fn leaf() {
    for number in 0u32..16u32 {
        yield_!(number);
    }
}

macro_rules! caller {
    ($caller:ident, $callee:ident) => {
        #[diapause::coroutine(yield = u32)]
        fn $caller() {
            yield_all!($callee());
        }
    };
}
crate::chain!(caller);

macro_rules! roots {
    ($($workload:ident $root:ident $callee:ident)*) => {$(
        #[diapause::coroutine(yield = u32)]
        fn $root() {
            loop {
                yield_all!($callee());
            }
        }

        pub fn $workload() -> impl Resume {
            drive!($root(), _ => ())
        }
    )*};
}
roots!(calls_1 root1 leaf calls_8 root8 c7 calls_32 root32 c31);
