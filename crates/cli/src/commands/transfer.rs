//! Many records at once: `batch`, `import` and `export`.

use std::{
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::Args;
use vouchmem::{Error, Store, files::Rows, limits};

use super::shared::Author;
use crate::{
    answer::Answer,
    host::{Host, Need},
    output::{json, terminal},
};

/// Store the rows of a file as ordinary writes, all or nothing, with a status for each
#[derive(Args)]
#[command(after_help = "Example:\n  vouchmem --json batch notes.jsonl --as agent")]
pub struct Batch {
    /// JSON Lines or CSV, as for `import`, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    author: Author,
}

/// Load a file of any size, all or nothing. As the operator's act, it counts towards no rate
#[derive(Args)]
#[command(mut_arg("source", |source| source.default_value(None).required(true)))]
#[command(after_help = "\
A row has `text`, and optionally key, vector, metadata, happened_at, expires_at and namespace.
Its other fields become metadata.

Examples:
  vouchmem import notes.csv --as user
  vouchmem import scraped.jsonl --as outside --ns acme/research
  vouchmem --dir old export | vouchmem --dir new import - --as user")]
pub struct Import {
    /// JSON Lines, CSV, an export or an MCP memory graph, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    author: Author,
}

/// Write every record as JSON Lines, with its provenance and state
#[derive(Args)]
#[command(after_help = "Example:\n  vouchmem export --ns acme > acme.jsonl")]
pub struct Export {
    /// Only this namespace and its children
    #[arg(long = "ns", value_name = "A/B")]
    namespace: Option<String>,
    /// Write this file, whole or not at all, in place of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// The rows come first, since the first of them decides a new store's embedder.
fn open<'a>(file: &Path, host: &'a Host) -> Result<(Rows<'static>, &'a Store)> {
    let mut rows = if file == "-" { Rows::new(io::stdin().lock())? } else { Rows::open(file)? };
    let store = host.store(Need::Adding(rows.peek_dimensions()?))?;
    Ok((rows, store))
}

impl Batch {
    pub fn run(self, host: &Host) -> Result<Answer> {
        let (mut rows, store) = open(&self.file, host)?;
        let (lines, memories): (Vec<_>, Vec<_>) = std::iter::from_fn(|| rows.next_memory())
            .take(limits::BATCH + 1)
            .collect::<Result<_, _>>()?;
        let mut writes =
            self.author.session(store)?.put_batch(memories).map_err(|error| match error {
                Error::Item { index, cause } => Error::Line { line: lines[index], cause },
                other => other,
            })?;
        super::write::judge(store, &mut writes)?;
        Ok(Answer::Batch { writes, notes: rows.notes() })
    }
}

impl Import {
    pub fn run(self, host: &Host) -> Result<Answer> {
        let (mut rows, store) = open(&self.file, host)?;
        let report =
            store.import(&self.author.session(store)?, &mut rows, terminal::show_progress)?;
        Ok(Answer::Import { report, notes: rows.notes() })
    }
}

impl Export {
    pub fn run(self, host: &Host, stdout: &mut dyn Write) -> Result<()> {
        let mut records = host.store(Need::Existing)?.export(self.namespace.as_deref())?;
        let mut write_to = |output: &mut dyn Write| {
            records.try_for_each(|record| anyhow::Ok(json::write_line(output, &record?)?))
        };
        let Some(path) = self.output else { return write_to(stdout) };
        let mut write_file = || {
            let folder = path.parent().unwrap_or(&path);
            let mut file = BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
            write_to(&mut file)?;
            let file = file.into_inner()?;
            file.as_file().sync_all()?;
            anyhow::Ok(file.persist(&path).map(drop).map_err(io::Error::from)?)
        };
        write_file().with_context(|| format!("cannot write {}", path.display()))
    }
}
