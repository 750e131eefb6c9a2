//! Bodies in which a spelling suggests what is not so. Those that are refused are in `tests/ui`.

use coroutine_runtime::prelude::co;

use crate::{Guard, log};

struct Lock;

impl Drop for Lock {
    fn drop(&mut self) {
        log("unlock");
    }
}

#[derive(Debug)]
struct Loot;
type Outcome<T> = Result<T, String>;

macro_rules! bail {
    ($why:expr) => {
        return Err($why.into())
    };
}

macro_rules! ensure {
    ($test:expr) => {
        if !$test {
            bail!(stringify!($test));
        }
    };
}

macro_rules! trace {
    ($text:expr) => {
        #[cfg(test)]
        {
            log($text)
        }
    };
    () => {
        #[cfg(not(test))]
        {
            log("never")
        }
    };
}

same! {
    a_borrowed_unit_struct_is_a_temporary(world) {
        let _shared = &Lock;
        let unique = &mut Lock;
        yield_!(1);
        log("end");
    }

    a_move_closure_takes_only_the_part_that_it_binds(world) {
        let (pair, other) = ((Guard(1), 2), Guard(3));
        let whole = Some(Guard(4));
        log((move || { let (_, number) = pair; _ = other; number })());
        (move || if let Some(guard) = whole { log(guard.0) })();
        yield_!(1);
        log("end");
    }

    a_function_that_takes_a_fn_once_is_not_one(world) {
        let guard = Guard(1);
        let run: Box<dyn Fn(Box<dyn FnOnce()>)> = Box::new(move |job| (guard.peek(), job()).1);
        run(Box::new(|| log("job")));
        yield_!(1);
        log("end");
    }

    a_buffer_lasts_for_a_pointer_into_it(world) {
        let (text, numbers) = (String::from("abcdefgh").repeat(4), vec![7u64; 4]);
        let (letter, number) = (text.as_ptr(), numbers.as_ptr());
        yield_!(1);
        let _reuse = (String::from("z").repeat(32), vec![9u64; 4]);
        // SAFETY: both buffers are still in scope.
        log(unsafe { (*letter, *number) });
    }

    an_owned_value_out_of_a_borrow_is_kept(world) {
        let guard = Guard(1);
        let mut slot: Option<Box<dyn Fn()>> = Some(Box::new(move || log(guard.0)));
        let undo = slot.take();
        yield_!(1);
        log("end");
    }

    a_macro_may_expand_to_a_block_under_cfg(world) {
        trace!("start");
        trace!();
        yield_!(1);
    }

    a_macro_returns_an_error_through_an_alias(world) -> Outcome<Loot> {
        let guard = Guard(1);
        ensure!(world.hp == 0);
        yield_!(1);
        let Some(_) = world.names.first() else { bail!("nobody"); };
        Ok(Loot)
    }
}

#[test]
fn parameters_that_are_patterns_drop_in_order() {
    #[co::coroutine(yields = ())]
    fn machine((a, _): (Guard, Guard), b: Guard, [_, c]: [Guard; 2], _: Guard) {
        yield_!();
        log(b.0);
    }
    fn plain((a, _): (Guard, Guard), b: Guard, [_, c]: [Guard; 2], _: Guard) {
        log(b.0);
    }
    plain((Guard(1), Guard(2)), Guard(3), [Guard(4), Guard(5)], Guard(6));
    let expected = crate::LOG.take();
    machine((Guard(1), Guard(2)), Guard(3), [Guard(4), Guard(5)], Guard(6)).for_each(drop);
    assert_eq!(crate::LOG.take(), expected);
}

#[test]
fn a_name_that_is_also_a_standard_macro_is_no_trouble() {
    mod vec {}
    #[co::coroutine(yields = usize)]
    fn machine(line: String) {
        yield_!(vec![line].len() + line!().min(1) as usize);
    }
    assert_eq!(machine(String::new()).sum::<usize>(), 2);
}
