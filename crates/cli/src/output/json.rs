//! JSON that is safe to print: it parses to the same text, but holds no hostile character raw.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};

use super::escape::is_hostile;

pub fn write_line(output: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *output, Escaping))?;
    output.write_all(b"\n")
}

struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        output: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (start, hostile) in text.match_indices(is_hostile) {
            output.write_all(&text.as_bytes()[written..start])?;
            hostile.encode_utf16().try_for_each(|unit| write!(output, "\\u{unit:04x}"))?;
            written = start + hostile.len();
        }
        output.write_all(&text.as_bytes()[written..])
    }
}
