//! Random bodies, each compiled as a coroutine and as an `async fn`, have to log the same: run to
//! the end, and dropped or stopped at every yield.
//!
//! `ORACLE_PROGRAMS=20000 ORACLE_SEED=1 cargo test --test oracle -- --nocapture` runs more.

mod generate;
#[path = "../support/scratch.rs"]
mod scratch;

use std::collections::{BTreeMap, BTreeSet};

use generate::{EDITIONS, Program};
use scratch::Scratch;

const BATCH: usize = 100;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a number"))
}

/// The size and the log of each program that compiles. Each is on a line of its own, so errors tell which do not.
fn run(
    scratch: &Scratch,
    binary: &str,
    driver: &str,
    programs: &[(u64, String)],
) -> BTreeMap<u64, (usize, String)> {
    let header = format!("#![allow(warnings)]\n{}\n{driver}\n", include_str!("prelude.rs"));
    let (first_line, file) = (header.lines().count() + 1, format!("src/bin/{binary}.rs"));
    let mut programs: Vec<_> = programs.iter().collect();
    loop {
        let bodies: Vec<_> = programs.iter().map(|(_, text)| text.as_str()).collect();
        let calls: String = programs
            .iter()
            .map(|(seed, _)| format!("println!(\"@{seed}\"); check{seed}();"))
            .collect();
        let main = format!("fn main() {{ std::panic::set_hook(Box::new(|_| {{}})); {calls} }}");
        scratch.write(&file, &format!("{header}{}\n{main}", bodies.join("\n")));
        let output = scratch.cargo(&["run", "--bin", binary]);
        if output.status.success() {
            let logs = String::from_utf8(output.stdout).unwrap();
            let logs = logs.split('@').filter_map(|log| log.split_once('\n'));
            let sized = |(size, log): (&str, &str)| (size.parse().unwrap(), log.to_owned());
            return logs
                .map(|(seed, log)| (seed.parse().unwrap(), sized(log.split_once('\n').unwrap())))
                .collect();
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let marker = format!("{file}:");
        let lines = errors
            .split(&marker)
            .skip(1)
            .filter_map(|rest| rest.split(':').next()?.parse::<usize>().ok());
        let refused: BTreeSet<_> = lines.filter_map(|line| line.checked_sub(first_line)).collect();
        assert!(refused.first().is_some_and(|&index| index < programs.len()), "{errors}");
        assert!(!errors.contains("custom attribute panicked"), "{errors}");
        if std::env::var_os("ORACLE_ERRORS").is_some() {
            println!("{errors}");
        }
        programs = programs
            .into_iter()
            .enumerate()
            .filter(|(index, _)| !refused.contains(index))
            .map(|(_, p)| p)
            .collect();
    }
}

#[derive(Default)]
struct Tally {
    valid: usize,
    accepted: usize,
    rightly_refused: usize,
    different: Vec<u64>,
    /// The seed and the sizes of each machine that is larger than its future.
    larger: Vec<(u64, usize, usize)>,
}

impl Tally {
    fn compare(&mut self, scratch: &Scratch, name: &str, programs: &[&Program]) {
        let logs = |kind: &str, driver, text: fn(&Program) -> String| {
            let texts: Vec<_> = programs.iter().map(|p| (p.seed, text(p))).collect();
            run(scratch, &format!("{kind}{name}"), driver, &texts)
        };
        let expected = logs("futures", include_str!("drive_future.rs"), Program::as_future);
        let actual = logs("machines", include_str!("drive_machine.rs"), Program::as_coroutine);
        self.valid += expected.len();
        self.accepted += actual.len();
        for program in programs {
            let (size, log) =
                match (expected.contains_key(&program.seed), actual.get(&program.seed)) {
                    (_, Some(ours)) => ours,
                    (is_valid, None) => {
                        self.rightly_refused += usize::from(is_valid && program.may_be_refused());
                        if is_valid && !program.may_be_refused() {
                            println!(
                                "seed {} is refused: {}",
                                program.seed,
                                program.as_coroutine()
                            );
                        }
                        continue;
                    }
                };
            let wanted = expected.get(&program.seed);
            let (limit, wanted) = wanted.map_or((0, "a compile error"), |(size, log)| (*size, log));
            self.larger.extend((*size > limit).then_some((program.seed, *size, limit)));
            if wanted != log {
                let line = wanted.lines().zip(log.lines()).find(|(wanted, got)| wanted != got);
                let Program { seed, edition, .. } = program;
                println!(
                    "seed {seed}, {edition}: {}\n(rustc, ours): {line:#?}",
                    program.as_coroutine()
                );
                self.different.push(*seed);
            }
        }
    }
}

#[test]
fn random_bodies_do_what_async_fns_do() {
    let (first, count) = (setting("ORACLE_SEED", 0), setting("ORACLE_PROGRAMS", 150));
    let mut programs: Vec<_> = (first..first + count).map(Program::new).collect();
    // A batch with a refusal in it is compiled twice, so those that may be refused stay together.
    programs.sort_by_key(Program::may_be_refused);
    let mut tally = Tally::default();
    for edition in EDITIONS {
        let name = format!("{first}_{edition}");
        let scratch = Scratch::new(&format!("oracle{name}"), edition);
        let own: Vec<_> = programs.iter().filter(|program| program.edition == edition).collect();
        own.chunks(BATCH).for_each(|batch| tally.compare(&scratch, &name, batch));
    }
    let Tally { valid, accepted, rightly_refused, different, larger } = tally;
    println!(
        "{count} programs, {valid} valid, {accepted} accepted, {rightly_refused} rightly refused, {} different",
        different.len()
    );
    assert_eq!(different, [0; 0]);
    assert_eq!(larger, [], "the seeds and sizes of machines that are larger than their futures");
    assert!(
        valid as u64 * 10 >= count * 9 && (accepted + rightly_refused) * 100 >= valid * 97,
        "{accepted} of {valid} were accepted"
    );
}
