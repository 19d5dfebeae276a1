//! Reads files of memories: JSON Lines, a JSON array, CSV, an export, or the graph of the
//! reference MCP memory server.
//!
//! ```
//! use vouchmem::{Store, files::Rows};
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::open(folder.path())?;
//! let mut rows = Rows::new("text,year\nAda moved to Lisbon.,2021\n".as_bytes())?;
//! let report = store.import(&store.session("user")?, &mut rows, |_| {})?;
//! assert_eq!(report.admitted, 1);
//! assert!(rows.notes().is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod csv;
mod graph;
mod input;
mod json;
mod notes;
mod row;
mod value;

use std::{fs::File, io::Read, iter, path::Path};

use encoding_rs_io::DecodeReaderBytesBuilder;
pub use input::ROW_BYTES;
pub use value::typed_value;

use self::{input::Input, notes::Notes, row::Row};
use crate::{Error, Imported, Memory, Result};

/// The rows of one file, read as they are asked for. Each error names its line, and is the last item.
pub struct Rows<'a> {
    /// `None` after the last row or an error.
    format: Option<Format<'a>>,
    /// The rest of a line that holds several memories.
    pending: Batch,
    notes: Notes,
    has_rows: bool,
}

type Batch = iter::Peekable<Box<dyn Iterator<Item = Row>>>;

enum Format<'a> {
    Json(json::Objects<'a>),
    Csv(Box<csv::Table<'a>>),
}

impl<'a> Rows<'a> {
    /// Opens a file. Its extension says whether it is JSON or CSV; without one, its first character does.
    ///
    /// # Errors
    /// When the file cannot be read, or is CSV with no `text` column.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
        Self::named(path, file)
    }

    /// Reads the bytes of a file whose name was `path`.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn named(path: &Path, file: impl Read + 'a) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_json = match extension.to_str() {
            Some("json" | "jsonl" | "ndjson") => Some(true),
            Some("csv" | "tsv") => Some(false),
            _ => None,
        };
        Self::start(file, is_json)
    }

    /// Reads JSON if the first character is `{` or `[`, and otherwise CSV.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn new(reader: impl Read + 'a) -> Result<Self> {
        Self::start(reader, None)
    }

    fn start(reader: impl Read + 'a, is_json: Option<bool>) -> Result<Self> {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        let (mut input, mut notes) = (Input::new(decoded)?, Notes::default());
        let format = match input.head().trim_ascii_start().first() {
            Some(first) if !is_json.unwrap_or(b"{[".contains(first)) => {
                Format::Csv(Box::new(csv::Table::new(input, &mut notes)?))
            }
            _ => {
                let is_array = input.skip(u8::is_ascii_whitespace)? == Some(b'[');
                Format::Json(json::Objects::new(input, is_array))
            }
        };
        Ok(Self { format: Some(format), pending: batch(iter::empty()), notes, has_rows: false })
    }

    /// The size of the next row's vector, if it has one. The row is not consumed.
    ///
    /// # Errors
    /// When that row is bad.
    pub fn peek_dimensions(&mut self) -> Result<Option<usize>> {
        self.fill()?;
        Ok(self.pending.peek().and_then(|row| Some(row.memory.vector.as_ref()?.len())))
    }

    /// The next row and its line, for [`Session::put_batch`](crate::Session::put_batch).
    /// A row with a namespace, tier or state is an error, since only an import honours those.
    pub fn next_memory(&mut self) -> Option<Result<(u64, Memory)>> {
        Some(self.next_row()?.and_then(Row::into_memory))
    }

    /// What a person should know of the rows read so far: whatever was left out or reinterpreted.
    pub fn notes(&self) -> Vec<String> {
        self.notes.sentences()
    }

    fn next_row(&mut self) -> Option<Result<Row>> {
        self.fill().map(|()| self.pending.next()).transpose()
    }

    fn fill(&mut self) -> Result<()> {
        while self.pending.peek().is_none()
            && let Some(mut format) = self.format.take()
        {
            let fields = match &mut format {
                Format::Json(objects) => objects.next_fields()?,
                Format::Csv(table) => table.next_fields(&mut self.notes)?,
            };
            let Some((line, fields)) = fields else {
                if !self.has_rows {
                    self.notes.add(1, "the file has no rows");
                }
                break;
            };
            self.has_rows = true;
            self.pending = if graph::is_part(&fields) {
                graph::rows(line, fields, &mut self.notes)
            } else {
                Row::new(line, fields, &mut self.notes).map(|row| batch(iter::once(row)))
            }
            .map_err(|cause| at_line(line, cause))?;
            self.format = Some(format);
        }
        Ok(())
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Imported>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_row()?.map(Imported::from))
    }
}

fn batch(rows: impl Iterator<Item = Row> + 'static) -> Batch {
    (Box::new(rows) as Box<dyn Iterator<Item = Row>>).peekable()
}

fn at_line(line: u64, cause: Error) -> Error {
    Error::Line { line, cause: Box::new(cause) }
}

/// Enough of a name or a value for a message to quote.
fn quoted(text: &str) -> String {
    format!("{:?}", &text[..text.floor_char_boundary(60)])
}
