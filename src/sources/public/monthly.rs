//! A publisher's table of monthly factor returns.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::sources::tabular::{Row, Sheet, Wanted};
use crate::table::Table;

/// Factor returns, as decimals.
#[derive(Debug)]
pub struct Monthly {
    factors: Vec<&'static str>,
    /// Each month's return of each factor, or NaN.
    months: BTreeMap<i64, Vec<f64>>,
    pub vintage: String,
    pub simulated: bool,
}

impl Monthly {
    /// Reads those of the `factors` that a sheet has. They are in percent, with -99.99 or -999 for none.
    pub fn read(
        sheet: &Sheet,
        factors: &[Wanted<'static>],
        month: &dyn Fn(&Row) -> Result<i64>,
    ) -> Result<Self> {
        let mut columns = Vec::new();
        for factor in factors {
            columns.extend(sheet.find(factor)?.map(|column| (factor.name, column)));
        }
        let mut months = BTreeMap::new();
        sheet.for_each(&mut |row| {
            let decimal = |&(_, column): &(&str, usize)| match row.number(column)? {
                -99.99 | -999.0 => Ok(f64::NAN),
                percent if percent.is_infinite() => Err(row.error(column, "is not a return", "correct it")),
                percent => Ok(percent / 100.0),
            };
            let month = month(row)?;
            match months.insert(month, columns.iter().map(decimal).collect::<Result<Vec<f64>>>()?) {
                Some(_) => Err(sheet.error(
                    row.line,
                    format!("{month} is given twice"),
                    "keep one row for each month",
                )),
                None => Ok(()),
            }
        })?;
        let vintage = format!("through {}", months.last_key_value().ok_or_else(|| sheet.no_rows())?.0);
        // No two years of real factor returns stay within half a percent a month.
        if months.len() >= 24 && months.values().flatten().all(|value| value.is_nan() || value.abs() < 0.005)
        {
            let remedy = "use the file as its publisher gives it, in percent";
            return Err(sheet.header_error("the returns look like decimals, not percentages", remedy));
        }
        let factors = columns.iter().map(|&(name, _)| name).collect();
        Ok(Self { factors, months, vintage, simulated: sheet.is_simulated() })
    }

    /// `month` and these factors, for the months that have them all.
    pub fn table(&self, shown: &str, factors: &[&str]) -> Result<Table> {
        let place = |name: &&str| {
            self.factors.iter().position(|factor| factor == name).ok_or_else(|| {
                let cause = format!("it has no factor `{name}`, only {}", self.factors.join(", "));
                Error::input(shown, cause, "check that each file of factors is wired to its own input")
            })
        };
        let places = factors.iter().map(place).collect::<Result<Vec<usize>>>()?;
        let (months, rows): (Vec<i64>, Vec<&Vec<f64>>) =
            self.months.iter().filter(|(_, row)| places.iter().all(|&place| !row[place].is_nan())).unzip();
        if months.is_empty() {
            return Err(Error::input(
                shown,
                format!("no month has all of {}", factors.join(", ")),
                "download it again",
            ));
        }
        let column = |place: usize| rows.iter().map(|row| row[place]).collect::<Vec<_>>();
        let table = Table::new().with("month", months);
        Ok(factors.iter().zip(&places).fold(table, |table, (name, &place)| table.with(*name, column(place))))
    }
}
