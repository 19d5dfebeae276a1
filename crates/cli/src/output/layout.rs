//! Tables and sentences. Every cell is escaped here, so no caller can forget to.

use std::{
    fmt::Display,
    io,
    iter::{once, repeat},
};

use comfy_table::{ColumnConstraint, ContentArrangement, Table, presets};
use vouchmem::{Page, Timestamp};

use super::escape::escape_line;

/// A column this narrow, such as one of ids, is never wrapped.
const NARROW: u16 = 20;
/// A last column with less room than this goes under its row instead.
const READABLE: usize = 40;
/// Wrapping is quadratic in the length of a word, so long lines are first cut to this.
const WRAPPED_CHARACTERS: usize = 1000;
const NAME_CHARACTERS: usize = 40;

/// A table that leaves out its empty columns.
pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.collect();
    let filled: Vec<_> = (0..N).filter(|&n| rows.iter().any(|row| !row[n].is_empty())).collect();
    let Some((&last, others)) = filled.split_last() else { return String::new() };
    let header = header.map(str::to_owned);
    let cells = |columns: &[usize]| -> Vec<Vec<_>> {
        let escaped = |row: &[String; N]| columns.iter().map(|&n| escape_line(&row[n])).collect();
        [&header].into_iter().chain(&rows).map(escaped).collect()
    };
    let Some(width) = terminal_width() else { return align(cells(&filled), None) };
    let leads = align(cells(others), None);
    let taken = leads.lines().map(str::len).max().unwrap_or(0);
    let needed = rows.iter().map(|row| row[last].len().min(READABLE)).max().unwrap_or(0);
    if taken + needed < width.into() {
        return align(cells(&filled), Some(width));
    }
    let under = rows.iter().map(|row| fields([("  ", escape_line(&row[last]))]));
    lines(
        leads
            .lines()
            .zip(once(String::new()).chain(under))
            .flat_map(|(lead, under)| [lead.to_owned(), under]),
    )
}

/// Names beside their values, less those with no value. A value's lines stay in its column.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let (mut rows, width) = (Vec::new(), terminal_width());
    let longest = width.map_or(usize::MAX, |_| WRAPPED_CHARACTERS);
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
        let pieces = value.split('\n').flat_map(|line| cut(&escape_line(line), longest));
        rows.extend(once(name).chain(repeat("")).zip(pieces));
    }
    if width.is_some() {
        return align(rows.into_iter().map(|(name, line)| vec![name.to_owned(), line]), width);
    }
    // A table would break a line that is longer than 65,535 columns.
    let names = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    lines(rows.iter().map(|(name, line)| format!("{name:names$}  {line}")))
}

fn cut(line: &str, longest: usize) -> Vec<String> {
    let characters: Vec<_> = line.chars().collect();
    let pieces: Vec<_> = characters.chunks(longest).map(String::from_iter).collect();
    if pieces.is_empty() { vec![String::new()] } else { pieces }
}

fn terminal_width() -> Option<u16> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0)
}

/// Wraps cells only if there is a width to keep to.
fn align(rows: impl IntoIterator<Item = Vec<String>>, width: Option<u16>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    if let Some(width) = width {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
    }
    let widths = table.column_max_content_widths();
    for (column, width) in table.column_iter_mut().zip(widths) {
        column.set_padding((0, 2));
        if width <= NARROW {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    table.trim_fmt()
}

/// The parts that are not empty, one under another.
pub fn lines(parts: impl IntoIterator<Item = String>) -> String {
    joined(parts.into_iter().filter(|part| !part.is_empty()), "\n")
}

pub fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

pub fn or_blank(value: Option<impl Display>) -> String {
    joined(value, "")
}

/// The start of a text, marked if there is more.
pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// As much of a source, a key or a namespace as a table shows.
pub fn name(name: &str) -> String {
    shortened(name, NAME_CHARACTERS)
}

/// To the second, and still in the form that `--as-of` takes.
pub fn time(time: Timestamp) -> String {
    format!("{:.19}Z", time.to_string())
}

pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub fn paging<T>(page: &Page<T>, noun: &str) -> String {
    let (shown, total) = (page.items.len() as u64, count(page.total, noun));
    match page.next {
        Some(cursor) => format!("{shown} of {total}. For more, add --after {cursor}"),
        None if shown < page.total => format!("The last {shown} of {total}."),
        None => format!("{total}."),
    }
}
