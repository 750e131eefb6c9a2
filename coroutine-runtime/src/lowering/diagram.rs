//! Draws a machine's states and transitions for Mermaid.

use alloc::format;
use alloc::string::String;
use core::fmt::Write;

/// See `State::OUTLINE`. A state's id is its number, as its name could be a word of Mermaid's.
pub(super) fn diagram(name: &str, outline: &str, lines: &[u32]) -> String {
    let mut text =
        format!("stateDiagram-v2\n    state \"{}\" as s0\n    [*] --> s0\n", escaped(name));
    for (id, (site, line)) in outline.lines().zip(lines).enumerate() {
        let (edges, operand) = site.split_at(site.find(':').unwrap_or(site.len()));
        let (state, targets) = edges.split_once(" ->").unwrap_or((edges, ""));
        if id > 0 {
            _ = writeln!(
                text,
                "    state \"{}, line {line}{}\" as s{id}",
                escaped(state),
                escaped(operand)
            );
        }
        for target in targets.split_whitespace() {
            _ = writeln!(text, "    s{id} --> {}{target}", if target == "[*]" { "" } else { "s" });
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
