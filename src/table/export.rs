//! Tables as files for people and other programs: CSV at full precision, and Parquet.

use std::io::{self, Write};
use std::sync::Arc;

use jiff::civil::{Date, date};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::{Cell, Column, Field, Kind, Table};

/// A file format for tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// CSV that holds every value exactly.
    Csv,
    /// CSV that someone may open in a spreadsheet: text that would be run as a formula gets a leading `'`.
    SpreadsheetCsv,
    Parquet,
}

/// Writes a table piece by piece, so that a large one is never whole in memory.
pub enum Writer<'a> {
    Csv { out: Box<csv::Writer<&'a mut (dyn Write + Send)>>, guard_formulas: bool },
    Parquet(Box<SerializedFileWriter<&'a mut (dyn Write + Send)>>),
}

impl<'a> Writer<'a> {
    /// Starts a file with these columns.
    pub fn new(format: Format, schema: &[Field], out: &'a mut (dyn Write + Send)) -> io::Result<Self> {
        if format == Format::Parquet {
            return Ok(Self::Parquet(Box::new(start_parquet(schema, out).map_err(io::Error::other)?)));
        }
        let guard_formulas = format == Format::SpreadsheetCsv;
        let mut out = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        let names =
            schema.iter().map(
                |Field { name, .. }| {
                    if guard_formulas && is_formula(name) { as_text(name) } else { name.clone() }
                },
            );
        out.write_record(names).map_err(csv_error)?;
        Ok(Self::Csv { out: Box::new(out), guard_formulas })
    }

    /// Adds rows.
    pub fn write(&mut self, table: &Table) -> io::Result<()> {
        match self {
            Self::Csv { out, guard_formulas } => write_rows(table, out, *guard_formulas).map_err(csv_error),
            Self::Parquet(out) => write_row_group(table, out).map_err(io::Error::other),
        }
    }

    /// Ends the file.
    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Csv { mut out, .. } => out.flush(),
            Self::Parquet(out) => out.close().map(drop).map_err(io::Error::other),
        }
    }
}

/// Writes a whole table.
pub fn write(table: &Table, format: Format, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let mut writer = Writer::new(format, &table.schema(), out)?;
    writer.write(table)?;
    writer.finish()
}

fn is_formula(text: &str) -> bool {
    // A signed figure such as `-1.2%` is data; any other text after a sign would be evaluated.
    let signed_words =
        text.starts_with(['+', '-']) && text[1..].contains(|c: char| !"0123456789.,% ".contains(c));
    signed_words || text.starts_with(['=', '@', '\t', '\r'])
}

fn as_text(formula: &str) -> String {
    format!("'{formula}")
}

fn write_rows(
    table: &Table,
    out: &mut csv::Writer<&mut (dyn Write + Send)>,
    guarded: bool,
) -> csv::Result<()> {
    let mut record = csv::ByteRecord::new();
    for row in 0..table.rows() {
        record.clear();
        for (_, column) in table.columns() {
            match column.cell(row) {
                Cell::Text(text) if guarded && is_formula(text) => {
                    record.push_field(as_text(text).as_bytes())
                }
                cell => cell.spell(|text| record.push_field(text.as_bytes())),
            }
        }
        out.write_byte_record(&record)?;
    }
    Ok(())
}

/// Keeps the kind of an I/O error, so that a closed pipe or a full disk is known for what it is.
fn csv_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn start_parquet<W: Write + Send>(schema: &[Field], out: W) -> Result<SerializedFileWriter<W>, ParquetError> {
    let column = |field: &Field| {
        let (physical, logical) = match field.kind {
            Kind::Int => (Physical::INT64, None),
            Kind::Float => (Physical::DOUBLE, None),
            Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Kind::Date => (Physical::INT32, Some(LogicalType::Date)),
        };
        let builder = Type::primitive_type_builder(&field.name, physical).with_logical_type(logical);
        builder.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
    };
    let columns = schema.iter().map(column).collect::<Result<_, _>>()?;
    let root = Type::group_type_builder("schema").with_fields(columns).build()?;
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_dictionary_enabled(false);
    SerializedFileWriter::new(out, Arc::new(root), Arc::new(properties.build()))
}

fn write_row_group<W: Write + Send>(
    table: &Table,
    out: &mut SerializedFileWriter<W>,
) -> Result<(), ParquetError> {
    let days = |day: Date| (day.duration_since(date(1970, 1, 1)).as_hours() / 24) as i32;
    let mut group = out.next_row_group()?;
    for (_, column) in table.columns() {
        let Some(mut writer) = group.next_column()? else { break };
        match column {
            Column::Int(values) => write_present::<Int64Type>(&mut writer, column, |row| values[row]),
            Column::Float(values) => write_present::<DoubleType>(&mut writer, column, |row| values[row]),
            Column::Text(values) => {
                write_present::<ByteArrayType>(&mut writer, column, |row| ByteArray::from(&*values[row]))
            }
            Column::Date(values) => {
                write_present::<Int32Type>(&mut writer, column, |row| values[row].map_or(0, days))
            }
        }?;
        writer.close()?;
    }
    group.close().map(drop)
}

fn write_present<T: DataType>(
    writer: &mut SerializedColumnWriter,
    column: &Column,
    value: impl Fn(usize) -> T::T,
) -> Result<usize, ParquetError> {
    let levels: Vec<i16> =
        (0..column.len()).map(|row| i16::from(column.cell(row) != Cell::Missing)).collect();
    let present: Vec<T::T> = (0..column.len()).filter(|&row| levels[row] == 1).map(value).collect();
    writer.typed::<T>().write_batch(&present, Some(&levels), None)
}
