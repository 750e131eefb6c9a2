//! Generated code adds no warning, and neither hides nor doubles the user's own.

#[path = "support/scratch.rs"]
mod scratch;

use scratch::Scratch;

/// Each line that ends in `// warns` has to get one warning, and no other line any.
#[test]
fn warnings_are_the_users_own() {
    let source = include_str!("lints/sample.rs");
    let expected: Vec<_> = (1..)
        .zip(source.lines())
        .filter(|(_, line)| line.ends_with("// warns"))
        .map(|(number, _)| number)
        .collect();
    for edition in ["2021", "2024"] {
        let scratch = Scratch::new(&format!("lints{edition}"), edition);
        scratch.write("src/lib.rs", source);
        let output = scratch.cargo(&["clippy", "--message-format=short"]);
        let messages = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{messages}");
        let mut lines: Vec<usize> = messages
            .lines()
            .filter_map(|line| line.strip_prefix("src/lib.rs:")?.split(':').next()?.parse().ok())
            .collect();
        lines.sort_unstable();
        assert_eq!(lines, expected, "edition {edition}:\n{messages}");
    }
}

#[test]
fn a_panic_points_at_the_users_line() {
    let scratch = Scratch::new("panic", "2024");
    let lines = [
        "#[coroutine_runtime::coroutine(yields = u8)]",
        "fn f(v: Vec<u8>) {",
        "yield_!(0);",
        "yield_!(v[3]);",
        "}",
    ];
    scratch.write("src/main.rs", &(lines.join("\n") + "fn main() { f(vec![]).for_each(drop); }"));
    let message = String::from_utf8(scratch.cargo(&["run"]).stderr).unwrap();
    assert!(message.contains("panicked at src/main.rs:4:"), "{message}");
}
