//! The records of a text file whose fields have a separator between them.

use std::io::{self, Read};

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::record::{Record, Visit};
use super::source::Source;
use crate::error::{Error, Result};

pub const SEPARATORS: [u8; 4] = *b",;\t|";
const LONGEST_RECORD: usize = 16 << 20;

pub fn scan(source: &Source, separator: u8, visit: Visit) -> Result<()> {
    source.stream(&mut |bytes| {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let lines = Lines { text: text.chain(&b"\n"[..]), after_return: false, unclaimed: 0, ended: false };
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 15);
        let (mut reader, mut fields) = (builder.from_reader(lines), ByteRecord::new());
        loop {
            let start = reader.position().line();
            let read = reader.read_byte_record(&mut fields);
            let runs_on = |cause: &str| {
                let remedy = "look for a `\"` that opens a field here and is never closed";
                Error::input(format!("{}:{start}", source.name), cause, remedy)
            };
            if std::mem::take(&mut reader.get_mut().unclaimed) > LONGEST_RECORD {
                return Err(runs_on(&format!("the row is longer than {} MiB", LONGEST_RECORD >> 20)));
            }
            if !read.map_err(|error| source.damaged(error))? {
                return Ok(());
            }
            // Every line has an end, so only an open quote can run into the end of the file.
            if reader.get_ref().ended {
                return Err(runs_on("a quoted field runs to the end of the file"));
            }
            if visit(reader.position().line() - 1, Record::Fields(&fields))?.is_break() {
                return Ok(());
            }
        }
    })
}

/// Text with every line ended by `\n`, so that lines are counted as an editor counts them.
struct Lines<R> {
    text: R,
    after_return: bool,
    /// Bytes given out since the last whole record.
    unclaimed: usize,
    ended: bool,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let filled = if self.unclaimed > LONGEST_RECORD { 0 } else { self.text.read(buffer)? };
            self.ended = filled == 0;
            let (mut from, mut kept) = (0, 0);
            while from < filled {
                from += usize::from(self.after_return && buffer[from] == b'\n');
                let found = memchr::memchr(b'\r', &buffer[from..filled]);
                let length = found.map_or(filled - from, |at| at + 1);
                if from != kept {
                    buffer.copy_within(from..from + length, kept);
                }
                (from, kept, self.after_return) = (from + length, kept + length, found.is_some());
                if self.after_return {
                    buffer[kept - 1] = b'\n';
                }
            }
            self.unclaimed += kept;
            if kept > 0 || self.ended {
                return Ok(kept);
            }
        }
    }
}
