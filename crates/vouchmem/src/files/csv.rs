//! Tables with a `text` column, separated by commas, semicolons, tabs or bars.

use std::io::BufRead;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use foldhash::HashSet;

use super::{
    input::{Input, NOT_UTF8},
    notes::Notes,
    quoted,
    row::{self, Fields},
    value::{Cell, typed_value},
};
use crate::Result;

/// Where the header has one column, the last of these is taken.
const DELIMITERS: [u8; 4] = *b"|\t;,";
const MOST_TITLE_ROWS: usize = 20;
const MOST_COLUMNS: usize = 16_384;

pub(super) struct Table<'a> {
    records: Records<'a>,
    header: Vec<String>,
    /// The header, as the names of fields.
    names: Vec<String>,
}

impl<'a> Table<'a> {
    pub fn new(mut input: Input<'a>, notes: &mut Notes) -> Result<Self> {
        let found = DELIMITERS
            .into_iter()
            .filter_map(|delimiter| Some((find_header(input.head(), delimiter)?, delimiter)))
            .max_by_key(|&((line, columns), _)| (std::cmp::Reverse(line), columns));
        let Some(((header_line, _), delimiter)) = found else {
            input.skip(u8::is_ascii_whitespace)?;
            input.start_row();
            let head = String::from_utf8_lossy(input.head());
            let first = quoted(head.trim_start().lines().next().unwrap_or_default());
            return Err(input.error(if head.contains('\0') {
                "this is not a text file: save it as CSV or JSON Lines, in UTF-8".to_owned()
            } else {
                format!("the header {first} has no column named \"text\": give the column of memories that name")
            }));
        };
        let mut records = Records::new(input, delimiter);
        let header = loop {
            match records.next()? {
                Some((line, _)) if line < header_line => {
                    notes.add(line, "left out, as a title above the header");
                }
                header => break header.unwrap_or_default().1,
            }
        };

        // "Text" or "TEXT" shows that the capitals are the header's style, and not part of its names.
        let is_styled = !header.iter().any(|name| name == "text");
        let (mut names, mut seen) = (Vec::new(), HashSet::default());
        for (number, written) in (1..).zip(&header) {
            let name = match written.as_str() {
                "" => format!("column_{number}"),
                name if is_styled => name.to_lowercase(),
                name => name.to_owned(),
            };
            if !seen.insert(name.clone()) {
                return Err(records
                    .input
                    .error(format!("two columns are named {}", quoted(&name))));
            }
            names.push(name);
        }
        Ok(Self { records, header, names })
    }

    pub fn next_fields(&mut self, notes: &mut Notes) -> Result<Option<(u64, Fields)>> {
        let (line, cells) = loop {
            match self.records.next()? {
                Some((line, cells)) if cells == self.header && cells.len() > 1 => {
                    notes.add(line, "left out, as a repeat of the header");
                }
                Some((line, cells)) if cells == ["```"] => {
                    notes.add(line, "left out, as the end of a Markdown fence");
                }
                Some(record) => break record,
                None => return Ok(None),
            }
        };
        let width = self.names.len();
        if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            return Err(self.records.input.error(format!(
                "the row has {} cells, but the header has {width}: put a cell that holds {:?} in double quotes",
                cells.len(),
                char::from(self.records.delimiter)
            )));
        } else if cells.len() < width {
            notes.add(line, "fewer cells than the header, so the last columns were taken as empty");
        }
        let filled = self.names.iter().zip(cells).filter(|(_, text)| !text.is_empty());
        let fields = filled.map(|(name, text)| {
            note_doubts(line, name, &text, notes);
            (name.clone(), Cell::Csv(text))
        });
        Ok(Some((line, Fields(fields.collect()))))
    }
}

