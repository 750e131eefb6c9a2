//! Bodies for which the enum or the step takes a form of its own.

use coroutine_runtime::prelude::*;

fn table() -> i32 {
    7
}

same! {
    the_only_suspension_is_a_call(world) -> i32 {
        let outer = Guard(1);
        if world.hp > 0 { return 0; }
        let inner = Guard(2);
        yield_from!(ask(outer.peek())) + inner.peek()
    }

    the_only_suspension_is_a_call_in_nested_loops(world) {
        let outer = Guard(1);
        'rows: for row in 0..4 {
            let inner = Guard(10 + row);
            for column in 0..row {
                if column == 2 { break 'rows; }
                if row == 1 { continue 'rows; }
                world.hp += yield_from!(ask(column));
            }
        }
    }

    yields_that_end_a_loop_share_the_arm_of_its_head(world) {
        let outer = Guard(1);
        for row in 0..3 {
            let mut column = 0;
            while column < 3 {
                column += 1;
                match (row + column) % 3 {
                    0 => yield_!(outer.peek()),
                    1 => { let inner = Guard(column); yield_!(inner.peek()); }
                    _ => yield_!(column),
                }
            }
            yield_!(row);
        }
    }

    an_array_ends_in_the_middle_of_a_piece(world) {
        let guard = Guard(1);
        for round in 0..2 {
            {
                let mut table = [1; 64];
                let first = &table[0];
                yield_!(round);
                table[1] = *first + yield_from!(ask(2));
                yield_!(table[1]);
                world.hp += table[1];
            }
            yield_!(table());
        }
    }

    arrays_live_across_different_yields(world) -> [i32; 40] {
        let (short, name) = ([1; 40], Guard(1));
        let both = [2; 40];
        let mut long = [3; 40];
        yield_!(short[0]);
        long = [both[0] + short[1]; 40];
        yield_!(both[1]);
        let add = move |n: i32| n + both[2];
        yield_!(add(long[0]));
        long
    }
}

#[test]
fn a_long_array_is_used_inside_the_machine() {
    #[co::coroutine(yields = usize)]
    fn addresses(rounds: u32) {
        yield_!(0);
        for _ in 0..rounds {
            let mut table = [0u32; 1024];
            yield_!(0);
            for index in 0..2 {
                table[index] += 1;
                yield_!((&raw const table[0]).addr());
            }
        }
    }
    let mut machine = addresses(2);
    let inside = (&raw const machine).addr()..(&raw const machine).addr() + size_of_val(&machine);
    assert_eq!(machine.by_ref().filter(|address| inside.contains(address)).count(), 4);
    assert!(inside.len() < 4096 + 64);
}
