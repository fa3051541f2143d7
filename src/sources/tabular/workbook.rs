//! The records of an xlsx worksheet.

use calamine::{DataRef, Reader, Xlsx};
use jiff::civil::Date;

use super::record::{Record, Stored, Visit};
use super::source::{Seekable, Source};
use crate::error::Result;

const WIDEST_SHEET: usize = 16_384;

pub fn sheet_names(source: &Source) -> Result<Vec<String>> {
    Ok(open(source)?.sheet_names())
}

pub fn scan(source: &Source, sheet: &str, visit: Visit) -> Result<()> {
    let mut workbook = open(source)?;
    let mut reader = match workbook.worksheet_cells_reader(sheet) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(()),
        reader => reader.map_err(|error| source.damaged(error))?,
    };
    let (mut line, mut cells) = (0, Vec::new());
    while let Some(cell) = reader.next_cell().map_err(|error| source.damaged(error))? {
        let (row, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize);
        if column >= WIDEST_SHEET {
            return Err(source.damaged(format!("row {row} has a cell beyond a sheet's last column")));
        }
        if row != line {
            if !cells.is_empty() && visit(line, Record::Cells(&cells))?.is_break() {
                return Ok(());
            }
            cells.clear();
            line = row;
        }
        cells.resize(cells.len().max(column + 1), Stored::Empty);
        cells[column] = stored(cell.get_value());
    }
    visit(line, Record::Cells(&cells)).map(drop)
}

fn open(source: &Source) -> Result<Xlsx<Box<dyn Seekable>>> {
    Xlsx::new(source.open()?).map_err(|error| source.damaged(error))
}

fn stored(cell: &DataRef) -> Stored {
    let text = |text: &str| Stored::Text(text.as_bytes().into());
    match cell {
        DataRef::Empty => Stored::Empty,
        &DataRef::Int(value) => Stored::Int(value),
        &DataRef::Float(value) => Stored::Float(value),
        DataRef::SharedString(value) => text(value),
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => text(value),
        // A spreadsheet makes a truth value of the ticker TRUE.
        &DataRef::Bool(value) => text(if value { "TRUE" } else { "FALSE" }),
        DataRef::Error(error) => text(&error.to_string()),
        DataRef::DateTime(stamp) if (1.0..2_958_466.0).contains(&stamp.as_f64()) => {
            let (year, month, day, ..) = stamp.to_ymd_hms_milli();
            Date::new(year as i16, month as i8, day as i8).map_or(Stored::Float(stamp.as_f64()), Stored::Date)
        }
        DataRef::DateTime(stamp) => Stored::Float(stamp.as_f64()),
    }
}
