//! Taking measurements and writing them down.

use std::{env, fs, path::Path, process::Command, time::Instant};

use anyhow::{Context, Result};

/// The seconds that a call took, and what it returned.
pub fn timed<T>(call: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let output = call();
    (start.elapsed().as_secs_f64(), output)
}

/// The sample at this percentile, by nearest rank.
pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

/// The resident memory of a process, mapped files included.
pub fn resident_bytes(process: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))
        .context("memory is read from /proc, so the benchmarks need Linux")?;
    let field = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    Ok(field.context("the process has ended")?.trim().parse::<f64>()? * 1024.0)
}

/// This program again, for what must be measured in a fresh process.
pub fn own_command(name: &str, data: &Path) -> Command {
    // Unlike the program's path, this survives a rebuild during the run.
    let mut command = Command::new("/proc/self/exe");
    command.arg(name).arg("--data").arg(data);
    command
}

/// The processor and the load on it, without which a timing means little.
pub fn machine() -> Result<String> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find_map(|line| line.strip_prefix("model name\t: "));
    let loads = fs::read_to_string("/proc/loadavg")?;
    let load = loads.split(' ').next().unwrap_or_default();
    Ok(format!("one core of {}, load average {load}", model.unwrap_or(env::consts::ARCH)))
}

/// A measurement. Less is better.
#[derive(Clone, Copy)]
pub enum Figure {
    Seconds(f64),
    Bytes(f64),
}

impl Figure {
    /// How many times `other` this is.
    pub fn over(self, other: Self) -> String {
        let amount = |(Self::Seconds(amount) | Self::Bytes(amount))| amount;
        format!("{}x", three_digits(amount(self) / amount(other)))
    }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (amount, unit) = match *self {
            Self::Seconds(seconds) if seconds < 1e-3 => (seconds * 1e6, "µs"),
            Self::Seconds(seconds) if seconds < 1.0 => (seconds * 1e3, "ms"),
            Self::Seconds(seconds) => (seconds, "s"),
            Self::Bytes(bytes) if bytes < 1e6 => (bytes / 1e3, "kB"),
            Self::Bytes(bytes) => (bytes / 1e6, "MB"),
        };
        write!(formatter, "{} {unit}", three_digits(amount))
    }
}

fn three_digits(number: f64) -> String {
    let decimals = usize::from(number < 100.0) + usize::from(number < 10.0);
    format!("{number:.decimals$}")
}

/// Starts a Markdown table.
pub fn print_header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}
