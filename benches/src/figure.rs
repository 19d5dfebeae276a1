//! Measurements, and how they are written down.

use std::{
    env,
    fmt::{self, Display},
    fs,
};

use anyhow::Result;

#[derive(Clone, Copy)]
pub enum Figure {
    Seconds(f64),
    Bytes(f64),
    PerSecond(f64),
}

impl Figure {
    /// The sample of seconds at this percentile, by nearest rank.
    pub fn percentile(seconds: &[f64], percent: usize) -> Self {
        let mut sorted = seconds.to_vec();
        sorted.sort_by(f64::total_cmp);
        Self::Seconds(sorted[(sorted.len() * percent).div_ceil(100) - 1])
    }

    pub fn median(seconds: &[f64]) -> Self {
        Self::percentile(seconds, 50)
    }

    pub fn rate(count: usize, seconds: f64) -> Self {
        Self::PerSecond(count as f64 / seconds)
    }

    /// Less is better.
    pub fn cost(self) -> f64 {
        match self {
            Self::Seconds(amount) | Self::Bytes(amount) => amount,
            Self::PerSecond(rate) => 1.0 / rate,
        }
    }

    /// How many times the cost of `other` this is.
    pub fn over(self, other: Self) -> Ratio {
        Ratio(self.cost() / other.cost())
    }
}

impl Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (amount, unit) = match *self {
            Self::Seconds(seconds) if seconds < 1e-3 => (seconds * 1e6, " µs"),
            Self::Seconds(seconds) if seconds < 1.0 => (seconds * 1e3, " ms"),
            Self::Seconds(seconds) => (seconds, " s"),
            Self::Bytes(bytes) if bytes < 1e6 => (bytes / 1e3, " kB"),
            Self::Bytes(bytes) if bytes < 1e9 => (bytes / 1e6, " MB"),
            Self::Bytes(bytes) => (bytes / 1e9, " GB"),
            Self::PerSecond(rate) => (rate, "/s"),
        };
        write!(formatter, "{}{unit}", three_digits(amount))
    }
}

pub struct Ratio(pub f64);

impl Display for Ratio {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x", three_digits(self.0))
    }
}

fn three_digits(number: f64) -> String {
    let decimals = usize::from(number < 100.0) + usize::from(number < 10.0);
    format!("{number:.decimals$}")
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**short**" }
}

/// Starts a section, with the processor and the load on it, without which a timing means little.
pub fn print_heading(title: &str, legend: &str) -> Result<()> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find_map(|line| line.strip_prefix("model name\t: "));
    let loads = fs::read_to_string("/proc/loadavg")?;
    let (model, load) = (model.unwrap_or(env::consts::ARCH), loads.split(' ').next().unwrap_or(""));
    println!("## {title}\n\nOn one core of {model}, load average {load}. {legend}\n");
    Ok(())
}

/// Starts a Markdown table.
pub fn print_header(columns: impl IntoIterator<Item = impl Display>) {
    let columns: Vec<_> = columns.into_iter().map(|column| column.to_string()).collect();
    println!("| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}
