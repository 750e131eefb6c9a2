//! The edition of the crate that is being compiled.
//!
//! No span tells it on stable Rust. But a macro runs inside the compiler, and can read its arguments.

use std::sync::LazyLock;
use std::{env, fs};

use super::tokens;

static YEAR: LazyLock<u32> = LazyLock::new(|| {
    let arguments = env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    if tokens::is_in_rustc() { year(arguments) } else { 2024 }
});

/// Whether the temporaries of a tail or an `if let` last to the end of the statement around it.
pub fn is_old() -> bool {
    *YEAR < 2024
}

/// Whether a closure captures only the fields that it uses.
pub fn captures_fields() -> bool {
    *YEAR >= 2021
}

/// As rustc reads them: `@file` stands for the lines of that file, and the default is 2015.
fn year(arguments: impl Iterator<Item = String>) -> u32 {
    let lines = |argument: String| match argument.strip_prefix('@').map(fs::read_to_string) {
        Some(Ok(file)) => file.lines().map(String::from).collect(),
        _ => vec![argument],
    };
    let mut arguments = arguments.flat_map(lines);
    let flag = arguments.find(|argument| argument.starts_with("--edition"));
    let value = flag
        .and_then(|flag| flag.strip_prefix("--edition=").map(String::from).or(arguments.next()));
    value.map_or(2015, |year| year.parse().unwrap_or(u32::MAX))
}

#[test]
fn the_flag_is_found_in_each_form() {
    let file = env::temp_dir().join(format!("coroutine-arguments-{}", std::process::id()));
    fs::write(&file, "--crate-name\ngame\n--edition\n2018\n").unwrap();
    let of = |line: &str| year(line.split('|').map(String::from));
    assert_eq!(of(&format!("rustc|@{}", file.display())), 2018);
    fs::remove_file(file).unwrap();
    assert_eq!(of("rustc|--edition=2021|main.rs"), 2021);
    assert_eq!(of("rustc|--edition|2024|main.rs"), 2024);
    assert_eq!(of("rustc|main.rs"), 2015);
}
