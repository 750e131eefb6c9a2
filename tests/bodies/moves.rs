//! When values drop.

struct Builder(String, crate::Guard);

impl Builder {
    fn with(self, _: impl Into<String>) -> Self {
        self
    }

    fn named(self, _: &str) -> Self {
        self
    }

    fn build(self) -> crate::Guard {
        self.1
    }
}

#[derive(Debug)]
enum Step {
    Say { who: String, line: crate::Guard },
    Wait { frames: i32, note: crate::Guard },
}

same! {
    a_method_that_takes_self_is_told_by_type(world) {
        let builder = Builder("a".into(), Guard(1));
        let (kept, spent) = (Guard(2), Guard(3));
        let built = builder.named("b").build();
        kept.peek();
        spent.spend();
        yield_!(1);
    }

    an_assignment_drops_a_value_that_was_not_used_again(world) {
        let mut current = Guard(1);
        for round in 2..5 {
            yield_!(round);
            if round == 3 { drop(current); yield_!(0); }
            current = Guard(round);
        }
        yield_!(9);
    }

    moves_in_plain_loops(world) {
        let (first, second) = (Guard(1), Guard(2));
        for i in 0..2 { if i == 5 { drop(first); break; } }
        while world.hp < 3 { world.hp += 1; if world.hp == 2 { drop(second); break; } }
        yield_!(1);
    }

    a_slot_drops_between_its_neighbours(world) {
        let (a, b, c) = (Guard(1), Guard(2), Guard(3));
        if world.hp > 0 { drop(b); }
        if world.hp == 0 { yield_!(1); }
        log("end");
    }

    patterns_leave_the_rest_behind(world) {
        for step in [Step::Say { who: "a".into(), line: Guard(1) }, Step::Wait { frames: 2, note: Guard(2) }] {
            match step {
                Step::Say { who, line: _ } => { yield_!(0); log(who); }
                Step::Wait { frames, .. } => yield_!(frames),
            }
            yield_!(9);
        }
        for (_, kept) in [(Guard(3), Guard(4))] { yield_!(0); }
    }

    a_guard_sees_a_binding_that_the_arm_then_moves(world) {
        match Some(Guard(1)) {
            Some(guard) if yield_from!(ask(guard.peek())) > 5 => drop(guard),
            Some(guard) if yield_from!(ask(guard.0)) > 0 => { drop(guard); yield_!(2); }
            _ => {}
        }
    }

    closures_that_take_ownership(world) {
        let (a, b) = (Guard(1), Guard(2));
        let look = move || a.peek();
        let spend = || drop(b);
        spend();
        yield_!(look());
        yield_!(look());
    }

    a_local_that_is_assigned_again_drops_after_a_large_one(world) {
        let mut first = Guard(1);
        let table = [Guard(2)];
        drop(first);
        yield_!(1);
        first = Guard(3);
        table[0].peek();
    }

    a_large_local_is_used_in_place(world) -> i32 {
        let first = Guard(1);
        let mut table = [0; 64];
        for i in 0..3 {
            let inner = Guard(2);
            table[i] += first.peek();
            yield_!(table[0]);
            if i == 2 { return table.iter().sum::<i32>() + first.spend(); }
        }
        table[1] + first.peek()
    }
}
