//! Borrows that a branch or a search picks, and iterators that have a name.

same! {
    a_branch_picks_among_borrows(world) {
        let (mut a, mut b) = (Guard(1), (Guard(2), 0));
        for round in 0..2 {
            let picked = if round == 0 { &mut a } else { log("other"); &mut b.0 };
            yield_!(picked.0);
            picked.0 += 10;
        }
        let (first, second) = match a.0 { 11 => (&b.0, &a), _ => (&a, &b.0) };
        yield_!(0);
        log((first, second));
    }

    a_loop_breaks_with_a_borrow(world) {
        let (mut hero, mut foe) = (Guard(3), Guard(2));
        let winner = loop {
            foe.0 -= yield_from!(ask(1));
            if foe.0 == 0 { break &hero; }
            hero.0 -= yield_from!(ask(1));
            if hero.0 == 0 { break &foe; }
        };
        yield_!(9);
        log(winner);
    }

    a_search_is_not_run_again(world) -> Option<i32> {
        let mut guards = vec![Guard(1), Guard(2), Guard(3)];
        while let Some(odd) = guards.iter_mut().rev().find(|guard| guard.peek() % 2 == 1) {
            yield_!(odd.0);
            odd.0 *= 2;
        }
        let most = guards.iter().max_by_key(|guard| guard.peek()).unwrap();
        let none = guards.iter().skip(1).find(|guard| guard.0 > 50);
        let last = guards.iter().last()?;
        yield_!(0);
        log((most, none, last));
        Some(guards.iter().nth(7)?.0)
    }

    a_search_finds_items_in_a_wrapped_queue_and_of_no_size(world) {
        let mut queue = std::collections::VecDeque::from([2, 3]);
        queue.push_front(1);
        let units = [(); 3];
        for wanted in 1..=3 {
            let found = queue.iter().find(|&&number| number == wanted);
            let unit = units.iter().nth(wanted);
            yield_!(0);
            log((found, unit));
        }
    }

    chars_can_be_peeked_at(world) {
        let text = String::from("a{é}bc");
        let mut letters = text.chars().peekable();
        while let Some(letter) = letters.next() {
            if letter == '{' {
                log(letters.by_ref().take_while(|&letter| letter != '}').collect::<String>());
            }
            yield_!(letter as i32);
            log(letters.next_if_eq(&'c'));
            log(letters.peek());
        }
    }

    a_map_is_changed_from_either_end(world) {
        let mut map = std::collections::BTreeMap::from([(1, 2), (3, 4), (5, 6)]);
        for (key, value) in map.iter_mut().rev() { yield_!(*key); *value += 1; }
        for (count, value) in map.values_mut().enumerate() { yield_!(*value); *value += count as i32; }
        let lists = std::collections::BTreeSet::from([vec![1], vec![2]]);
        for list in lists.iter().rev() { yield_!(0); log(list); }
        log(map);
    }

    what_can_be_stored_is_not_found_again(world) {
        let set = std::collections::BTreeSet::from([1, 2]);
        if let Some(&least) = set.iter().next() { yield_!(0); log(least); }
        let outside = |n: i32| -> &'static (Vec<i32>, Vec<i32>) { Box::leak(Box::new((vec![n], vec![-n]))) };
        let mut pair = outside(1);
        let picked = if world.hp == 0 { &pair.0 } else { &pair.1 };
        let found = pair.1.iter().find(|n| **n < 0);
        let lines = vec!["ab"];
        let letters = lines[0].chars();
        pair = outside(2);
        yield_!(0);
        log((picked, found, letters.as_str(), pair));
    }

    a_closure_consumes_a_local_through_a_method(world) {
        let guards = vec![Guard(1), Guard(2)].into_iter();
        let count = (world.hp == 0).then(|| guards.count());
        yield_!(0);
        log(count);
    }

    a_copy_is_taken_in_one_part_of_a_condition(world) {
        let found = world.names.first().map(String::len).or(Some(2));
        if let Some(length) = found && length > 1 { log(length); }
        yield_!(0);
    }

    a_value_with_a_cell_and_a_destructor_is_kept(world) {
        struct Shared(std::rc::Rc<std::cell::Cell<i32>>, Guard);
        let make = |world: &mut World| Shared(Default::default(), Guard(world.hp));
        let shared = make(&mut *world);
        yield_!(0);
    }
}

