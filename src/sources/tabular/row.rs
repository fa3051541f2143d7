//! One row of a table, whose cells are read as they are asked for.

use std::borrow::Cow;
use std::fmt::Display;

use itertools::Itertools;
use jiff::civil::Date;

use super::date::{self, Figures, Spelling, When};
use super::dialect::{DateOrder, DecimalMark};
use super::header::Part;
use super::number;
use super::record::{Record, Value, excerpt};
use super::sheet::Sheet;
use crate::error::{Error, Result};

const DATE_REMEDY: &str =
    "write it as YYYY-MM-DD, or list it in the setting `missing` if it stands for no value";

/// A row. Columns are counted from 0, as [`Sheet::find`] gives them.
pub struct Row<'a> {
    pub(super) sheet: &'a Sheet,
    pub(super) record: Record<'a>,
    /// Its line in the file, or its row in a worksheet or Parquet file.
    pub line: u64,
}

impl<'a> Row<'a> {
    /// The cell as written, without the space around it. No text stands for a missing value here.
    pub fn text(&self, column: usize) -> Result<Cow<'a, str>> {
        match self.record.get(column) {
            Value::Text(bytes) => str::from_utf8(bytes).map(Cow::from).map_err(|_| {
                self.error(column, "is not UTF-8 text", "save the file with the encoding UTF-8")
            }),
            other => Ok(other.shown()),
        }
    }

    /// A number, which may be infinite; NaN if it is missing.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        let value = match self.record.get(column) {
            Value::Empty => return Ok(f64::NAN),
            Value::Float(value) => value,
            Value::Int(value) => value as f64,
            Value::Text(text) => match fast_float2::parse(text) {
                Ok(value) if self.is_plain(text) => value,
                _ => self.spelled_number(column)?,
            },
            Value::Date(_) => return Err(self.error(column, "is a date", "format the cell as a number")),
        };
        let marks_none = |marker: &String| fast_float2::parse(marker) == Ok(value);
        Ok(if self.sheet.dialect.missing.iter().any(marks_none) { f64::NAN } else { value })
    }

    /// A whole number.
    pub fn whole(&self, column: usize) -> Result<Option<i64>> {
        let exact = match self.record.get(column) {
            Value::Int(value) => Some(value),
            // In a whole number a comma can only stand after the thousands.
            Value::Text(text) => str::from_utf8(text).ok().and_then(|text| {
                text.parse()
                    .ok()
                    .or_else(|| number::identifier(text, DecimalMark::Point).filter(|_| !text.contains('.')))
            }),
            _ => None,
        };
        if let Some(value) = exact {
            return Ok(Some(value).filter(|_| !self.is_marked_missing(column)));
        }
        match self.number(column)? {
            value if value.is_nan() => Ok(None),
            value => number::whole(value)
                .map(Some)
                .ok_or_else(|| self.error(column, "is not a whole number", "correct it, or leave it empty")),
        }
    }

    /// A day, a month or a year, whichever the cell gives.
    #[inline]
    pub fn when(&self, column: usize) -> Result<Option<When>> {
        let spelling = match self.record.get(column) {
            Value::Empty => return Ok(None),
            _ if self.is_marked_missing(column) => return Ok(None),
            Value::Date(day) => Some(Spelling::Clear(When::Day(day))),
            Value::Text(text) => date::parse(text),
            Value::Int(value) => date::from_number(value),
            Value::Float(value) => number::whole(value).and_then(date::from_number),
        };
        match spelling {
            Some(Spelling::Clear(when)) => Ok(Some(when)),
            Some(Spelling::Figures(figures)) => self.ordered(column, figures).map(Some),
            Some(Spelling::Serial(days)) if self.sheet.dialect.dates == Some(DateOrder::Spreadsheet) => {
                Ok(date::from_serial(days))
            }
            Some(Spelling::Serial(_)) => Err(self.error(
                column,
                "is not a date, or counts days from an unknown start",
                "write it as YYYY-MM-DD, or set `dates: spreadsheet` if it is a spreadsheet's serial number",
            )),
            None if self.is_missing(column) => Ok(None),
            None => Err(self.error(column, "is not a date", DATE_REMEDY)),
        }
    }

    /// A day.
    #[inline]
    pub fn date(&self, column: usize) -> Result<Option<Date>> {
        match self.when(column)? {
            None => Ok(None),
            Some(When::Day(day)) => Ok(Some(day)),
            Some(_) => Err(self.error(column, "does not give the day", DATE_REMEDY)),
        }
    }

    /// A month as `YYYYMM`, from a cell that gives it or a day in it.
    pub fn month(&self, column: usize) -> Result<Option<i64>> {
        let no_month = || self.error(column, "does not give the month", "write it as YYYYMM or YYYY-MM-DD");
        self.when(column)?.map(|when| when.month().ok_or_else(no_month)).transpose()
    }

    /// A fault in a cell. `cause` goes on from the value: "is not a number".
    pub fn error(&self, column: usize, cause: impl Display, remedy: impl Display) -> Error {
        let name = self.sheet.names().get(column).filter(|name| !name.is_empty());
        let name = name.map_or_else(|| (column + 1).to_string(), |name| format!("`{}`", excerpt(name)));
        let value = match self.record.get(column) {
            Value::Empty => "the cell".to_owned(),
            value => format!("`{}`", excerpt(&value.shown())),
        };
        self.sheet.error(self.line, format!("{value} in column {name} {cause}"), remedy)
    }

    /// The error for a cell that must have a value and has none.
    pub fn unfilled(&self, column: usize) -> Error {
        self.error(column, "gives no value, and every row needs one", "fill it in, or remove the row")
    }

    /// Whether Rust's own reading of this number is surely the file's.
    #[inline]
    fn is_plain(&self, text: &[u8]) -> bool {
        match self.sheet.decimal.get() {
            Some(Some(mark)) => *mark == DecimalMark::Point || !text.contains(&b'.'),
            _ => !number::may_be_grouped(text),
        }
    }

    fn is_marked_missing(&self, column: usize) -> bool {
        self.sheet.dialect.missing.iter().any(|marker| *marker == self.record.get(column).shown())
    }

    fn is_missing(&self, column: usize) -> bool {
        number::is_missing(&self.record.get(column).shown()) || self.is_marked_missing(column)
    }

    fn spelled_number(&self, column: usize) -> Result<f64> {
        if self.is_missing(column) {
            return Ok(f64::NAN);
        }
        let text = self.record.get(column).shown();
        if let Some(truth) = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(&text)) {
            return Ok(truth as f64);
        }
        let (point, comma) =
            (number::parse(&text, DecimalMark::Point), number::parse(&text, DecimalMark::Comma));
        let Some(either) = point.or(comma) else {
            let remedy = "correct it, or list it in the setting `missing` if it stands for no value";
            return Err(self.error(column, "is not a number", remedy));
        };
        if point == comma {
            return Ok(either);
        }
        let mixed = |mark: &str| {
            let cause = format!("does not fit the decimal {mark} of the file's other numbers");
            self.error(column, cause, "write all numbers one way, and say which with the setting `decimal`")
        };
        // Files with decimal commas are the ones that have semicolons between their fields.
        let point_is_usual = self.sheet.header.part != Part::Separated(b';') && !text.contains(',');
        match (self.sheet.decimal_mark()?, point.zip(comma)) {
            (Some(DecimalMark::Point), _) => point.ok_or_else(|| mixed("point")),
            (Some(DecimalMark::Comma), _) => comma.ok_or_else(|| mixed("comma")),
            (None, Some((point, comma))) if !point_is_usual => Err(self.error(
                column,
                format!("could be {point} or {comma}"),
                "say which with the setting `decimal: point` or `decimal: comma`",
            )),
            (None, _) => Ok(either),
        }
    }

    fn ordered(&self, column: usize, figures: Figures) -> Result<When> {
        let orders = match &self.sheet.dialect.dates {
            Some(order) if *order != DateOrder::Spreadsheet => std::slice::from_ref(order),
            _ => self.sheet.date_orders()?,
        };
        // Nobody who writes points between the figures puts the month first.
        let usual = orders
            .iter()
            .filter(|&&order| !figures.dotted || orders.len() == 1 || order != DateOrder::MonthFirst);
        let mut readings = usual.filter_map(|&order| figures.read(order)).dedup();
        match (readings.next(), readings.next()) {
            (Some(only), None) => Ok(only),
            (Some(When::Day(one)), Some(When::Day(other))) => Err(self.error(
                column,
                format!("could be {one} or {other}"),
                "say which with the setting `dates`: `day_first`, `month_first` or `year_first`",
            )),
            _ => {
                Err(self.error(column, "is not a date in the order that the file's others have", DATE_REMEDY))
            }
        }
    }
}
