//! A long-short spread as the statistical rules read it.

use std::collections::BTreeMap;

use super::years::numbers;
use crate::error::{Error, Result};
use crate::finance::study::regression::mean_estimate;
use crate::finance::study::statistics::{MONTHS_PER_YEAR, mean, sharpe};
use crate::record::{Context, Port, Status, Use};
use crate::table::Table;

/// Equal-weighted and value-weighted.
pub const WEIGHTINGS: [&str; 2] = ["ew", "vw"];

/// The label of the unchanged study among its variants.
pub const HEADLINE: &str = "headline";

/// The lags of a Newey-West standard error, unless a setting says otherwise.
pub const DEFAULT_LAGS: usize = 6;

pub fn spread_port() -> Port {
    Port::table("spread", &["month", "ew", "vw"], "The monthly long-short returns")
}

/// The table at `spread`. If it has no months, the node is skipped and there is none.
pub fn spread_or_skip(node: &mut Context) -> Result<Option<Table>> {
    let spread = node.table("spread")?;
    if spread.rows() == 0 {
        node.set_status(Status::Skipped("no holding year is over yet".to_owned()));
    }
    Ok(Some(spread).filter(|spread| spread.rows() > 0))
}

/// Says that a figure comes from these columns of `spread`.
pub fn from_spread(columns: &[&str]) -> Use {
    Use::all("spread").columns(&[&["month"], columns].concat())
}

/// The months in which a column has a value, with those values.
#[derive(Clone, Default)]
pub struct Series(pub BTreeMap<i64, f64>);

impl Series {
    pub fn read(table: &Table, column: &str) -> Result<Self> {
        let mut series = BTreeMap::new();
        for (&month, value) in table.ints("month")?.iter().zip(numbers(table, column)?) {
            if !value.is_nan() && series.insert(month, value).is_some() {
                let cause = format!("`{column}` has two values for {month}");
                return Err(Error::failed(cause, "keep one row for each month"));
            }
        }
        Ok(Self(series))
    }

    pub fn values(&self) -> Vec<f64> {
        self.0.values().copied().collect()
    }

    /// The value in a month, or NaN.
    pub fn at(&self, month: i64) -> f64 {
        self.0.get(&month).copied().unwrap_or(f64::NAN)
    }

    #[must_use]
    pub fn only(&self, keep: impl Fn(i64) -> bool) -> Self {
        Self(self.0.iter().map(|(&month, &value)| (month, value)).filter(|&(month, _)| keep(month)).collect())
    }

    /// The returns after each month's cost.
    #[must_use]
    pub fn less(&self, cost: impl Fn(i64) -> f64) -> Self {
        Self(self.0.iter().map(|(&month, ret)| (month, ret - cost(month))).collect())
    }
}

/// A figure that sums up a series of returns.
#[derive(Clone, Copy)]
pub enum Figure {
    Mean,
    AnnualMean,
    Sharpe,
    /// The Newey-West t of the mean, with this many lags.
    T(usize),
}

/// Adds a column `WEIGHTING.FIGURE` for each figure, from a series for each of the table's rows.
pub fn with_figures(table: Table, weighting: &str, rows: &[Series], figures: &[Figure]) -> Table {
    figures.iter().fold(table, |table, figure| {
        let each = |of: &dyn Fn(&[f64]) -> f64| rows.iter().map(|row| of(&row.values())).collect::<Vec<_>>();
        let (name, values) = match *figure {
            Figure::Mean => ("mean", each(&mean)),
            Figure::AnnualMean => ("annual_mean", each(&|returns| mean(returns) * MONTHS_PER_YEAR)),
            Figure::Sharpe => ("sharpe", each(&sharpe)),
            Figure::T(lags) => ("t", each(&|returns| mean_estimate(returns, lags).t())),
        };
        table.with(format!("{weighting}.{name}"), values)
    })
}
