//! Bodies that are hard to lower. Each is compiled as a generator and as an `async fn`, and both
//! have to log the same: run to the end, and dropped at every yield.

#![allow(clippy::all, non_snake_case, unused, reason = "the bodies are odd on purpose")]

use std::cell::RefCell;
use std::task::{Context, Poll, Waker};

use coroutine_runtime::prelude::{Coroutine, CoroutineState};

thread_local!(static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

fn log(what: impl std::fmt::Debug) {
    LOG.with_borrow_mut(|log| log.push(format!("{what:?}")));
}

#[derive(Debug)]
struct Guard(i32);

impl Guard {
    fn peek(&self) -> i32 {
        log(("peek", self.0));
        self.0
    }

    fn spend(self) -> i32 {
        self.0
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        log(("drop", self.0));
    }
}

#[derive(Debug, Default)]
struct World {
    hp: i32,
    names: Vec<String>,
}

async fn suspend(value: i32) {
    log(("yield", value));
    let mut resumed = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut resumed, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

/// The logs of `run` when it may take one step, two steps, and so on until it ends by itself.
fn logs(run: impl Fn(&mut World, usize) -> bool) -> Vec<Vec<String>> {
    let mut logs = Vec::new();
    for limit in 1..200 {
        let mut world = World::default();
        let ended = run(&mut world, limit);
        log(world);
        logs.push(LOG.take());
        if ended {
            assert!(limit > 1, "the body never yields");
            return logs;
        }
    }
    panic!("the body does not end")
}

/// `name(world) -> Type { body }`. In the body, `yield_from!(ask(n))` yields `n` and returns it.
///
/// `children { functions } tests…` gives each body those functions, as coroutines too.
macro_rules! same {
    (children $children:tt $($name:ident($world:ident) $body:block)*) => {
        $(same!(@one $children $name($world) $body);)*
    };
    ($($name:ident($world:ident) $(-> $output:ty)? $body:block)*) => {
        $(same!(@one {} $name($world) $(-> $output)? $body);)*
    };
    (@one {
        $(fn $child:ident$(<$generic:ident: $bound:path>)?($($parameters:tt)*) $(-> $returns:ty)? $code:block)*
        $(impl $owner:ident { $(fn $method:ident($($arguments:tt)*) $method_code:block)* })?
    }
    $name:ident($world:ident) $(-> $output:ty)? $body:block) => {
        #[test]
        fn $name() {
            use $crate::{Context, Coroutine, CoroutineState, Guard, Waker, World, log, logs, suspend};
            let expected = logs(|world, limit| {
                macro_rules! yield_ { ($value:expr) => { { let value = $value; suspend(value) }.await }; }
                macro_rules! yield_from { ($call:expr) => { $call.await }; }
                async fn ask(n: i32) -> i32 { yield_!(n); n }
                $(async fn $child$(<$generic: $bound>)?($($parameters)*) $(-> $returns)? $code)*
                $(#[derive(Debug)] struct $owner(Guard); impl $owner { $(async fn $method($($arguments)*) $method_code)* })?
                async fn body($world: &mut World) $(-> $output)? $body
                let mut future = Box::pin(body(world));
                (0..limit).any(|_| future.as_mut().poll(&mut Context::from_waker(Waker::noop())).map(log).is_ready())
            });
            let actual = logs(|world, limit| {
                #[coroutine_runtime::coroutine(yields = i32)]
                fn ask(n: i32) -> i32 { yield_!(n); n }
                $(#[coroutine_runtime::coroutine(yields = i32)] fn $child$(<$generic: $bound>)?($($parameters)*) $(-> $returns)? $code)*
                $(#[derive(Debug)] struct $owner(Guard); impl $owner {
                    $(#[coroutine_runtime::coroutine(yields = i32)] fn $method($($arguments)*) $method_code)*
                })?
                #[coroutine_runtime::coroutine(yields = i32)]
                fn body(#[context] $world: &mut World) $(-> $output)? $body
                let mut machine = body();
                (0..limit).any(|_| match machine.resume(world) {
                    CoroutineState::Yielded(value) => { log(("yield", value)); false }
                    CoroutineState::Complete(value) => { log(value); true }
                })
            });
            assert_eq!(actual, expected);
        }
    };
}

mod borrows;
mod chosen;
mod closures;
mod collections;
mod expressions;
mod forms;
mod guesses;
mod lending;
mod moves;
mod names;
mod signatures;
