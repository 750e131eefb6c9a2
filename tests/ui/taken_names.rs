// What the compiler concludes from a name is checked.

use coroutine_runtime::prelude::*;

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {}
}

mod primitive {
    use super::*;

    #[allow(non_camel_case_types)]
    type u8 = Guard;

    #[co::coroutine]
    fn script(_guard: u8) {
        yield_!();
    }
}

mod variant {
    use super::*;

    enum Lock {
        Some(i32),
    }
    use Lock::Some;

    #[co::coroutine]
    fn script(lock: fn() -> Lock) {
        match lock() {
            Some(_count) => yield_!(),
        }
    }
}

#[allow(non_snake_case)]
fn Wrap(_: &Guard) {}

#[co::coroutine]
fn constructor(make: fn() -> Guard) {
    let _wrapped = Wrap(&make());
    yield_!();
}

struct Session<'a>(&'a mut i32, Guard);

fn open(count: &mut i32) -> Session<'_> {
    Session(count, Guard)
}

#[co::coroutine]
fn destructor(#[context] count: &mut i32) {
    let _session = open(count);
    yield_!();
}

#[co::coroutine]
fn inferred_late() {
    let mut _best = None;
    yield_!();
    _best = Some(String::new());
}

#[co::coroutine]
fn moved_in_a_condition(guard: Option<Guard>, is_wanted: bool) {
    if let Some(_guard) = guard && is_wanted {}
    yield_!();
}

fn main() {}
