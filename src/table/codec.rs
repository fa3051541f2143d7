//! The one stored encoding of a table, so that equal tables have equal bytes and so equal digests.
//!
//! After [`MAGIC`] come the length of a JSON header (u32), the header, and each column's bytes, so that
//! one column can be read alone. Everything is little-endian. Numbers take 8 bytes, with a single NaN;
//! a date is `YYYYMMDD` in 8 bytes, or 0; text is a u32 code per row, then each distinct value in order
//! of first use, behind its u32 length.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Column, Field, Kind, Table, Text};

const MAGIC: &[u8; 8] = b"rtmltab1";

#[derive(Serialize, Deserialize)]
struct Header {
    rows: usize,
    /// Each column, and where its bytes end, counted from the end of the header.
    columns: Vec<(Field, u64)>,
}

/// The stored form of a table.
pub fn encode(table: &Table) -> Vec<u8> {
    let mut body = Vec::with_capacity(8 * table.rows() * table.names().count());
    let mut columns = Vec::new();
    for (field, (_, column)) in table.schema().into_iter().zip(table.columns()) {
        encode_column(column, &mut body);
        columns.push((field, body.len() as u64));
    }
    let header = serde_json::to_vec(&Header { rows: table.rows(), columns }).expect("a header is plain data");
    [MAGIC.as_slice(), &(header.len() as u32).to_le_bytes(), &header, &body].concat()
}

fn encode_column(column: &Column, out: &mut Vec<u8>) {
    match column {
        Column::Int(values) => out.extend(values.iter().flat_map(|value| value.to_le_bytes())),
        Column::Float(values) => {
            let one_nan = |value: f64| if value.is_nan() { f64::NAN } else { value };
            out.extend(values.iter().flat_map(|&value| one_nan(value).to_le_bytes()));
        }
        Column::Date(values) => {
            let digits = |day: Date| {
                i64::from(day.year()) * 10_000 + i64::from(day.month()) * 100 + i64::from(day.day())
            };
            out.extend(values.iter().flat_map(|day| day.map_or(0, digits).to_le_bytes()));
        }
        Column::Text(values) => {
            let mut codes = HashMap::<&str, u32>::new();
            let mut distinct = Vec::new();
            for run in values.chunk_by(|a, b| a == b) {
                let (value, next) = (&run[0], codes.len() as u32);
                let code = *codes.entry(value).or_insert_with(|| {
                    distinct.extend((value.len() as u32).to_le_bytes());
                    distinct.extend(value.as_bytes());
                    next
                });
                run.iter().for_each(|_| out.extend(code.to_le_bytes()));
            }
            out.extend(distinct);
        }
    }
}

/// A stored table whose header has been read.
pub struct Layout {
    header: Header,
    body_start: u64,
}

impl Layout {
    /// Reads the header from the start of `stored`.
    pub fn read(stored: &mut dyn Read) -> io::Result<Self> {
        let (mut magic, mut length) = ([0; 8], [0; 4]);
        stored.read_exact(&mut magic)?;
        stored.read_exact(&mut length)?;
        if magic != *MAGIC {
            return Err(malformed());
        }
        let mut header = Vec::new();
        stored.take(u32::from_le_bytes(length).into()).read_to_end(&mut header)?;
        Ok(Self { body_start: 12 + header.len() as u64, header: serde_json::from_slice(&header)? })
    }

    /// Reads the column at `index` alone.
    pub fn column(&self, stored: &mut (impl Read + Seek), index: usize) -> io::Result<Column> {
        let (field, end) = self.header.columns.get(index).ok_or_else(malformed)?;
        let start = index.checked_sub(1).map_or(0, |before| self.header.columns[before].1);
        let mut bytes = vec![0; end.checked_sub(start).ok_or_else(malformed)? as usize];
        stored.seek(SeekFrom::Start(self.body_start + start))?;
        stored.read_exact(&mut bytes)?;
        let column = decode_column(field.kind, self.header.rows, &bytes);
        column.filter(|column| column.len() == self.header.rows).ok_or_else(malformed)
    }
}

/// The table that [`encode`] stored.
pub fn decode(bytes: &[u8]) -> io::Result<Table> {
    let mut stored = io::Cursor::new(bytes);
    let layout = Layout::read(&mut stored)?;
    let fields = layout.header.columns.iter().enumerate();
    let columns =
        fields.map(|(index, (field, _))| Ok((field.name.clone(), layout.column(&mut stored, index)?)));
    Ok(Table { columns: columns.collect::<io::Result<_>>()? })
}

fn decode_column(kind: Kind, rows: usize, bytes: &[u8]) -> Option<Column> {
    let words = bytes.as_chunks::<8>().0.iter().copied();
    Some(match kind {
        Kind::Int => Column::Int(words.map(i64::from_le_bytes).collect()),
        Kind::Float => Column::Float(words.map(f64::from_le_bytes).collect()),
        Kind::Date => {
            let day = |digits: i64| {
                let (year, within) = (digits.div_euclid(10_000), digits.rem_euclid(10_000));
                Date::new(year as i16, (within / 100) as i8, (within % 100) as i8).ok()
            };
            Column::Date(words.map(i64::from_le_bytes).map(day).collect())
        }
        Kind::Text => {
            let (codes, mut rest) = bytes.split_at_checked(rows.checked_mul(4)?)?;
            let mut distinct = Vec::<Text>::new();
            while let Some((length, after)) = rest.split_first_chunk::<4>() {
                let (value, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
                distinct.push(str::from_utf8(value).ok()?.into());
                rest = after;
            }
            let value = |code: &[u8; 4]| distinct.get(u32::from_le_bytes(*code) as usize).cloned();
            Column::Text(codes.as_chunks::<4>().0.iter().map(value).collect::<Option<_>>()?)
        }
    })
}

fn malformed() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "not a table that this release can read")
}