same! {
    a_branch_picks_among_literals_and_views(world) {
        let name = String::from(" Ash ");
        for round in 0..3 {
            let called = match round { 0 => "you", 1 => name.trim(), _ => name.as_str() };
            yield_!(round);
            log(called);
        }
    }

    a_loop_goes_over_a_list_of_borrows(world) {
        let (mut hero, mut foes) = (Guard(1), vec![Guard(2), Guard(3)]);
        let mut boss = Guard(4);
        for fighter in [&mut hero, &mut foes[{ log("index"); 1 }], &mut boss] {
            let hero = yield_from!(ask(fighter.0));
            fighter.0 += hero;
        }
        for (turn, fighter) in [&hero, &foes[0], &boss].into_iter().rev().enumerate().skip(1) {
            yield_!(turn as i32);
            log(fighter);
        }
    }

    text_is_taken_apart(world) -> Option<()> {
        let mut typed = vec![String::from("buy a=b"), String::from("#note"), String::from("?")];
        while !typed.is_empty() {
            let line = typed.remove(0);
            if let Some(note) = line.strip_prefix('#') {
                yield_!(0);
                log(note);
                continue;
            }
            match line.split_once(' ') {
                Some(("buy", what)) => {
                    let (key, value) = what.rsplit_once("=").expect("a pair");
                    yield_!(1);
                    log((what, key, value));
                }
                _ => {
                    let (never, _) = line.split_once(' ')?;
                    yield_!(2);
                    log(never);
                }
            }
        }
        Some(())
    }

    a_slice_is_taken_apart(world) {
        let mut guards = vec![Guard(1), Guard(2), Guard(3)];
        let mut at = 1;
        let (front, back) = guards.split_at_mut(at);
        at += 1;
        yield_!(at as i32);
        std::mem::swap(&mut front[0], &mut back[1]);
        if let [first, rest @ ..] = guards.as_slice() {
            yield_!(0);
            log((first, rest));
        }
        let Some((last, others)) = guards.split_last_mut() else { return };
        yield_!(1);
        last.0 += others.len() as i32;
    }

    outside_text_is_still_eaten_from_the_front(world) {
        let mut rest = "a b c";
        while let Some((word, after)) = rest.split_once(' ') {
            rest = after;
            yield_!(0);
            log(word);
        }
    }

    a_borrow_is_pointed_at_other_items(world) {
        let rooms = vec![(Guard(1), vec![2, 1]), (Guard(2), vec![]), (Guard(3), vec![1])];
        let mut room = &rooms[0];
        while let Some(&door) = room.1.first() {
            for exit in &room.1 {
                yield_!(*exit as i32);
            }
            log((room.0.peek(), room, (|| room.1.len())(), format!("{:?}", *room)));
            room = &rooms[room.1[0].min(yield_from!(ask(door as i32)) as usize)];
        }
        let (last, _) = room;
        yield_!(0);
        log(last);
    }

    runs_are_found_once(world) {
        let guards = vec![Guard(1), Guard(1), Guard(2), Guard(4), Guard(4)];
        let mut tests = 0;
        for (number, run) in guards.chunk_by(|a, b| { tests += 1; a.peek() == b.peek() }).enumerate() {
            yield_!(number as i32);
            log(run);
        }
        log(tests);
    }

    a_loop_in_one_branch_leaves_the_next_its_borrows(world) {
        world.names.push("Ash".into());
        for _ in 0..2 {
            match world.names.last() {
                None => for n in 0..2 { yield_!(n); if n == 0 { yield_!(5); } },
                Some(name) => { log(name); yield_!(9); }
            }
            world.names.clear();
        }
    }
}

same! {
    a_key_may_change_once_its_borrow_is_done_with(world) {
        let nodes = std::collections::BTreeMap::from([(0, vec![7, -2, 8]), (2, vec![9])]);
        let mut current = 0;
        'nodes: loop {
            let node = &nodes[&current];
            for &command in node {
                if command < 0 {
                    current = -command;
                    continue 'nodes;
                }
                yield_!(command);
            }
            break;
        }
    }
}

same! {
    borrows_of_outside_data_outlast_the_locals_that_they_came_through(world) {
        static TABLE: [i32; 2] = [4, 5];
        struct Lexer { rest: &'static str }
        struct Kind;
        impl Kind { fn as_str(&self) -> &'static str { log("as_str"); "kind" } }
        let (mut lexer, kind) = (Lexer { rest: "a b c" }, Kind {});
        while let Some((word, rest)) = lexer.rest.split_once(' ') {
            lexer.rest = rest;
            let name = if word == "a" { kind.as_str() } else { lexer.rest.trim() };
            yield_!(0);
            log((word, name));
        }
        let mut tables = vec![&TABLE];
        for number in [&tables[0][0], &tables[0][1]] {
            tables.clear();
            yield_!(*number);
        }
    }
}

same! {
    a_loop_goes_over_a_range_of_what_a_call_gives(world) {
        fn text() -> String { log("text"); "abcd".into() }
        let mut start = 1;
        for letter in text()[start..{ log("end"); 3 }].chars() {
            start += 1;
            yield_!(start as i32);
            log(letter);
        }
    }
}
