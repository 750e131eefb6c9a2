//! `cargo check` and `cargo build` of generated crates, with their dependencies already built.

use std::fs;
use std::path::Path;
use std::process::Command;

use divan::Bencher;

#[derive(Clone, Copy, Debug)]
enum Library {
    Ours,
    Diapause,
}

fn time(bencher: Bencher, library: Library, command: &str, bodies: impl Iterator<Item = String>) {
    let (attribute, dependency) = match library {
        Library::Ours => (
            "coroutine_runtime::coroutine(yields = u32)",
            format!(
                "coroutine-runtime.path = {:?}",
                concat!(env!("CARGO_MANIFEST_DIR"), "/../coroutine-runtime")
            ),
        ),
        Library::Diapause => ("diapause::coroutine(yield = u32)", "diapause = \"=0.2.0\"".into()),
    };
    let first = if let Library::Ours = library { "resume(())" } else { "start()" };
    let krate = attribute.split(':').next().unwrap();
    let mut source = format!("use {krate}::Coroutine;\n");
    for (number, body) in bodies.enumerate() {
        source += &format!(
            "#[{attribute}] fn f{number}(n: u32) -> u32 {{ let mut sum: u32 = {number}; {body} sum }}\n"
        );
        source += &format!(
            "pub fn use{number}() {{ let mut m = f{number}(3); let _ = m.{first}; let _ = m.resume(()); }}\n"
        );
    }
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("compile-{krate}"));
    fs::create_dir_all(root.join("src")).unwrap();
    fs::write(root.join("Cargo.toml"), format!("[package]\nname = \"sample\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n{dependency}\n")).unwrap();
    let compile = || {
        fs::write(root.join("src/lib.rs"), &source).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        let output = cargo
            .args([command, "--offline"])
            .current_dir(&root)
            .env("CARGO_INCREMENTAL", "0")
            .env_remove("CARGO_TARGET_DIR")
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    compile();
    bencher.bench_local(compile);
}

const BODY: &str = "for i in 0u32..n { if i % 2 == 0 { yield_!(sum); } sum += i; } while sum > 9 { sum /= 2; yield_!(sum); }";
const LIBRARIES: [Library; 2] = [Library::Ours, Library::Diapause];

#[divan::bench(args = LIBRARIES, sample_count = 3, sample_size = 1)]
fn check_500_coroutines(bencher: Bencher, library: Library) {
    time(bencher, library, "check", (0..500).map(|_| BODY.into()));
}

#[divan::bench(args = LIBRARIES, sample_count = 3, sample_size = 1)]
fn debug_build_500_coroutines(bencher: Bencher, library: Library) {
    time(bencher, library, "build", (0..500).map(|_| BODY.into()));
}

#[divan::bench(args = [100, 1000], sample_count = 3, sample_size = 1)]
fn check_one_body_of_yields(bencher: Bencher, yields: usize) {
    time(bencher, Library::Ours, "check", ["sum += n; yield_!(sum);".repeat(yields)].into_iter());
}

fn main() {
    divan::main();
}
