//! Tables and sentences. Every cell is escaped here, so no caller can forget to.

use std::{fmt::Display, io};

use comfy_table::{ColumnConstraint, ContentArrangement, Table, presets};
use vouchmem::{Page, Timestamp};

use super::escape::escape_line;

/// A column this narrow, such as one of ids, is never wrapped.
const NARROW: u16 = 20;

/// A table that leaves out its empty columns.
pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.collect();
    let filled: Vec<_> = (0..N).filter(|&n| rows.iter().any(|row| !row[n].is_empty())).collect();
    let header = header.map(str::to_owned);
    let all = [&header].into_iter().chain(&rows).filter(|_| !filled.is_empty());
    align(all.map(|row| filled.iter().map(|&n| escape_line(&row[n])).collect()))
}

/// Names beside their values, less those with no value. A value's lines stay in its column.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let mut rows = Vec::new();
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
        let names = [name].into_iter().chain(std::iter::repeat(""));
        rows.extend(names.zip(value.split('\n')).map(|(name, line)| (name, escape_line(line))));
    }
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    if terminal_width().is_some() {
        return align(rows.into_iter().map(|(name, line)| vec![name.to_owned(), line]));
    }
    // A table would break a line that is longer than 65,535 columns.
    lines(rows.iter().map(|(name, line)| format!("{name:width$}  {line}")))
}

fn terminal_width() -> Option<u16> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0)
}

fn align(rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    if let Some(width) = terminal_width() {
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
