//! A child process that speaks a line of JSON at a time.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde::{Serialize, de::DeserializeOwned};

pub struct Pipe {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Pipe {
    pub fn start(command: &mut Command) -> Result<Self> {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = spawned.with_context(|| format!("cannot run {command:?}"))?;
        let output = BufReader::new(process.stdout.take().context("no pipe from the process")?);
        Ok(Self { process, output })
    }

    pub fn process(&self) -> u32 {
        self.process.id()
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<()> {
        let input = self.process.stdin.as_mut().context("no pipe to the process")?;
        Ok(input.write_all((serde_json::to_string(message)? + "\n").as_bytes())?)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        ensure!(self.output.read_line(&mut line)? > 0, "a process failed; its error is above");
        serde_json::from_str(&line).with_context(|| format!("a process said {line:?}"))
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        // `wait` ends the process's input first, which asks it to close its store.
        _ = self.process.wait();
    }
}
