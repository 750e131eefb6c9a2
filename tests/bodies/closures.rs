//! Closures that are passed to children.

fn at_once<M>(make: impl FnOnce() -> M) -> M {
    make()
}

same! {
    children {
        fn steps(count: i32, mut each: impl FnMut(i32)) {
            let _guard = Guard(50);
            for step in 0..count {
                each(step);
                yield_!(step);
            }
        }
        fn until(test: impl Fn(&str) -> bool, _last: Guard) -> i32 {
            let mut text = String::new();
            while !test(&text) {
                text.push('a');
                yield_!(1);
            }
            text.len() as i32
        }
        fn doubled(mut each: impl FnMut(i32)) {
            yield_from!(steps(2, |step| each(step * 2)));
            each(yield_from!(ask(9)));
        }
        fn late(_first: Guard, each: impl Fn(i32)) {
            yield_!(0);
            each(1);
        }
        fn named(name: &str, each: impl Fn(usize)) {
            yield_!(0);
            each(name.len());
        }
    }

    they_read_and_change_any_local(_world) {
        let (guard, mut seen, mut total) = (Guard(1), vec![7], 0);
        yield_from!(steps(2, |step| log(guard.peek() + step)));
        yield_from!(steps(2, |step| seen.push(step)));
        yield_from!(doubled(|step| total += step + seen[0]));
        let goal = String::from("aa");
        log((yield_from!(until(|text| text == goal, Guard(2))), total));
    }

    they_change_the_context(world) {
        let scale = world.hp + 3;
        yield_from!(steps(3, |step| world.hp += step * scale));
    }

    one_that_owns_a_guard_drops_it_in_order(_world) {
        let (first, second, third) = (Guard(1), Guard(2), Guard(3));
        yield_from!(steps(2, move |step| log((first.peek(), step))));
        yield_from!(late(Guard(4), move |step| log((second.peek(), step))));
        yield_from!(until(move |text| text.len() as i32 == third.peek(), Guard(5)));
    }

    one_with_a_name_or_beside_a_loan(_world) {
        let (name, guard, mut count) = (String::from("abc"), Guard(1), 0);
        let show = |length| log((length, guard.peek()));
        yield_from!(named(&name, show));
        yield_from!(named(&name, |length| log((length, &name))));
        yield_from!(named(&name, move |length| log(length)));
        let add = |step| log(step + count);
        yield_from!(named("a", &add));
    }

    one_that_moves_keeps_its_own_copy(_world) {
        let mut count = 1;
        yield_from!(steps(2, move |step| assert!({ count += step + 1; log(count); true })));
        yield_from!(until(move |text| text.len() == count as usize, Guard({ count += 1; count })));
        log(count);
    }

    one_that_is_called_at_once_is_left_alone(_world) {
        let (guard, text) = (Guard(1), String::from("abc"));
        yield_from!(at_once(|| ask(guard.peek())));
        yield_from!(at_once(|| ask({ text }.len() as i32)));
        yield_from!(Some(2).map_or_else(|| ask(guard.peek()), ask));
    }
}
