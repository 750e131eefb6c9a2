// What the random programs call. It is compiled into both of their versions.

thread_local!(static DICE: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });

macro_rules! log { ($($text:tt)*) => { print!("{}; ", format_args!($($text)*)) }; }
macro_rules! bail { ($test:expr) => { if $test { return -7; } }; }

fn roll(sides: u64) -> i32 {
    DICE.set(DICE.get().wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    ((DICE.get() >> 33) % sides) as i32
}

fn flip() -> bool { roll(2) == 0 }
fn mark(n: i32) -> i32 { log!("mark {n}"); n % 50 }
fn risk() { if roll(6) == 0 { panic!() } }
fn eat(guard: Guard) -> i32 { log!("eat {}", guard.0); 1 }
fn both(a: Guard, n: i32, b: Guard) -> i32 { log!("both {} {n} {}", a.0, b.0); 2 }
fn look(guard: &Guard, n: i32) -> i32 { log!("look {} {n}", guard.0); 3 }
fn maybe(n: i32) -> Option<Guard> { flip().then(|| Guard(n)) }
fn choice(n: i32) -> Choice {
    match roll(3) { 0 => Choice::Two(Guard(n), Guard(-n)), 1 => Choice::Named { guard: Guard(n), n }, _ => Choice::Neither }
}

#[derive(Debug)]
struct Guard(i32);
#[derive(Debug)]
enum Choice { Two(Guard, Guard), Named { guard: Guard, n: i32 }, Neither }
#[derive(Debug, Default)]
struct World { total: i32 }

impl Guard {
    fn peek(&self) -> i32 { log!("peek {}", self.0); 4 }
    fn add(&mut self, n: i32) -> i32 { log!("add {} {n}", self.0); self.0 += 1000; 5 }
    fn name(&self) -> &str { log!("name {}", self.0); &"abc"[roll(3) as usize..] }
    fn find(&self) -> Option<i32> { flip().then_some(self.0) }
    fn pass<T>(&self, value: T) -> T { value }
    fn spend(self) -> i32 { log!("spend {}", self.0); 6 }
}

impl Drop for Guard {
    fn drop(&mut self) { log!("drop {}", self.0); }
}

impl World {
    fn lock(&mut self, n: i32) -> Guard { self.total += 1; Guard(n) }
    fn total_mut(&mut self) -> Option<&mut i32> { Some(&mut self.total) }
}

/// Calls `run` with a limit on its steps: none, then each that cuts it short.
fn check(mut run: impl FnMut(&mut World, usize) -> usize) {
    for dice in 1..=4 {
        let mut attempt = |limit| {
            DICE.set(dice);
            let mut world = World::default();
            let steps = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(&mut world, limit)));
            println!("{world:?} {:?}", steps.as_ref().ok());
            steps.unwrap_or(3)
        };
        (0..=attempt(60).min(10)).for_each(|limit| _ = attempt(limit));
    }
}

fn print_size<T>(machine: T) {
    println!("{}", size_of::<T>());
    std::mem::forget(machine);
}

struct Kit { list: Vec<Guard>, banner: Guard, maybe: Option<Guard> }

fn kit(n: i32) -> Kit { Kit { list: vec![Guard(n), Guard(-n), Guard(0)], banner: Guard(n + 500), maybe: maybe(n) } }
fn map(n: i32) -> std::collections::BTreeMap<i32, Guard> { [(1, Guard(n)), (2, Guard(-n))].into() }

struct Unit;

impl Drop for Unit {
    fn drop(&mut self) { log!("drop unit"); }
}

/// It has the standard names, and each use of one shows.
struct Fake(Guard);

impl Fake {
    fn get(&self, n: i32) -> Option<Guard> { maybe(mark(n)) }
    fn as_ref(&self) -> Guard { Guard(mark(1)) }
    fn iter(&self) -> std::ops::Range<i32> { 0..mark(2) }
    fn keys(&self) -> std::ops::Range<i32> { 0..mark(2) }
    fn drain(&mut self, _: std::ops::RangeFull) -> Vec<i32> { vec![mark(3)] }
    fn split_at(&self, n: i32) -> (Guard, Guard) { (Guard(mark(n)), Guard(7)) }
    fn take(&self) { mark(4); }
    fn clone(&self) { mark(5); }
}

impl std::ops::Index<usize> for Fake {
    type Output = Guard;
    fn index(&self, _: usize) -> &Guard { mark(6); &self.0 }
}

struct Shell(Guard, (Guard, i32));
struct Inside { deep: Guard }

impl std::ops::Deref for Shell {
    type Target = Inside;
    fn deref(&self) -> &Inside { Box::leak(Box::new(Inside { deep: Guard(mark(8)) })) }
}

/// Declares the children that borrow, with `define!` for each function.
macro_rules! borrowers {
    ($define:ident, $peeker:ident, $adder:ident, $walker:ident, $counter:ident, $grow:ident, $each:ident, $speller:ident) => {
        $define! { fn $peeker(guard: &Guard, n: i32) -> i32 { if n % 3 != 0 { yield_!(pause(n)); } guard.peek() } }
        $define! { fn $adder(guard: &mut Guard, own: Guard) -> i32 { yield_from!(guard.$grow(1)); yield_from!($peeker(&own, 1)) } }
        $define! { fn $walker(guards: &[Guard]) -> i32 { for guard in guards { yield_from!($peeker(guard, roll(3))); } 7 } }
        $define! { fn $counter(count: &mut i32) -> i32 { *count += 1; yield_!(pause(*count)); *count %= 50; 8 } }
        $define! { fn $each(n: i32, mut act: impl FnMut(i32) -> i32) -> i32 { let own = Guard(act(n)); yield_!(pause(n)); act(own.peek()) } }
        $define! { fn $speller(text: &str) -> i32 { for letter in text.chars() { yield_!(pause(letter as i32)); } 9 } }
        impl Guard { $define! { fn $grow(&mut self, n: i32) -> i32 { yield_!(pause(n)); self.add(n) } } }
    };
}
