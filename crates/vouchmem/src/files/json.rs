//! JSON objects: one a line, one after another however indented, or in one array.

use std::io::BufRead;

use serde::Deserialize;

use super::{
    at_line,
    input::{Input, NOT_UTF8, unreadable},
    row::Fields,
    value::{Cell, Object, cause},
};
use crate::Result;

pub(super) struct Objects<'a> {
    input: Input<'a>,
    is_in_array: bool,
}

impl<'a> Objects<'a> {
    /// An array's `[` must be the next byte.
    pub fn new(mut input: Input<'a>, is_array: bool) -> Self {
        input.consume(usize::from(is_array));
        Self { input, is_in_array: is_array }
    }

    pub fn next_fields(&mut self) -> Result<Option<(u64, Fields)>> {
        let next = self.input.skip(|&byte| byte.is_ascii_whitespace() || byte == b',')?;
        let line = self.input.start_row();
        match next {
            None if self.is_in_array => {
                return Err(self.input.error("the file ends before its array is closed"));
            }
            None => return Ok(None),
            Some(b']') if self.is_in_array => {
                self.input.consume(1);
                self.is_in_array = false;
                return self.next_fields();
            }
            Some(b'{') => {}
            Some(_) => {
                return Err(self.input.error(r#"expected a JSON object such as {"text": "..."}"#));
            }
        }
        match Object::deserialize(&mut serde_json::Deserializer::from_reader(&mut self.input)) {
            Ok(Object(fields)) => {
                let cells = fields.into_iter().map(|(name, raw)| (name, Cell::Json(raw)));
                Ok(Some((line, Fields(cells.collect()))))
            }
            Err(error) if error.is_io() => Err(at_line(line, unreadable(error.into()))),
            Err(error) => {
                let place = match error.line() as u64 {
                    0 | 1 => format!("character {} of the object", error.column()),
                    lines => format!("line {}", line + lines - 1),
                };
                let cause = cause(&error).replace("invalid unicode code point", NOT_UTF8);
                Err(self.input.error(format!("bad JSON at {place}: {cause}")))
            }
        }
    }
}
