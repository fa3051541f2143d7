//! The column, or the pair of them, that says which year, month or day a row belongs to.

use super::date::{self, When};
use super::header::{Reading, Wanted};
use super::number::digits;
use super::row::Row;
use super::sheet::Sheet;
use crate::error::Result;

/// Where a table keeps its time: in a month or date column, a year column, or a year beside a month's number.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    main: usize,
    year: Option<usize>,
}

impl Period {
    const MONTH_NAMES: [&str; 10] =
        ["yyyymm", "yearmonth", "yearmo", "yearm", "ym", "date", "mthcaldt", "caldt", "eom", "period"];
    pub const MONTH: Wanted<'static> = Wanted::new("month", Reading::Month).or(&Self::MONTH_NAMES);
    pub const YEAR: Wanted<'static> = Wanted::new("year", Reading::Int).or(&["yyyy", "formation_year"]);

    /// The time is in this column alone.
    pub fn at(column: usize) -> Self {
        Self { main: column, year: None }
    }

    /// Finds the time by the usual names, or by the user's. A month or a date goes before a year.
    pub fn of(sheet: &Sheet) -> Result<Self> {
        let mapped = |name: &str| sheet.dialect.columns.contains_key(name);
        match sheet.find(&Self::MONTH)?.filter(|_| mapped("month") || !mapped("year")) {
            Some(main) => Ok(Self { main, year: sheet.find(&Self::YEAR)? }),
            None => sheet.column(&Self::YEAR).map(Self::at),
        }
    }

    /// The column that gives the time most exactly.
    pub fn column(self) -> usize {
        self.main
    }

    /// Every column that has, or goes by the name of, a time.
    pub fn columns(self, sheet: &Sheet) -> Vec<usize> {
        let named = Self::MONTH_NAMES.iter().chain(&["month", "year"]).filter_map(|name| sheet.named(name));
        named.chain([self.main]).chain(self.year).collect()
    }

    /// A row's time, which it must have.
    #[inline]
    pub fn read(self, row: &Row) -> Result<When> {
        if let Some(year) = self.year {
            let text = row.text(self.main)?;
            let text = text.strip_suffix(".0").unwrap_or(&text).as_bytes();
            if let Some(month @ 1..=12) = digits(text).or_else(|| date::month_named(text)) {
                let year = row.when(year)?.ok_or_else(|| row.unfilled(year))?.year();
                return Ok(When::Month(i64::from(year) * 100 + month));
            }
        }
        row.when(self.main)?.ok_or_else(|| row.unfilled(self.main))
    }

    /// A row's month, which it must have.
    pub fn month(self, row: &Row) -> Result<i64> {
        let no_month = || row.error(self.main, "does not give the month", "write it as YYYYMM or YYYY-MM-DD");
        self.read(row)?.month().ok_or_else(no_month)
    }
}
