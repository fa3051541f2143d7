//! The monthly returns of one holding year, as `panel`, `targets` and `portfolios` all read them.

use super::ids::IdIndex;
use super::years::{by_year, numbers, read_columns, read_year};
use crate::error::{Error, Result};
use crate::finance::calendar::holding_months;
use crate::finance::study::holding::Months;
use crate::record::{Blobs, Data, Port, TableRef};
use crate::table::{Id, Table};

pub fn returns_port() -> Port {
    Port::table("returns", &["id", "year", "month", "ret"], "Monthly returns; `year` is the holding year")
}

pub fn riskfree_port() -> Port {
    Port::table(
        "riskfree",
        &["year", "month", "rf"],
        "The monthly risk-free rate; `year` is the holding year",
    )
}

/// The stored returns and risk-free rates.
pub struct Returns<'a> {
    blobs: &'a dyn Blobs,
    stocks: &'a TableRef,
    riskfree: &'a TableRef,
}

/// A holding year that is over.
pub struct HoldingYear {
    /// For each stock that was asked for.
    pub returns: Vec<Months>,
    pub riskfree: Months,
}

impl<'a> Returns<'a> {
    pub fn new(blobs: &'a dyn Blobs, stocks: &'a Data, riskfree: &'a Data) -> Result<Self> {
        Ok(Self { blobs, stocks: by_year(stocks, "`returns`")?, riskfree: by_year(riskfree, "`riskfree`")? })
    }

    /// Whether each of a year's holding months has a risk-free rate and some stock's return.
    pub fn is_complete(&self, year: i32) -> Result<bool> {
        let stocks = read_columns(self.blobs, self.stocks, year, &["month", "ret"])?;
        Ok(self.riskfree_if_complete(&stocks, year)?.is_some())
    }

    /// The returns of these stocks, if the year is complete.
    pub fn of(&self, year: i32, ids: &[Id]) -> Result<Option<HoldingYear>> {
        let stocks = read_year(self.blobs, self.stocks, year)?;
        let Some(riskfree) = self.riskfree_if_complete(&stocks, year)? else { return Ok(None) };
        let positions = IdIndex::new(ids).positions(&stocks.ids("id")?);
        let mut returns = vec![[f64::NAN; 12]; ids.len()];
        for (row, month, ret) in monthly(&stocks, "ret", year)? {
            let Some(stock) = positions[row] else { continue };
            let problem = |what: &str, remedy| {
                let (id, month) = (&ids[stock], holding_months(year)[month]);
                Err(Error::failed(format!("`returns` has {what} for id `{id}` in {month}"), remedy))
            };
            if ret < -1.0 || ret.is_infinite() {
                return problem(&format!("a return of {ret}"), "give returns as decimals: -0.05 for -5%");
            }
            if !std::mem::replace(&mut returns[stock][month], ret).is_nan() {
                return problem("two rows", "keep one row for each id and month");
            }
        }
        Ok(Some(HoldingYear { returns, riskfree }))
    }

    fn riskfree_if_complete(&self, stocks: &Table, year: i32) -> Result<Option<Months>> {
        let by_month = |table: &Table, column: &str| -> Result<Months> {
            let mut values = [f64::NAN; 12];
            for (_, month, value) in monthly(table, column, year)? {
                values[month] = value;
            }
            Ok(values)
        };
        let riskfree = by_month(&read_year(self.blobs, self.riskfree, year)?, "rf")?;
        let complete = riskfree.iter().chain(&by_month(stocks, "ret")?).all(|value| !value.is_nan());
        Ok(complete.then_some(riskfree))
    }
}

/// For each row that has a value: the row, its month counted from July, and the value.
fn monthly(table: &Table, column: &str, year: i32) -> Result<Vec<(usize, usize, f64)>> {
    let holding = holding_months(year);
    let rows = table.ints("month")?.iter().zip(numbers(table, column)?).enumerate();
    let place = |(row, (month, value))| match holding.binary_search(month) {
        Ok(index) => Ok((row, index, value)),
        Err(_) => Err(Error::failed(
            format!("a row of `{column}` has month {month} and year {year}"),
            "write `month` as YYYYMM, and `year` as the year whose July starts that holding year",
        )),
    };
    rows.filter(|(_, (_, value))| !value.is_nan()).map(place).collect()
}
