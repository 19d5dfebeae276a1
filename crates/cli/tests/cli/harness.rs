//! A folder of its own for each test, and a short way to run a command in it.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::Value;

pub struct Sandbox(pub tempfile::TempDir);

/// An MCP server that holds the store until it is dropped.
pub struct Holder(pub Child);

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
        self.surround(&mut command);
        command
    }

    /// Has a program run here, with no models, the store `store` and `vouchmem` on its path.
    pub fn surround<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_vouchmem")).parent().unwrap();
        command.env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()));
        for variable in ["VOUCHMEM_MODEL", "VOUCHMEM_JUDGE", "VOUCHMEM_SEAL"] {
            command.env_remove(variable);
        }
        command.env("VOUCHMEM_DIR", "store").env("VOUCHMEM_KEYWORD_ONLY", "1");
        command.current_dir(self.0.path()).stdin(Stdio::null())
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

    /// Starts `command`, an MCP server, and waits until it answers.
    pub fn hold(command: &mut Command) -> Holder {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let ping = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
        writeln!(server.stdin.as_mut().unwrap(), "{ping}").unwrap();
        let answer = BufReader::new(server.stdout.as_mut().unwrap()).lines().next();
        assert!(answer.unwrap().unwrap().contains(r#""id":1"#));
        Holder(server)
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

impl Drop for Holder {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        _ = self.0.wait();
    }
}

/// The Python that has the packages of `tests/requirements.txt`.
pub fn python() -> Command {
    let advice = "run the tests with `./dev test`, or set VOUCHMEM_TEST_PYTHON";
    Command::new(env::var_os("VOUCHMEM_TEST_PYTHON").expect(advice))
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
