//! Gives a file back as it would have been on an earlier day.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::civil::Date;
use zip::write::SimpleFileOptions;

use super::date::{self, Spelling, When};
use super::declared::read_whole;
use super::dialect::Dialect;
use super::header::{Part, Reading, Wanted};
use super::period::Period;
use super::record::Value;
use super::row::Row;
use super::sheet::Sheet;
use super::source::{Packing, Source};
use crate::error::{At, Result};
use crate::finance::calendar::{june, last_whole_month};
use crate::table::export::{self, Format};

/// Writes to `to` the rows of a file that are dated on or before `last_day`, and counts those it left out.
///
/// `column` dates the rows; by default it is the month, date or year by its usual names. A month counts once it
/// is over, and a year is a formation year, which counts from its 30 June. Text keeps its separator and its
/// gzip or zip, and Parquet stays Parquet. A worksheet becomes CSV.
pub fn cut_off(
    source: Source,
    dialect: &Dialect,
    column: Option<&str>,
    last_day: Date,
    to: &Path,
) -> Result<usize> {
    let (sheet, period) = if let Some(name) = column {
        let wanted = Wanted::new(name, Reading::Date);
        let sheet = Sheet::open(source, dialect, &[wanted])?;
        let period = Period::at(sheet.column(&wanted)?);
        (sheet, period)
    } else {
        let sheet = Sheet::open_any(source, dialect, &[&[Period::MONTH], &[Period::YEAR]])?;
        let period = Period::of(&sheet)?;
        (sheet, period)
    };
    let last_month = last_whole_month(last_day);
    let mut left_out = 0;
    let mut keep = |row: &Row| {
        let known = match period.read(row)? {
            When::Day(day) => day <= last_day,
            When::Month(month) => month <= last_month,
            When::Year(year) => june(year) <= last_month,
        };
        left_out += usize::from(!known);
        Ok(known)
    };
    let mut file = std::fs::File::create(to).at(to)?;
    match (&sheet.header.part, &sheet.source.packing) {
        (Part::Parquet, _) => {
            export::write(&read_whole(&sheet, &[], &mut keep)?, Format::Parquet, &mut file).at(to)?
        }
        (_, Packing::Plain) => write_text(&sheet, &mut keep, &mut file, to)?,
        (_, Packing::Gzip) => {
            let mut packed = GzEncoder::new(file, Compression::fast());
            write_text(&sheet, &mut keep, &mut packed, to)?;
            packed.finish().at(to)?;
        }
        (_, Packing::Zip(member)) => {
            let mut packed = zip::ZipWriter::new(file);
            let options = SimpleFileOptions::default().compression_level(Some(1)).large_file(true);
            packed.start_file(member, options).map_err(io::Error::other).at(to)?;
            write_text(&sheet, &mut keep, &mut packed, to)?;
            packed.finish().map_err(io::Error::other).at(to)?;
        }
    }
    Ok(left_out)
}

type Keep<'a> = &'a mut dyn FnMut(&Row) -> Result<bool>;

fn write_text(sheet: &Sheet, keep: Keep, out: &mut dyn Write, to: &Path) -> Result<()> {
    let separator = if let Part::Separated(separator) = sheet.header.part { separator } else { b',' };
    let mut out = csv::WriterBuilder::new().delimiter(separator).buffer_capacity(1 << 16).from_writer(out);
    let written = |result: csv::Result<()>| result.map_err(io::Error::other).at(to);
    written(out.write_record(sheet.names()))?;
    sheet.for_each(&mut |row| {
        if !keep(row)? {
            return Ok(());
        }
        for column in 0..sheet.names().len() {
            written(match row.record.get(column) {
                // The dates that settled the order of day and month may be among those left out.
                Value::Text(text) => match needs_order(text).then(|| row.date(column)) {
                    Some(Ok(Some(day))) => out.write_field(day.to_string()),
                    _ => out.write_field(text),
                },
                other => out.write_field(&*other.shown()),
            })?;
        }
        written(out.write_record(None::<&[u8]>))
    })?;
    out.flush().at(to)
}

fn needs_order(text: &[u8]) -> bool {
    text.iter().filter(|byte| b"/.-".contains(byte)).count() == 2
        && text[0].is_ascii_digit()
        && matches!(date::parse(text), Some(Spelling::Figures(_)))
}
