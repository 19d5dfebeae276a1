//! The vouchmem command line.
//!
//! A command in `commands/` sends requests through a [`Host`](host::Host) and gives an
//! [`Answer`](answer::Answer). Only `output/` turns that into text.

mod answer;
mod arguments;
mod commands;
mod demo;
mod failure;
mod host;
mod mcp;
mod models;
mod output;
mod replay;
mod ui;

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::{
    arguments::{Arguments, Command},
    failure::{Exit, Failure},
    host::Host,
};

fn main() -> ExitCode {
    output::terminal::show_warnings();
    let (wants_json, outcome) = match Arguments::try_parse() {
        Ok(arguments) => (arguments.json, run(arguments)),
        Err(help) if !help.use_stderr() => {
            (false, help.print().map(|()| Exit::Done).map_err(Into::into))
        }
        Err(error) => (std::env::args_os().any(|word| word == "--json"), Err(error.into())),
    };
    let exit = match outcome {
        Ok(exit) => exit,
        Err(error) if failure::is_closed_pipe(&error) => Exit::Done,
        Err(error) => {
            let failure = Failure::new(&error);
            output::print_failure(&failure, wants_json);
            failure.exit
        }
    };
    ExitCode::from(exit as u8)
}

fn run(Arguments { json, place, models, command }: Arguments) -> Result<Exit> {
    let (host, mut stdout) = (Host::new(place, models), BufWriter::new(io::stdout()));
    match command {
        Command::Request(request) => {
            let answer = request.run(&host)?;
            // A reader that has left must not turn "held" or "damaged" into "done".
            match output::print(&answer, json, &mut stdout) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => return Err(error.into()),
                _ => commands::follow_up(&answer, &host),
            }
            return Ok(answer.exit());
        }
        Command::Export(export) => export.run(&host, &mut stdout)?,
        Command::Mcp(mcp) => mcp.run(&host)?,
        Command::Ui(ui) => ui.run(&host)?,
        Command::Replay(replay) => replay.run(&host.models, &mut stdout)?,
        Command::Demo => return demo::run(&host.models, json, &mut stdout),
        Command::Completions { shell } => {
            // The generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "vouchmem", &mut script);
            stdout.write_all(&script)?;
        }
    }
    stdout.flush()?;
    Ok(Exit::Done)
}
