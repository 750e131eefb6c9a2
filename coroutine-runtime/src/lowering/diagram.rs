//! Draws a machine's states and transitions for Mermaid.

use alloc::format;
use alloc::string::String;
use core::fmt::Write;

/// The arguments are the fields of a `Function`.
pub(super) fn diagram(name: &str, outline: &str, lines: &[u32]) -> String {
    let mut text =
        format!("stateDiagram-v2\n    state \"{}\" as Start\n    [*] --> Start\n", escaped(name));
    for (site, line) in outline.lines().zip(lines) {
        let (edges, operand) = site.split_at(site.find(':').unwrap_or(site.len()));
        let (state, targets) = edges.split_once(" ->").unwrap_or((edges, ""));
        if state != "Start" {
            _ = writeln!(text, "    state \"{state}, line {line}{}\" as {state}", escaped(operand));
        }
        for target in targets.split_whitespace() {
            _ = writeln!(text, "    {state} --> {target}");
        }
    }
    text
}

/// Mermaid reads `#code;` as that character, and as nothing else.
fn escaped(text: &str) -> String {
    let escape = |char: char| match char {
        char if char.is_ascii_alphanumeric() || "(),.".contains(char) => String::from(char),
        // A plain space would let `direction LR` through as a command.
        char if char.is_whitespace() => "#32;".into(),
        char => format!("#{};", u32::from(char)),
    };
    text.chars().map(escape).collect()
}
