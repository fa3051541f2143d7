//! The records of a Parquet file: first its column names, as row 0, and then its rows.

use std::fs::File;

use jiff::civil::date;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::date::days_after;
use super::record::{Record, Stored, Visit};
use super::source::{Content, Source};
use crate::error::{At, Result};

const CELLS_IN_A_BATCH: usize = 1 << 16;
const SECONDS_IN_A_DAY: i64 = 86_400;

pub fn scan(source: &Source, visit: Visit) -> Result<()> {
    let damaged = |error: ParquetError| source.damaged(error);
    let file: Box<dyn FileReader> = match &source.content {
        Content::Memory(bytes) => Box::new(SerializedFileReader::new(bytes.clone()).map_err(damaged)?),
        Content::Disk(path) => {
            Box::new(SerializedFileReader::new(File::open(path).at(&source.name)?).map_err(damaged)?)
        }
    };
    // A list has no place in a table of single values.
    let columns = file.metadata().file_metadata().schema_descr().columns().iter().enumerate();
    let mut columns: Vec<_> = columns.filter(|(_, column)| column.max_rep_level() == 0).collect();
    // pandas stores an index without a name last. It comes first and unnamed, as it does in a CSV.
    let is_index = |column: &ColumnDescriptor| column.name().starts_with("__index_level_");
    columns.sort_by_key(|(_, column)| !is_index(column));
    let name = |column: &ColumnDescriptor| {
        if is_index(column) {
            Stored::Empty
        } else {
            Stored::Text(column.path().string().into_bytes().into())
        }
    };
    let names: Vec<Stored> = columns.iter().map(|(_, column)| name(column)).collect();
    if names.is_empty() || visit(0, Record::Cells(&names))?.is_break() {
        return Ok(());
    }
    let (width, mut line) = (columns.len(), 0);
    let batch = (CELLS_IN_A_BATCH / width).max(16);
    let mut cells = vec![Stored::Empty; batch * width];
    for index in 0..file.num_row_groups() {
        let group = file.get_row_group(index).map_err(damaged)?;
        let readers = columns.iter().map(|&(index, _)| group.get_column_reader(index));
        let mut readers = readers.collect::<Result<Vec<_>, _>>().map_err(damaged)?;
        let mut left = usize::try_from(group.metadata().num_rows()).map_err(|error| source.damaged(error))?;
        while left > 0 {
            let rows = left.min(batch);
            for (offset, (reader, (_, column))) in readers.iter_mut().zip(&columns).enumerate() {
                let slots = Slots { cells: &mut cells[offset..rows * width], width, rows, column };
                slots.read(reader).map_err(damaged)?;
            }
            for row in cells.chunks(width).take(rows) {
                line += 1;
                if visit(line, Record::Cells(row))?.is_break() {
                    return Ok(());
                }
            }
            left -= rows;
        }
    }
    Ok(())
}

/// One column's places in a batch of rows.
struct Slots<'a> {
    cells: &'a mut [Stored],
    width: usize,
    rows: usize,
    column: &'a ColumnDescriptor,
}

impl Slots<'_> {
    fn read(self, reader: &mut ColumnReader) -> Result<(), ParquetError> {
        let column = self.column;
        match reader {
            ColumnReader::BoolColumnReader(reader) => self.fill(reader, |&value| Stored::Int(value.into())),
            ColumnReader::Int32ColumnReader(reader) => {
                self.fill(reader, |&value| whole(column, value.into()))
            }
            ColumnReader::Int64ColumnReader(reader) => self.fill(reader, |&value| whole(column, value)),
            ColumnReader::Int96ColumnReader(reader) => {
                self.fill(reader, |value| day(value.to_seconds(), SECONDS_IN_A_DAY))
            }
            ColumnReader::FloatColumnReader(reader) => self.fill(reader, |&value| float(value.into())),
            ColumnReader::DoubleColumnReader(reader) => self.fill(reader, |&value| float(value)),
            ColumnReader::ByteArrayColumnReader(reader) => {
                self.fill(reader, |value| bytes(column, value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                self.fill(reader, |value| bytes(column, value.data()))
            }
        }
    }

    fn fill<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl Fn(&T::T) -> Stored,
    ) -> Result<(), ParquetError> {
        let (mut levels, mut values) = (Vec::with_capacity(self.rows), Vec::with_capacity(self.rows));
        let (rows, ..) = reader.read_records(self.rows, Some(&mut levels), None, &mut values)?;
        if rows != self.rows {
            return Err(ParquetError::EOF(format!("column `{}` ends early", self.column.name())));
        }
        let mut values = values.iter();
        for (row, cell) in self.cells.iter_mut().step_by(self.width).enumerate() {
            let present = levels.get(row).is_none_or(|&level| level == self.column.max_def_level());
            *cell = if present { values.next().map(&convert).unwrap_or_default() } else { Stored::Empty };
        }
        Ok(())
    }
}

fn float(value: f64) -> Stored {
    if value.is_nan() { Stored::Empty } else { Stored::Float(value) }
}

fn whole(column: &ColumnDescriptor, value: i64) -> Stored {
    match (column.converted_type(), column.logical_type_ref()) {
        (ConvertedType::DATE, _) => day(value, 1),
        (ConvertedType::TIMESTAMP_MILLIS, _) => day(value, SECONDS_IN_A_DAY * 1_000),
        (ConvertedType::TIMESTAMP_MICROS, _) => day(value, SECONDS_IN_A_DAY * 1_000_000),
        (_, Some(LogicalType::Timestamp(stamp))) if stamp.unit == TimeUnit::NANOS => {
            day(value, SECONDS_IN_A_DAY * 1_000_000_000)
        }
        (ConvertedType::DECIMAL, _) => decimal(column, value.into()),
        (ConvertedType::UINT_32, _) => Stored::Int((value as u32).into()),
        _ => Stored::Int(value),
    }
}

fn bytes(column: &ColumnDescriptor, value: &[u8]) -> Stored {
    if column.converted_type() != ConvertedType::DECIMAL {
        return Stored::Text(value.into());
    }
    let sign = if value.first().is_some_and(|&byte| byte >= 0x80) { -1 } else { 0 };
    decimal(column, value.iter().fold(sign, |sum: i128, &byte| (sum << 8) | i128::from(byte)))
}

fn decimal(column: &ColumnDescriptor, digits: i128) -> Stored {
    Stored::Float(digits as f64 / 10_f64.powi(column.type_scale()))
}

fn day(ticks: i64, in_a_day: i64) -> Stored {
    days_after(date(1970, 1, 1), ticks.div_euclid(in_a_day)).map_or(Stored::Int(ticks), Stored::Date)
}