/// Nothing is guessed about a cell, but its author may have meant something else by it.
fn note_doubts(line: u64, name: &str, text: &str, notes: &mut Notes) {
    let is_in_number =
        |sign: char| sign.is_numeric() || ".,．'+eE%$€£¥ \u{a0}\u{202f}".contains(sign);
    if name == "text" && text.eq_ignore_ascii_case("total") {
        notes.add(line, "stored as a memory, though it looks like a row of totals");
    } else if text.contains(char::is_numeric)
        && text.trim_start_matches('-').chars().all(is_in_number)
        && !typed_value(text).is_number()
        && !row::is_own_field(name)
    {
        notes.add(line, &format!(
            "a value of {} is kept as text, which a filter on numbers passes over; a number is written as 1234.5, with no separator, unit or spare zero",
            quoted(name)
        ));
    }
}

/// The line and the width of the first row that has a `text` cell, if only titles come before it.
fn find_header(head: &[u8], delimiter: u8) -> Option<(u64, usize)> {
    let mut records = Records::new(Input::new(head).ok()?, delimiter);
    let mut widest_title = 0;
    for _ in 0..=MOST_TITLE_ROWS {
        let (line, cells) = records.next().ok()??;
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        if cells.iter().any(|cell| cell.eq_ignore_ascii_case("text")) {
            // Under a row as wide as itself, it is data that happens to say "text".
            return (widest_title < filled.max(2)).then_some((line, cells.len()));
        }
        widest_title = widest_title.max(filled);
    }
    None
}

/// The rows that are not blank, each with its line.
struct Records<'a> {
    input: Input<'a>,
    parser: Reader,
    delimiter: u8,
}

impl<'a> Records<'a> {
    fn new(input: Input<'a>, delimiter: u8) -> Self {
        Self { input, parser: ReaderBuilder::new().delimiter(delimiter).build(), delimiter }
    }

    fn next(&mut self) -> Result<Option<(u64, Vec<String>)>> {
        let delimiter = self.delimiter;
        while self.input.skip(|byte| byte.is_ascii_whitespace() && *byte != delimiter)?.is_some() {
            let (line, mut cells) = (self.input.start_row(), Vec::new());
            loop {
                let (cell, is_last) = self.cell()?;
                cells.push(cell);
                crate::limits::check("the number of columns", cells.len(), MOST_COLUMNS)
                    .map_err(|error| super::at_line(line, error))?;
                if is_last {
                    break;
                }
            }
            if cells.iter().any(|cell| !cell.is_empty()) {
                return Ok(Some((line, cells)));
            }
        }
        Ok(None)
    }

    /// One cell, and whether it ends its row.
    fn cell(&mut self) -> Result<(String, bool)> {
        let is_quoted = self.input.skip(|&byte| byte == b' ')? == Some(b'"');
        let (mut spelled, mut cell, mut chunk) = (Vec::new(), Vec::new(), [0; 512]);
        let (is_last, has_separator) = loop {
            let bytes = self.input.buffer()?;
            let (result, read, written) = self.parser.read_field(bytes, &mut chunk);
            spelled.extend_from_slice(&bytes[..read]);
            cell.extend_from_slice(&chunk[..written]);
            self.input.consume(read);
            match result {
                ReadFieldResult::Field { record_end } => break (record_end, read > 0),
                ReadFieldResult::End => break (true, false),
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            }
        };
        let mut cell = String::from_utf8(cell).map_err(|_| self.input.error(NOT_UTF8))?;
        if is_quoted {
            // The parser forgives any quoting, and would let one stray quote swallow whole rows.
            let spelled = &spelled[..spelled.len() - usize::from(has_separator)];
            let padding = spelled.len() - spelled.trim_ascii_end().len();
            cell.truncate(cell.len().saturating_sub(padding));
            if spelled.trim_ascii_end() != format!("\"{}\"", cell.replace('"', "\"\"")).as_bytes() {
                return Err(self.input.error(
                    "a cell opens with a double quote, but does not end with one: close it, and double any quote inside it",
                ));
            }
        }
        Ok((cell.trim().replace("\r\n", "\n"), is_last))
    }
}
