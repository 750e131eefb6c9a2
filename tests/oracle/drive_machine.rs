// Runs the programs as coroutines.

use coroutine_runtime::prelude::*;

fn wait(n: i32) -> Wait { log!("yield {n}"); Wait::next_frame() }

#[co::coroutine(yields = i32)]
fn child(guard: Guard, n: i32) -> i32 { if n % 3 != 0 { yield_!(n); } guard.peek() }

#[co::coroutine]
fn script_child(guard: Guard, n: i32) -> i32 { if n % 3 != 0 { yield_!(wait(n)); } guard.peek() }

fn drive(mut machine: impl Coroutine<coroutine_runtime::Lent<World>, Yield = i32, Return = i32>, world: &mut World, limit: usize) -> usize {
    (0..limit).take_while(|_| match machine.resume(world) {
        CoroutineState::Yielded(n) => { log!("yield {n}"); true }
        CoroutineState::Complete(n) => { log!("return {n}"); false }
    }).count()
}

#[co::coroutine]
fn report(#[context] _: &mut World, script: impl Script<World, Output = i32>) {
    let n = yield_from!(script);
    log!("return {n}");
}

fn drive_script(script: impl Script<World, Output = i32> + 'static, world: &mut World, limit: usize) -> usize {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(report(script));
    let steps = (0..limit).take_while(|_| { scheduler.tick(world, Default::default()); !scheduler.is_empty() }).count();
    scheduler.shutdown(world);
    steps
}

macro_rules! generator { ($($function:tt)*) => { #[co::coroutine(yields = i32)] $($function)* }; }
macro_rules! script { ($($function:tt)*) => { #[co::coroutine] $($function)* }; }
fn pause<T: Pause>(n: i32) -> T { T::of(n) }
trait Pause { fn of(n: i32) -> Self; }
impl Pause for i32 { fn of(n: i32) -> i32 { n } }
impl Pause for Wait { fn of(n: i32) -> Wait { wait(n) } }
borrowers!(generator, peeker, adder, walker, counter, grow, each, speller);
borrowers!(script, script_peeker, script_adder, script_walker, script_counter, script_grow, script_each, script_speller);
