//! One build of a game saves, and others, with changed scripts, load.

use crate::scratch::Scratch;

const PLAIN: &str = r#"
    let mut coins = 1;
    yield_!(Wait::frames(2));
    coins += yield_from!(bonus(5));
    log.push(format!("paid {coins}"));"#;

const LABELLED: &str = r#"
    let coins = 1;
    for round in 0..2 {
        yield_!(Wait::frames(9), label = "rest");
        log.push(format!("paid {}", coins + round));
    }"#;

/// Runs the game with `quest` as a body, and gives what it prints.
fn play(scratch: &Scratch, quest: &str, bonus: &str, command: &str) -> String {
    let program = include_str!("versions/game.rs").replace("QUEST", quest).replace("BONUS", bonus);
    scratch.write("src/main.rs", &program);
    let output = scratch.cargo(&["run", "--", command]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn a_save_outlives_harmless_patches_and_is_refused_after_others() {
    const REFUSED: &str = "refused `quest`; then [\"waiter\", \"other\"]";
    const BONUS: &str = "yield_!(Wait::frames(9)); amount";
    let scratch = Scratch::new("patches", "2024");
    let load = |quest: &str, bonus: &str| play(&scratch, quest, bonus, "load");

    play(&scratch, PLAIN, BONUS, "save");
    let retuned = format!(
        "\n\n// moved, and retuned\n{}",
        PLAIN.replace("paid", "got").replace("(5)", "(-50,)")
    );
    assert_eq!(load(&retuned, &BONUS.replace('9', "3")), r#"["other", "got 6", "waiter"]"#);
    let longer = load(&format!("yield_!();{PLAIN}"), &format!("yield_!(); {BONUS}"));
    assert_eq!(longer, r#"["other", "paid 6", "waiter"]"#);
    assert_eq!(load(&format!("defer! {{ log.clear(); }}{PLAIN}"), BONUS), REFUSED);
    assert_eq!(load(&PLAIN.replace("coins", "gems"), BONUS), REFUSED);
    assert_eq!(load(PLAIN, "yield_!(); amount"), REFUSED);

    play(&scratch, LABELLED, BONUS, "save");
    let longer = format!(
        "for _ in 0..2 {{ yield_!(); }} {} yield_!();",
        LABELLED.replace("log.push", "yield_!(); log.push")
    );
    assert_eq!(load(&longer, BONUS), r#"["other", "paid 1", "paid 2", "waiter"]"#);
    assert_eq!(load(&LABELLED.replace("coins = 1", "coins = 1u8"), BONUS), REFUSED);
    assert_eq!(load(&LABELLED.replace("0..2", "(0..2).rev()"), BONUS), REFUSED);
    assert_eq!(load(&LABELLED.replace("rest", "nap"), BONUS), REFUSED);
    assert_eq!(
        play(&scratch, PLAIN, BONUS, "restart"),
        r#"refused `quest`; then ["other", "paid 6", "waiter"]"#
    );
}

#[test]
#[allow(non_snake_case)]
fn what_only_looks_like_a_constant_is_no_table() {
    use coroutine_runtime::prelude::*;

    macro_rules! stat {
        (HP[$index:expr]) => {
            $index
        };
    }
    #[co::coroutine(yields = usize)]
    #[derive(serde::Serialize)]
    fn sums(ROW: [usize; 2]) {
        for index in 0..2 {
            let first = Some([1, 2]).map_or(0, |PAIR| PAIR[index]);
            let sum = first + ROW[index] + { stat!(HP[index]) };
            yield_!(sum);
        }
    }
    assert!(sums([10, 20]).eq([11, 23]));
}

#[test]
fn a_save_in_a_loop_over_a_constant_is_refused_if_that_changes_its_length() {
    use coroutine_runtime::prelude::*;

    macro_rules! build {
        ($prices:expr) => {{
            const PRICES: &[u32] = &$prices;
            struct Shop;
            #[coroutines]
            impl Shop {
                const PRICES: &[u32] = PRICES;

                #[coroutine]
                #[derive(Clone, serde::Serialize, serde::Deserialize)]
                fn sell(#[context] sum: &mut u32) {
                    use std::convert::identity;
                    const OWN: &[u32] = PRICES;
                    for price in PRICES.iter() {
                        yield_!();
                        *sum += identity(price);
                    }
                    for index in 0..Self::PRICES.len() {
                        yield_!();
                        *sum += index as u32;
                    }
                    let mut index = 0;
                    while index < 2 {
                        yield_!();
                        *sum += OWN[index];
                        index += 1;
                    }
                    yield_!();
                }
            }
            (Registry::new().add("shop", Shop::sell), Shop::sell())
        }};
    }
    let ((old, machine), mut scheduler) = (build!([1, 2]), Scheduler::new());
    let (tuned, shorter) = (build!([3, 4]).0, build!([1]).0);
    scheduler.spawn(machine);
    let loads = [(); 7].map(|()| {
        scheduler.tick(&mut 0, std::time::Duration::ZERO);
        let save = old.save(&scheduler.snapshot().unwrap()).unwrap();
        assert!(tuned.open(&save).is_ok());
        shorter.open(&save).is_ok()
    });
    assert_eq!(loads, [false, false, false, false, false, false, true]);
}
