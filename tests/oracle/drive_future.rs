// Runs the programs as `async fn`s.

use std::future::Future;

macro_rules! yield_ { ($value:expr) => { { let value = $value; suspend(value) }.await }; }
// The temporaries of an operand end before the suspension, unless they are lent to the child.
macro_rules! yield_from {
    ($name:ident(&Guard($id:expr), $n:expr)) => { { let lent = Guard($id); $name(&lent, $n).await } };
    ($child:expr) => { { let child = $child; child }.await };
}
macro_rules! defer { ($($cleanup:tt)*) => { let _cleanup = Cleanup(|| { $($cleanup)* }); }; }

struct Cleanup<F: FnMut()>(F);

impl<F: FnMut()> Drop for Cleanup<F> {
    fn drop(&mut self) {
        if !std::thread::panicking() { self.0() }
    }
}

fn wait(n: i32) -> Option<i32> { log!("yield {n}"); None }

fn suspend(value: impl Into<Option<i32>>) -> impl Future<Output = ()> {
    value.into().inspect(|n| log!("yield {n}"));
    let mut resumed = false;
    std::future::poll_fn(move |_| if std::mem::replace(&mut resumed, true) { std::task::Poll::Ready(()) } else { std::task::Poll::Pending })
}

async fn child(guard: Guard, n: i32) -> i32 { if n % 3 != 0 { yield_!(n); } guard.peek() }
use child as script_child;

fn drive(future: impl Future<Output = i32>, limit: usize) -> usize {
    let mut future = Box::pin(future);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    (0..limit).take_while(|_| future.as_mut().poll(&mut context).map(|n| log!("return {n}")).is_pending()).count()
}

macro_rules! future { ($($function:tt)*) => { async $($function)* }; }
fn pause(n: i32) -> i32 { n }
borrowers!(future, peeker, adder, walker, counter, grow, each, speller);
borrowers!(future, script_peeker, script_adder, script_walker, script_counter, script_grow, script_each, script_speller);
