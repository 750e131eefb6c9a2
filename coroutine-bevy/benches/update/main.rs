//! The plugin's benchmark. benches/bevy-peers runs the same rows beside other libraries.

mod rows;

fn main() {
    divan::main();
}
