use coroutine_runtime::prelude::*;

macro_rules! level {
    () => {
        String::new().len()
    };
}

#[co::coroutine]
fn temporary() {
    if let 0 = level!() {
        yield_!();
    }
}

macro_rules! leave_if {
    ($test:expr) => {
        if $test {
            break;
        }
    };
}

#[co::coroutine]
fn early_break(key: Box<u8>, is_open: bool) {
    loop {
        leave_if!(is_open);
        drop(key);
        break;
    }
    yield_!();
}

mod shadowed {
    use super::*;

    macro_rules! dbg {
        ($value:expr) => {
            ()
        };
    }

    macro_rules! todo {
        () => {
            ()
        };
    }

    #[co::coroutine]
    fn moves_nothing(key: Box<u8>) {
        dbg!(key);
        yield_!();
    }

    #[co::coroutine]
    fn returns(_key: Box<u8>) {
        todo!();
        yield_!();
    }
}

fn main() {}
