//! Suspensions inside expressions.

use std::fmt::Write;

#[derive(Debug)]
struct Point {
    x: i32,
    y: i32,
}

macro_rules! ensure {
    ($test:expr) => {
        if !$test {
            return Err("failed");
        }
    };
}

same! {
    an_operand_drops_before_a_later_temporary(world) -> i32 {
        (Guard(1), Guard(2).peek(), yield_from!(ask(3))).1
    }

    an_operand_of_a_tail_drops_after_a_later_temporary(world) -> (Guard, i32, i32) {
        (Guard(1), Guard(2).peek(), yield_from!(ask(3)))
    }

    format_ends_its_own_temporaries(world) -> usize {
        format!("{:?}{}", Guard(1), yield_from!(ask(2))).len() + Guard(3).peek() as usize
    }

    standard_macros(world) -> String {
        let mut text = String::new();
        write!(text, "{} {}", yield_from!(ask(1)), world.hp).unwrap();
        assert!(matches!(yield_from!(ask(2)), 1 | 2 if world.hp == 0));
        assert_ne!(text, yield_from!(ask(3)).to_string(), "{}", yield_from!(ask(4)));
        debug_assert_eq!(yield_from!(ask(5)), 5);
        text
    }

    the_context_as_receiver_and_place(world) {
        world.names.push(yield_from!(ask(1)).to_string());
        world.hp += yield_from!(ask(2));
        world.names[yield_from!(ask(0)) as usize].push('!');
        world.hp = world.hp * yield_from!(ask(3));
    }

    struct_literals_and_ranges(world) -> Point {
        let base = Point { x: yield_from!(ask(1)), y: 2 };
        log(yield_from!(ask(3))..=yield_from!(ask(4)));
        let mut counts = std::collections::BTreeMap::new();
        *counts.entry(yield_from!(ask(5))).or_insert(0) += 1;
        Point { y: yield_from!(ask(6)) + counts[&5], ..base }
    }

    branches_coerce_to_the_annotation(world) {
        let shown: Box<dyn std::fmt::Debug> = if world.hp == 0 { yield_!(1); Box::new(1) } else { Box::new("b") };
        let unit = { yield_!(2); };
        let never: i32 = match world.hp { 0 => { yield_!(3); 4 } _ => { yield_!(4); std::process::abort(); } };
        log((shown, unit, never));
    }

    a_macro_may_hide_a_return(world) -> Result<i32, &'static str> {
        let _guard = Guard(1);
        ensure!(world.hp == 0);
        yield_!(1);
        ensure!(world.hp == 1);
        yield_!(2);
        Ok(3)
    }

    question_marks_with_any_return_type(world) -> Result<Point, Box<dyn std::error::Error>> {
        let x = yield_from!(ask(1)).to_string().parse()?;
        let y = "y".parse::<i32>()? + yield_from!(ask(2));
        Ok(Point { x, y })
    }

    unreachable_code_still_compiles(world) -> i32 {
        let name = String::from("a");
        yield_!(1);
        return 1;
        for _ in 0..name.len() { if world.hp > 0 { yield_!(2); } else { continue; } }
        todo!()
    }

    a_labelled_block_and_a_loop_give_values(world) -> i32 {
        let first = 'found: { for i in 0..3 { if yield_from!(ask(i)) == 1 { break 'found i; } } -1 };
        loop { if world.hp > 1 { break yield_from!(ask(first)); } world.hp += 1; }
    }
}
