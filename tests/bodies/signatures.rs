//! What can be a coroutine, and what its machine can do.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use CoroutineState::{Complete, Yielded};
use coroutine_runtime::prelude::*;

#[co::coroutine(yields = u32)]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
fn count(limit: u32) -> &'static str {
    for number in 0..limit {
        yield_!(number);
    }
    "done"
}

fn message(run: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(run)).unwrap_err().downcast().unwrap()
}

#[test]
fn a_generator_is_a_fused_iterator() {
    let mut numbers = count(3);
    assert_eq!(numbers.by_ref().collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!(numbers.next(), None);
}

#[test]
fn resuming_an_ended_machine_names_it() {
    #[co::coroutine(yields = ())]
    fn fragile() {
        yield_!();
        panic!("{}", "broke".to_owned());
    }
    let mut done = count(0);
    assert_eq!(done.resume(()), Complete("done"));
    assert_eq!(message(|| _ = done.resume(())), "coroutine `count` was resumed after it finished");
    let mut broken = fragile();
    assert_eq!(message(|| broken.by_ref().for_each(drop)), "broke");
    assert_eq!(
        message(|| _ = broken.resume(())),
        "coroutine `fragile` was resumed after it panicked"
    );
}

#[test]
fn machines_clone_compare_hash_and_print() {
    let mut machine = count(5);
    machine.next();
    let mut copy = machine.clone();
    assert_eq!(HashSet::from([machine.clone(), copy.clone(), count(5)]).len(), 2);
    assert_eq!(copy.next(), Some(1));
    assert!(copy != machine);
    assert_eq!(
        format!("{machine:?}"),
        format!("count at {}:14, Number {{ cursor: (1..5,) }}", file!())
    );
}

#[test]
fn values_are_sent_in_and_forwarded() {
    #[co::coroutine(yields = usize)]
    fn until_empty(#[context] word: String) -> usize {
        let mut count = 0;
        while !word.is_empty() {
            count += 1;
            yield_!(word.len());
        }
        count
    }
    #[co::coroutine(yields = usize)]
    fn collect(#[context] word: String) -> Vec<String> {
        let mut words = Vec::new();
        for _ in 0..yield_from!(until_empty()) {
            yield_!(0);
            words.push(word);
        }
        words
    }
    let mut machine = collect();
    let states = ["a", "bc", "", "x", "y"].map(|word| machine.resume(word.to_owned()));
    assert_eq!(
        states,
        [Yielded(1), Yielded(2), Yielded(0), Yielded(0), Complete(vec!["x".into(), "y".into()])]
    );
}

#[test]
fn recursion_goes_through_a_box() {
    #[co::coroutine(yields = u32)]
    fn walk(#[context] visits: &mut u32, depth: u32) {
        *visits += 1;
        if depth > 0 {
            yield_from!(walk(depth - 1).boxed());
            yield_!(depth);
            yield_from!(walk(depth - 1).boxed());
        }
    }
    let (mut machine, mut visits) = (walk(2), 0);
    assert_eq!(
        [(); 4].map(|()| machine.resume(&mut visits)),
        [Yielded(1), Yielded(2), Yielded(1), Complete(())]
    );
    assert_eq!(visits, 7);
}

#[test]
fn trait_methods_self_as_the_world_and_lists_of_behaviours() {
    #[derive(Debug)]
    struct Town(Vec<String>);
    #[coroutines]
    trait Visitor: Sized + std::fmt::Debug {
        #[coroutine]
        fn arrive(self, #[context] town: &mut Town) -> usize;
        #[coroutine]
        fn pass(self, #[context] town: &mut Town) -> usize {
            town.0.push(format!("{self:?} passes"));
            yield_from!(self.arrive())
        }
    }
    #[coroutines]
    impl Visitor for u8 {
        #[coroutine]
        fn arrive(self, #[context] _: &mut Town) -> usize {
            yield_from!(Town::greet(self))
        }
    }
    #[coroutines]
    impl Town {
        #[coroutine]
        fn greet(#[context] &mut self, guest: u8) -> usize {
            yield_!();
            self.0.push(format!("hello {guest}"));
            self.0.len()
        }
    }
    let behaviours: Vec<BoxedScript<Town, usize>> =
        vec![1u8.pass().boxed(), Town::greet(2).boxed()];
    let (mut scheduler, mut town) = (Scheduler::new(), Town(Vec::new()));
    behaviours.into_iter().for_each(|behaviour| _ = scheduler.spawn(behaviour));
    (0..2).for_each(|_| scheduler.tick(&mut town, Duration::ZERO));
    assert_eq!(town.0, ["1 passes", "hello 1", "hello 2"]);
}

#[test]
fn a_machine_is_a_field_no_larger_than_a_future() {
    struct Spawner<M> {
        waves: M,
    }
    #[co::coroutine(yields = u64)]
    fn large(seed: u64) {
        let mut table = [seed; 512];
        for round in 0..3 {
            table[round] += 1;
            yield_!(table[0]);
            yield_!(table[1]);
        }
    }
    async fn future(seed: u64) {
        let mut table = [seed; 512];
        for round in 0..3 {
            table[round] += 1;
            crate::suspend(table[0] as i32).await;
        }
    }
    let mut spawner = Spawner { waves: large(1) };
    assert_eq!(spawner.waves.by_ref().collect::<Vec<_>>(), [2, 1, 2, 2, 2, 2]);
    assert!(size_of_val(&spawner) <= size_of_val(&future(1)), "{} bytes", size_of_val(&spawner));
    assert_eq!(size_of_val(&count(1)), 12);
}

#[test]
fn opaque_and_never_return_types() {
    #[co::coroutine(yields = u8)]
    fn forever() -> ! {
        loop {
            yield_!(1);
        }
    }
    #[co::coroutine(yields = u8)]
    fn shown(#[context] prefix: &str, ref tail: String) -> impl std::fmt::Display {
        yield_!(1);
        format!("{prefix}{tail}")
    }
    assert_eq!(forever().take(2).count(), 2);
    let mut machine = shown("b".into());
    _ = machine.resume("");
    assert!(matches!(machine.resume("a"), Complete(text) if text.to_string() == "ab"));
}

/// A type that named its child twice would take hours to compile here.
#[test]
fn a_chain_of_32_calls() {
    macro_rules! chain {
        ($last:ident) => {
            #[co::coroutine(yields = u8)]
            fn $last() {
                yield_!(7);
            }
        };
        ($caller:ident $callee:ident $($rest:ident)*) => {
            #[co::coroutine(yields = u8)]
            fn $caller() {
                yield_from!($callee());
            }
            chain!($callee $($rest)*);
        };
    }
    chain!(a b c d e f g h i j k l m n o p q r s t u v w x y z aa ab ac ad ae af);
    assert_eq!(a().collect::<Vec<_>>(), [7]);
}

#[test]
fn a_method_declared_in_the_body_keeps_its_self() {
    #[co::coroutine(yields = u8)]
    fn machine() {
        struct Wrapper(u8);
        impl Wrapper {
            fn get(&self) -> u8 {
                self.0
            }
        }
        yield_!(Wrapper(4).get());
    }
    assert_eq!(machine().collect::<Vec<_>>(), [4]);
}
