//! What depends on the edition of the user's crate. The oracle compares the order of drops.

#[path = "support/scratch.rs"]
mod scratch;

use scratch::Scratch;

const GUARD: &str = "use coroutine_runtime::prelude::*;
    #[derive(serde::Serialize, serde::Deserialize)] struct Guard(u8);
    impl Guard { fn get(&self) -> Option<u8> { None } }
    impl Drop for Guard { fn drop(&mut self) { print!(\"{} \", self.0); } }";

/// What a program prints, or else its errors.
fn run(edition: &str, name: &str, source: &str) -> String {
    let scratch = Scratch::new(&format!("{name}{edition}"), edition);
    scratch.write("src/main.rs", &format!("{GUARD}\n{source}"));
    let output = scratch.cargo(&["run"]);
    String::from_utf8(if output.status.success() { output.stdout } else { output.stderr }).unwrap()
}

#[test]
fn a_tail_follows_the_edition_and_the_machine_captures_each_lifetime() {
    let source = "macro_rules! peek { () => { Guard(2).get() } }
        #[co::coroutine(yields = &'a str)]
        fn words<'a>(text: &'a str, count: &mut u8) -> Option<u8> {
            let _local = Guard(1);
            yield_!(text);
            *count += 1;
            peek!()
        }
        fn main() { words(&String::new(), &mut 0).for_each(drop); }";
    let printed = ["2018", "2021", "2024"].map(|edition| run(edition, "tail", source));
    assert_eq!(printed, ["1 2 ", "1 2 ", "2 1 "]);
}

#[test]
fn code_that_is_only_edited_keeps_its_edition() {
    let source = "#[co::coroutine(yields = ())]
        fn ask() -> bool { yield_!(); true }
        #[co::coroutine(yields = ())]
        fn script(moved: Guard) {
            let _found = if yield_from!(ask()) { let _local = Guard(1); Guard(2).get() } else { None };
            if let Some(_) = Guard(4).get() { drop(moved) } else { drop(Guard(3)) };
            yield_!();
        }
        fn main() { script(Guard(5)).for_each(drop); }";
    let printed = ["2021", "2024"].map(|edition| run(edition, "edited", source));
    assert_eq!(printed, ["1 2 3 4 5 ", "2 1 4 3 5 "]);
}

#[test]
fn a_saved_machine_refuses_a_guard_that_only_an_old_edition_keeps() {
    let source = "#[co::coroutine(yields = ())] #[derive(Serialize, Deserialize)]
        fn script() { if let Some(_) = Guard(1).get() {} else { yield_!(()); print!(\"end\"); }; }
        use serde::{Deserialize, Serialize};
        fn main() { script().for_each(drop); }";
    assert_eq!(run("2024", "saved", source), "1 end");
    assert!(run("2021", "saved", source).contains("it would drop as in edition 2024"));
}

#[test]
fn a_saved_machine_refuses_a_guard_inside_a_temporary() {
    let run_with = |condition: &str| {
        let source = format!(
            "#[co::coroutine(yields = ())] #[derive(serde::Serialize, serde::Deserialize)]
            fn script() {{ if let Some(_) = {condition} {{}} else {{ yield_!(()); print!(\"end\"); }}; }}
            struct Pair(Guard, Option<u8>);
            fn pair() -> Pair {{ Pair(Guard(1), None) }}
            fn guarded() -> impl Iterator<Item = u8> {{ [Guard(1)].into_iter().filter_map(|g| g.get()) }}
            fn plain() -> impl Iterator<Item = u8> {{ 0..0 }}
            fn main() {{ script().for_each(drop); }}"
        );
        run("2021", "inside", &source)
    };
    for refused in
        ["Some(Guard(1)).as_ref()", "Vec::from([Guard(1)]).first()", "pair().1", "guarded().next()"]
    {
        let errors = run_with(refused);
        assert!(errors.replace('_', " ").contains("would drop as in edition 2024"), "{errors}");
    }
    for accepted in ["plain().next()", "String::new().find('a')", "Vec::<u8>::new().pop()"] {
        assert_eq!(run_with(accepted), "end");
    }
}
