//! Records as CSV in which no memory can run as a formula, or spill into another cell or row.

use std::io::{self, Write};

use vouchmem::Record;

use super::{
    escape::escape_line,
    layout::{joined, or_blank},
};

type Column = (&'static str, fn(&Record) -> String);

const COLUMNS: [Column; 12] = [
    ("id", |record| record.id.to_string()),
    ("namespace", |record| record.namespace.clone()),
    ("key", |record| or_blank(record.key.as_ref())),
    ("source", |record| record.source.clone()),
    ("tier", |record| record.tier.to_string()),
    ("state", |record| record.state.to_string()),
    ("written_at", |record| record.written_at.to_string()),
    ("happened_at", |record| or_blank(record.happened_at)),
    ("expires_at", |record| or_blank(record.expires_at)),
    ("derived_from", |record| joined(&record.derived_from, " ")),
    ("metadata", |record| record.metadata.to_string()),
    ("text", |record| record.text.clone()),
];
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Without the byte order mark, Excel does not read UTF-8.
pub fn write_header(output: &mut dyn Write) -> io::Result<()> {
    write!(output, "\u{feff}{}\r\n", joined(COLUMNS.map(|(name, _)| name), ","))
}

pub fn write_row(output: &mut dyn Write, record: &Record) -> io::Result<()> {
    write!(output, "{}\r\n", joined(COLUMNS.map(|(_, value)| cell(&value(record))), ","))
}

/// Where the separator is a semicolon, a spreadsheet starts a cell after each one, quoted or not.
fn cell(text: &str) -> String {
    let inert = |part: &str| {
        let start = part.trim_start_matches(|sign: char| sign.is_whitespace() || sign == '"');
        let guard = if start.starts_with(FORMULA_SIGNS) { "'" } else { "" };
        format!("{guard}{}", part.replace('"', "\"\""))
    };
    format!("\"{}\"", joined(escape_line(text).split(';').map(inert), ";"))
}
