//! Borrows that are made again after a resume, and dead ones that stay in scope.

#[derive(Debug)]
struct Line {
    speaker: String,
    words: Vec<String>,
}

fn line() -> Line {
    Line { speaker: " Ida ".into(), words: vec!["north".into(), "now".into()] }
}

impl crate::World {
    fn next_line(&mut self) -> Line {
        line()
    }

    fn two_locks(&mut self) -> (crate::Guard, Option<crate::Guard>) {
        (crate::Guard(1), Some(crate::Guard(2)))
    }
}

same! {
    disjoint_fields_stay_disjoint(world) -> String {
        let mut line = line();
        let words = &mut line.words;
        let speaker = line.speaker.trim();
        yield_!(1);
        words.push(speaker.to_owned());
        let tail = &words[1..];
        yield_!(2);
        tail.join(speaker)
    }

    owned_values_from_the_context_are_kept(world) {
        let line = world.next_line();
        let locks = world.two_locks();
        log(&line.speaker);
        yield_!(1);
    }

    dead_borrows_of_the_context_may_have_ended(world) {
        world.names.push("a".into());
        let all: Vec<&String> = world.names.iter().collect();
        let mut rest = world.names.iter().skip(1);
        let count = all.len() + rest.next().map_or(0, String::len);
        let last = world.names.last_mut();
        log(&last);
        world.names.clear();
        yield_!(count as i32);
    }

    a_closure_keeps_the_types_that_its_first_call_gave_it(world) -> u8 {
        let mut total = 0;
        let mut add = |n| { log(size_of_val(&n)); total += 1; };
        add(1u16);
        yield_!(1);
        yield_!(2);
        add(2);
        total
    }

    a_closure_may_capture_the_context(world) {
        let is_hurt = || world.hp < 1;
        yield_!(1);
        log(is_hurt());
    }

    adaptors_agree_with_the_standard_ones(world) {
        let (numbers, text) = ([1, 2, 3, 4, 5, 6, 7], String::from("aß€"));
        for n in numbers.iter().skip(1).step_by(2).rev().take(2) { yield_!(0); log(n); }
        for (i, n) in numbers.iter().rev().step_by(3).enumerate().rev() { yield_!(0); log((i, n)); }
        for n in numbers.iter().copied().skip_while(|n| *n != 5).chain(8..10) { yield_!(n); }
        for pair in numbers.windows(2).take(5).rev().skip(3) { yield_!(0); log(pair); }
        for ((at, c), n) in text.char_indices().rev().zip(&numbers) { yield_!(*n); log((at, c, n)); }
        for byte in text.bytes().filter(|byte| byte % 2 == 0) { yield_!(0); log(byte); }
        let limit = 3;
        for n in (0..9).filter(|n| n % limit == 0).map(|n| n + limit) { yield_!(n); }
    }

    pieces_of_a_string(world) {
        let text = String::from("a,,b c\r\n\nd,");
        for piece in text.split(',') { yield_!(0); log(piece); }
        for (i, piece) in text.lines().enumerate() { yield_!(0); log((i, piece)); }
        for piece in text.split_whitespace().skip(1) { yield_!(0); log(piece); }
        for piece in text[..2].split("") { yield_!(0); log(piece); }
        for piece in String::new().split("") { yield_!(0); log(piece); }
    }

    nested_mutable_loops(world) -> Vec<Vec<i32>> {
        let mut grid = vec![vec![1, 2], vec![3]];
        for (y, row) in grid.iter_mut().enumerate() {
            for cell in row {
                yield_!(*cell);
                *cell += y as i32;
            }
        }
        let queue: std::collections::VecDeque<_> = [5, 6].into();
        for n in &queue { yield_!(0); log(n); }
        grid
    }

    loops_over_temporaries_and_constants(world) {
        const STEPS: [i32; 2] = [1, 2];
        for word in line().words.iter() { yield_!(0); log(word); }
        for c in format!("{}", world.hp).chars() { yield_!(c as i32); }
        for step in &STEPS { yield_!(0); log(step); }
        for step in &[3, 4] { yield_!(0); log(step); }
        for step in [Guard(5), Guard(6)].iter().rev() { yield_!(0); log(step); }
        for name in world.names.clone().into_iter().map(|name| name.len()).collect::<Vec<_>>() { yield_!(0); }
    }

    a_local_reference_to_other_data_is_saved(world) {
        let map: &'static std::collections::BTreeMap<i32, i32> = Box::leak(Box::new([(1, 2), (3, 4)].into()));
        for (key, value) in map.iter() { yield_!(*key); log(value); }
    }

    bindings_of_a_borrowed_scrutinee(world) -> Option<(i32, String)> {
        let mut target = Some((1, String::from("wolf")));
        if let Some((count, name)) = &mut target {
            yield_!(*count);
            *count += 1;
            name.push('s');
        }
        while let Some((count @ ..3, _)) = target {
            yield_!(count);
            target = Some((count + 1, "pack".into()));
        }
        let Some((_, name)) = target.as_ref() else { return None };
        yield_!(0);
        log(name);
        target
    }

    extended_temporaries(world) {
        let first = &Guard(1);
        let _pair = (2, &Guard(3));
        let list = &mut Vec::new();
        yield_!(1);
        list.push(first.peek());
        yield_!(2);
        log(list);
    }
}
