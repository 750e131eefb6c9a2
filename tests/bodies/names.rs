//! Hygiene, items, macros and `cfg`.

use coroutine_runtime::prelude::{Coroutine, CoroutineState, co};

same! {
    our_names_do_not_capture_the_users(world) -> i32 {
        struct BodyState(i32);
        let (state, step, child, cursor, returned, at) = (1, 2, 3, 4, 5, BodyState(6));
        for value in 0..2 { yield_from!(ask(value + state + step)); }
        child + cursor + returned + at.0
    }

    a_variant_named_none_may_be_in_scope(world) {
        #[derive(Debug)]
        enum Armour { None, Some }
        use Armour::*;
        let guard = Guard(1);
        if world.hp > 0 { drop(guard); }
        for armour in [None, Some] { yield_!(0); log(armour); }
    }

    a_macro_of_the_body_sees_the_locals_at_its_definition(world) -> i32 {
        let mut score = 1;
        macro_rules! bump { ($by:expr) => { score += $by; world.hp += score; }; }
        bump!(1);
        let score = 100;
        yield_!(score);
        bump!(2);
        yield_!(score);
        world.hp
    }

    a_variable_has_one_type_in_all_pieces(world) {
        let mut speed = 1u8;
        log(speed);
        yield_!(1);
        speed = 2;
        log(size_of_val(&speed));
    }

    items_of_inner_blocks(world) {
        for round in 0..2 {
            use std::cmp::max as pick;
            static mut ROUNDS: i32 = 0;
            const FLOOR: i32 = 1;
            #[derive(Debug)]
            struct Shot(i32);
            let shot = Shot(pick(round, FLOOR));
            yield_!(0);
            log((shot, pick(FLOOR, 0)));
        }
    }

    conditions_apply_everywhere(world) -> Vec<i32> {
        #[cfg(any())]
        let world = ();
        #[cfg(test)]
        { yield_!(1); }
        #[cfg(not(test))]
        fn missing() { not_defined() }
        [#[cfg(any())] yield_from!(ask(2)), yield_from!(ask(3))].to_vec()
    }

    capitals_and_raw_names(world) -> i32 {
        let N = Guard(1);
        let r#type = 2;
        yield_!(1);
        r#type + N.peek()
    }
}

#[test]
fn a_coroutine_made_by_a_macro_keeps_its_hygiene() {
    macro_rules! make {
        ($theirs:ident, $sum:expr) => {
            #[co::coroutine(yields = i32)]
            fn made() -> i32 {
                let $theirs = crate::Guard(1);
                let value = crate::Guard(2);
                drop($theirs);
                yield_!($sum * 2);
                value.0
            }
        };
    }
    make!(value, 1 + 2);
    let mut machine = made();
    assert_eq!(machine.resume(()), CoroutineState::Yielded(6));
    assert_eq!(crate::LOG.take(), ["(\"drop\", 1)"]);
    assert_eq!(machine.resume(()), CoroutineState::Complete(2));
}
