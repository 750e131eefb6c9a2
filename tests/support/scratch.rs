//! A crate of a test's own making that depends on the runtime, as a user's does.

use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

pub struct Scratch {
    root: PathBuf,
}

impl Scratch {
    pub fn new(name: &str, edition: &str) -> Self {
        let root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        let project = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
        let manifest = format!(
            "[package]\nname = {name:?}\nedition = {edition:?}\n[workspace]\n\
             [dependencies]\ncoroutine-runtime = {{ path = {:?}, features = [\"serde\"] }}\n\
             serde = {{ version = \"1\", features = [\"derive\"] }}\nserde_json = \"1\"\n\
             postcard = {{ version = \"1\", features = [\"alloc\"] }}\n\
             [profile.dev]\ndebug = false\nincremental = false\n",
            project.join("coroutine-runtime"),
        );
        fs::create_dir_all(root.join("src/bin")).unwrap();
        fs::write(root.join("Cargo.toml"), manifest).unwrap();
        fs::copy(project.join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
        Self { root }
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.root.join(file), text).unwrap();
    }

    pub fn cargo(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO"));
        command
            .args(["--offline", "--quiet", "--color=never"])
            .args(arguments)
            .current_dir(&self.root);
        command
            .env("CARGO_TARGET_DIR", self.root.with_file_name("scratch-target"))
            .output()
            .unwrap()
    }
}
