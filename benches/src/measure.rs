//! Measuring a call, or a process.

use std::{fs, path::Path, process::Command, time::Instant};

use anyhow::{Context, Result};

/// The seconds that a call took, and what it returned.
pub fn timed<T, Failure>(call: impl FnOnce() -> Result<T, Failure>) -> Result<(f64, T), Failure> {
    let start = Instant::now();
    let output = call()?;
    Ok((start.elapsed().as_secs_f64(), output))
}

/// The resident memory of a process, mapped files included.
pub fn resident_bytes(process: u32) -> Result<f64> {
    status_bytes(process, "VmRSS:")
}

/// The most that it has had resident.
pub fn peak_bytes(process: u32) -> Result<f64> {
    status_bytes(process, "VmHWM:")
}

fn status_bytes(process: u32, name: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))
        .context("memory is read from /proc, so the benchmarks need Linux")?;
    let field = status.lines().find_map(|line| line.strip_prefix(name)?.strip_suffix("kB"));
    Ok(field.context("the process has ended")?.trim().parse::<f64>()? * 1024.0)
}

/// This program again, for what must be measured in a fresh process.
pub fn own_command(name: &str, data: &Path) -> Command {
    // Unlike the program's path, this survives a rebuild during the run.
    let mut command = Command::new("/proc/self/exe");
    command.arg(name).arg("--data").arg(data);
    command
}
