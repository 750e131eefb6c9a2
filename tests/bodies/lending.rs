//! Children that borrow from their parents.

enum Line {
    Spoken { who: String, text: String },
    Pause,
}

struct Script {
    title: String,
    lines: Vec<String>,
}

#[derive(Clone, Copy)]
struct Spot(i32);

impl Spot {
    fn plus(self, other: Self) -> i32 {
        self.0 + other.0
    }
}

fn mood() -> &'static str {
    crate::log("mood");
    "glad"
}

same! {
    children {
        fn say_after(text: &str, _first: ()) { yield_!(0); log(text); }
        fn look_up(map: &std::collections::BTreeMap<i32, i32>, key: &mut i32) {
            let found = map.get(&*key);
            *key = 1;
            yield_!(0);
            log(found);
        }
        fn zero_the_last(numbers: &mut Vec<i32>) {
            let mut last: Option<&mut i32> = None;
            for number in numbers { yield_!(*number); last = Some(number); }
            if let Some(last) = last { log(std::mem::take(last)); }
        }
        fn later(act: impl FnOnce()) { yield_!(0); act(); }
        fn say(text: &str) {
            for word in text.split(' ') { yield_!(word.len() as i32); log(word); }
        }
        fn talk(who: &str, _guard: Guard, text: &str) { yield_!(0); log((who, text)); }
        fn bump(count: &mut i32, by: i32) -> i32 {
            let _guard = Guard(by);
            yield_!(*count);
            *count += by;
            yield_!(*count);
            *count
        }
        fn bump_twice(count: &mut i32) { yield_from!(bump(count, 1)); yield_from!(bump(count, 2)); }
        fn pass_on(count: &mut i32) { let _guard = Guard(0); yield_from!(bump_twice(count)); }
        fn recite(script: &Script) {
            let title = &script.title;
            for line in &script.lines { yield_from!(say(line)); }
            yield_from!(say(title));
        }
        fn look(guard: &Guard) { yield_!(1); guard.peek(); }
        fn double(numbers: &mut [i32]) { for n in numbers.iter_mut() { yield_!(*n); *n *= 2; } }
        fn show<T: std::fmt::Debug>(value: &T) { yield_!(1); log(value); }
        fn keeps_an_iterator(text: &str) {
            let mut words = text.split(' ').peekable();
            while words.peek().is_some() { yield_!(1); log(words.next()); }
        }
        fn passes_text_on(text: &str) { yield_from!(keeps_an_iterator(text)); }
        fn keeps_a_part(numbers: &mut Vec<i32>) {
            let most = numbers.iter_mut().max().unwrap();
            yield_!(1);
            *most = 0;
        }
        fn passes_numbers_on(numbers: &mut Vec<i32>) { yield_from!(keeps_a_part(numbers)); }
        fn tween(apply: impl Fn(i32) -> i32) { for t in 0..2 { yield_!(apply(t)); } }
        impl Pump {
            fn stroke(&mut self) { yield_!(self.0.0); self.0.0 += 1; }
            fn run(&mut self) { for _ in 0..2 { yield_from!(self.stroke()); } }
            fn gauge(&self) { yield_!(self.0.0); self.0.peek(); }
            fn scrap(self, note: &str) { yield_!(0); log(note); }
        }
    }

    text_of_each_kind(world) {
        let (name, lines) = (String::from("Old Tom"), vec!["a b".to_string(), "c".to_string()]);
        yield_from!(say("well met"));
        yield_from!(say(&name));
        yield_from!(say(name.as_str()));
        yield_from!(say(&name[1..]));
        yield_from!(say(&format!("{} lines", lines.len())));
        for line in &lines { yield_from!(say(line)); }
        let mut index = 0;
        yield_from!(say(&lines[{ index += 1; index }]));
        yield_from!(talk(mood(), Guard(1), &name));
        let name = name.trim();
        yield_from!(talk("me", Guard(2), name));
    }

    the_bindings_of_a_match_on_a_borrow(world) {
        let line = Line::Spoken { who: "Ann".into(), text: "hi".into() };
        match &line {
            Line::Spoken { who, text } => yield_from!(talk(who, Guard(1), text)),
            Line::Pause => {}
        }
    }

    a_mutable_local_through_several_levels(world) {
        let mut count = 1;
        log(yield_from!(bump(&mut count, 5)));
        yield_from!(pass_on(&mut count));
        let mut numbers = vec![count, 2];
        yield_from!(double(&mut numbers));
        yield_from!(show(&numbers));
    }

    a_shared_local_through_several_levels(world) {
        let script = Script { title: "The End".into(), lines: vec!["a b".into(), "c".into()] };
        yield_from!(recite(&script));
    }

    a_lender_that_is_not_used_again_drops_in_its_turn(world) {
        let (_before, lent, _after) = (Guard(1), Guard(2), Guard(3));
        yield_from!(look(&lent));
        yield_from!(look(&Guard(4)));
        yield_!(0);
    }

    receivers(world) {
        let (mut pump, mut pumps) = (Pump(Guard(1)), vec![Pump(Guard(10)), Pump(Guard(20))]);
        yield_from!(pump.run());
        yield_from!(pumps[1].stroke());
        for other in &pumps { yield_from!(other.gauge()); }
        let (last, note) = (Pump(Guard(30)), String::from("worn"));
        yield_from!(last.gauge());
        yield_from!(pump.scrap(&note));
        yield_!(0);
    }

    a_receiver_that_is_an_item(world) {
        let mut pumps = vec![Pump(Guard(10)), Pump(Guard(20))];
        for pump in &mut pumps { yield_from!(pump.stroke()); }
    }

    a_later_argument_points_a_reference_elsewhere(world) {
        let mut text = "a bc";
        yield_from!(say_after(&text[1..], text = "z"));
        log(text);
    }

    a_key_changes_after_the_lookup(world) {
        yield_from!(look_up(Box::leak(Box::new([(0, 1), (1, 2)].into())), Box::leak(Box::new(0))));
    }

    an_item_outlasts_its_round(world) {
        yield_from!(zero_the_last(Box::leak(Box::new(vec![1, 2]))));
    }

    a_closure_consumes_by_a_pattern(world) {
        let name = Some(String::from("a"));
        yield_from!(later(|| if let Some(name) = name { log(name) }));
    }

    a_drain_that_is_used_up_keeps_its_type(world) {
        let mut numbers = vec![1, 2];
        let all = numbers.drain(..);
        log(<std::vec::Drain<'_, i32>>::count(all));
        yield_!(0);
    }

    a_place_in_the_world(world) {
        yield_from!(bump(&mut world.hp, 3));
        world.names.push("a b".into());
        yield_from!(say(&world.names[0]));
    }

    a_child_may_keep_a_borrow_of_outside_data(world) {
        yield_from!(passes_text_on("a b"));
        yield_from!(passes_numbers_on(Box::leak(Box::new(vec![1, 2]))));
    }

    a_closure_reads_its_callers_locals(world) {
        let (from, to, mut scale) = (Spot(1), Spot(2), 1);
        scale += 1;
        yield_from!(tween(|t| from.plus(to) + from.0 + t * scale));
        log(scale);
    }
}
