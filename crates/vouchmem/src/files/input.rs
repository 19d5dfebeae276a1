//! A file's bytes, with the line that they are on and a bound on the size of a row.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::at_line;
use crate::{Error, Result};

/// The bytes of one row: room for the longest text and metadata with every character escaped.
pub const ROW_BYTES: usize = 8 << 20;
/// How much of the start of a file is looked at to find its format and its header.
const HEAD_BYTES: u64 = 256 << 10;

pub(super) const NOT_UTF8: &str = "the text is not UTF-8: save the file as UTF-8";

type Reader<'a> = io::Chain<Cursor<Vec<u8>>, Box<dyn Read + 'a>>;

pub(super) struct Input<'a> {
    reader: BufReader<Reader<'a>>,
    line: u64,
    last: u8,
    row_line: u64,
    row_bytes: usize,
}

impl<'a> Input<'a> {
    pub fn new(mut reader: impl Read + 'a) -> Result<Self> {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
        let reader = BufReader::new(Cursor::new(head).chain(Box::new(reader) as Box<dyn Read>));
        Ok(Self { reader, line: 1, last: 0, row_line: 1, row_bytes: 0 })
    }

    /// The start of the file, however much has been consumed.
    pub fn head(&self) -> &[u8] {
        self.reader.get_ref().get_ref().0.get_ref()
    }

    /// Starts a row here, and returns its line.
    pub fn start_row(&mut self) -> u64 {
        (self.row_line, self.row_bytes) = (self.line, 0);
        self.line
    }

    /// Passes the bytes that match, and returns the next without consuming it.
    pub fn skip(&mut self, matches: impl Fn(&u8) -> bool) -> Result<Option<u8>> {
        loop {
            match self.buffer()?.first() {
                Some(byte) if matches(byte) => self.consume(1),
                next => return Ok(next.copied()),
            }
        }
    }

    /// The next bytes; none at the end of the file.
    pub fn buffer(&mut self) -> Result<&[u8]> {
        let line = self.row_line;
        self.fill_buf().map_err(|cause| at_line(line, unreadable(cause)))
    }

    /// An error in the present row.
    pub fn error(&self, message: impl Into<String>) -> Error {
        at_line(self.row_line, Error::invalid(message))
    }
}

pub(super) fn unreadable(cause: io::Error) -> Error {
    Error::Invalid(match cause.kind() {
        io::ErrorKind::FileTooLarge => format!("the row is past the limit of {ROW_BYTES} bytes"),
        _ => format!("the file cannot be read: {cause}"),
    })
}

impl BufRead for Input<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.row_bytes > ROW_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.reader.fill_buf()
    }

    #[inline]
    fn consume(&mut self, bytes: usize) {
        for &byte in &self.reader.buffer()[..bytes] {
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && self.last != b'\r'));
            self.last = byte;
        }
        self.row_bytes += bytes;
        self.reader.consume(bytes);
    }
}

impl Read for Input<'_> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(buffer)?;
        self.consume(bytes);
        Ok(bytes)
    }
}
