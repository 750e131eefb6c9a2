//! Random bodies, each compiled as a coroutine and as an `async fn`, have to log the same: run to
//! the end, and dropped or stopped at every yield.
//!
//! `ORACLE_PROGRAMS=20000 ORACLE_SEED=1 cargo test --test oracle -- --nocapture` runs more.

mod generate;
#[path = "../support/scratch.rs"]
mod scratch;

use std::collections::{BTreeMap, BTreeSet};

use generate::Program;
use scratch::Scratch;

const BATCH: u64 = 250;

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

#[test]
fn random_bodies_do_what_async_fns_do() {
    let (first, count) = (setting("ORACLE_SEED", 0), setting("ORACLE_PROGRAMS", 150));
    let scratch = Scratch::new(&format!("oracle{first}"), "2024");
    let (mut valid, mut accepted, mut different, mut larger) = (0, 0, Vec::new(), Vec::new());
    let mut hostile = 0;
    for start in (first..first + count).step_by(BATCH as usize) {
        let programs: Vec<_> =
            (start..(start + BATCH).min(first + count)).map(Program::new).collect();
        let texts = |text: fn(&Program) -> String| {
            programs.iter().map(|p| (p.seed, text(p))).collect::<Vec<_>>()
        };
        let expected = run(
            &scratch,
            &format!("futures{first}"),
            include_str!("drive_future.rs"),
            &texts(Program::as_future),
        );
        let actual = run(
            &scratch,
            &format!("machines{first}"),
            include_str!("drive_machine.rs"),
            &texts(Program::as_coroutine),
        );
        (valid, accepted) = (valid + expected.len(), accepted + actual.len());
        let is_refused =
            |p: &&Program| expected.contains_key(&p.seed) && !actual.contains_key(&p.seed);
        hostile += programs.iter().filter(is_refused).filter(|p| p.may_be_refused()).count();
        for (seed, (size, log)) in &actual {
            let (limit, wanted) =
                expected.get(seed).map_or((0, "a compile error"), |(size, log)| (*size, log));
            larger.extend((*size > limit).then_some((*seed, *size, limit)));
            if wanted == log {
                continue;
            }
            let line = wanted.lines().zip(log.lines()).find(|(wanted, got)| wanted != got);
            println!(
                "seed {seed}: {}\n(rustc, ours): {line:#?}",
                Program::new(*seed).as_coroutine()
            );
            different.push(*seed);
        }
    }
    println!(
        "{count} programs, {valid} valid, {accepted} accepted, {hostile} rightly refused, {} different",
        different.len()
    );
    assert_eq!(different, [0; 0]);
    assert_eq!(larger, [], "the seeds and sizes of machines that are larger than their futures");
    assert!(
        valid as u64 * 10 >= count * 9 && (accepted + hostile) * 100 >= valid * 97,
        "{accepted} of {valid} were accepted"
    );
}
