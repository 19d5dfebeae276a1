//! Many records at once: `batch`, `import` and `export`.

use std::{
    fs::File,
    io::{self, BufWriter, Seek, Write},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use vouchmem::{Exported, files::Rows};
use vouchmem_share::{
    Request, Streams,
    request::{self, Loaded},
};

use super::shared::Author;
use crate::{
    answer::Answer,
    host::{Host, Need},
    output::{json, sheet},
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

/// Write every record, with its provenance and state
#[derive(Args)]
#[command(after_help = "Examples:
  vouchmem export --ns acme > acme.jsonl
  vouchmem export --format csv -o audit.csv")]
pub struct Export {
    /// Only this namespace and its children
    #[arg(long = "ns", value_name = "A/B")]
    namespace: Option<String>,
    /// Write this file, whole or not at all, in place of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Jsonl)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// JSON Lines, which `import` reads back
    Jsonl,
    /// For a spreadsheet, with text altered so that none can run as a formula
    Csv,
}

/// A new holder reads the rows again, so what can be read only once is first copied.
fn seekable(path: &Path) -> io::Result<File> {
    if path != "-" && path.is_file() {
        return File::open(path);
    }
    let mut copy = tempfile::tempfile()?;
    match path.to_str() {
        Some("-") => io::copy(&mut io::stdin().lock(), &mut copy)?,
        _ => io::copy(&mut File::open(path)?, &mut copy)?,
    };
    copy.rewind().map(|()| copy)
}

/// The first row decides a new store's embedder.
fn load<R: Request>(
    path: &Path,
    host: &Host,
    request: impl FnOnce(String) -> R,
) -> Result<R::Answer> {
    let file = seekable(path).with_context(|| path.display().to_string())?;
    let need = Need::Adding(Rows::named(path, &file)?.peek_dimensions()?);
    let streams = Streams { input: Some(&file), ..Streams::default() };
    host.call_with(need, request(path.display().to_string()), streams)
}

impl Batch {
    pub fn run(self, host: &Host) -> Result<Answer> {
        let caller = self.author.into();
        let Loaded { result, notes } =
            load(&self.file, host, |file_name| request::Batch { caller, file_name })?;
        Ok(Answer::Batch { writes: result, notes })
    }
}

impl Import {
    pub fn run(self, host: &Host) -> Result<Answer> {
        let caller = self.author.into();
        let Loaded { result, notes } =
            load(&self.file, host, |file_name| request::Import { caller, file_name })?;
        Ok(Answer::Import { report: result, notes })
    }
}

impl Export {
    pub fn run(self, host: &Host, stdout: &mut dyn Write) -> Result<()> {
        // A store that cannot be reached is reported as that, and before anything is written.
        host.call(request::Head {})?;
        let Some(path) = &self.output else { return self.write_to(host, stdout) };
        let write_file = || {
            let folder = path.parent().unwrap_or(path);
            let mut file = BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
            self.write_to(host, &mut file)?;
            let file = file.into_inner()?;
            file.as_file().sync_all()?;
            anyhow::Ok(file.persist(path).map(drop).map_err(io::Error::from)?)
        };
        write_file().with_context(|| format!("cannot write {}", path.display()))
    }

    fn write_to(&self, host: &Host, output: &mut dyn Write) -> Result<()> {
        let mut written = match self.format {
            Format::Jsonl => Ok(()),
            Format::Csv => Ok(sheet::write_header(output)?),
        };
        let mut write = |exported: Exported| {
            written = match self.format {
                Format::Jsonl => json::write_line(output, &exported),
                Format::Csv => sheet::write_row(output, &exported.record),
            };
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let export = request::Export { namespace: self.namespace.clone() };
        let streams = Streams { records: Some(&mut write), ..Streams::default() };
        let exported = host.call_with(Need::Existing, export, streams);
        written?;
        exported
    }
}
