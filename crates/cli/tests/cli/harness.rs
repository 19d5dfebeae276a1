//! A folder of its own for each test, and a short way to run a command in it.

use std::{
    fs,
    process::{Command, Stdio},
};

use serde_json::Value;

pub struct Sandbox(pub tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Runs with no models, on the store `store`. Words in single quotes are one argument.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vouchmem"));
        for (index, part) in line.split('\'').enumerate() {
            match index % 2 {
                0 => command.args(part.split(' ').filter(|word| !word.is_empty())),
                _ => command.arg(part),
            };
        }
        for variable in ["VOUCHMEM_MODEL", "VOUCHMEM_JUDGE", "VOUCHMEM_SEAL"] {
            command.env_remove(variable);
        }
        command.env("VOUCHMEM_DIR", "store").env("VOUCHMEM_KEYWORD_ONLY", "1");
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Ran {
        self.write("stdin", input);
        Ran::of(self.command(line).stdin(fs::File::open(self.0.path().join("stdin")).unwrap()))
    }

    /// The JSON answer of a command that succeeds.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("--json {line}")).exits(0).json()
    }

    /// The id of a write, which must end with this status.
    #[track_caller]
    pub fn id(&self, line: &str, status: i32) -> String {
        self.run(&format!("--json {line}")).exits(status).json()["id"].as_str().unwrap().to_owned()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    /// A store's records, less what differs between any two stores.
    #[track_caller]
    pub fn exported(&self, directory: &str) -> Vec<Value> {
        let mut records = self.run(&format!("export --dir {directory}")).exits(0).json_lines();
        for record in &mut records {
            let differs = ["id", "written_at", "source", "reasons", "derived_from", "attested"];
            record.as_object_mut().unwrap().retain(|name, _| !differs.contains(&name.as_str()));
        }
        records
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in {}", self.stdout);
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in {}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// One field of each item of a JSON list.
pub fn column(items: &Value, name: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}
