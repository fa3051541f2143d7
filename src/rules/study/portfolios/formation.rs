//! One formation year: its stocks in groups, and what they went on to earn.

use super::{Rebalance, Settings};
use crate::error::{Error, Result};
use crate::finance::study::holding::{Months, delisting_month, earned};
use crate::finance::study::portfolio::{Held, Sort, hold, weights};
use crate::record::{Blobs, TableRef};
use crate::rules::study::holding_year::{HoldingYear, Returns};
use crate::rules::study::ids::IdIndex;
use crate::rules::study::years::{kind_of, numbers, read_columns, read_year};
use crate::table::Id;

pub struct Formation {
    pub year: i32,
    /// In order.
    pub ids: Vec<Id>,
    pub predictions: Vec<f64>,
    /// From the lowest predictions to the highest.
    pub groups: Vec<Group>,
    pub ties: usize,
    /// `None` until the holding year is over.
    pub outcome: Option<HoldingYear>,
    reset: bool,
}

/// Here and below, a pair holds the equal-weighted figure and then the value-weighted one.
pub struct Group {
    /// Counted from 1.
    pub number: usize,
    /// Its stocks' places in the formation.
    pub rows: Vec<usize>,
    pub weights: [Vec<f64>; 2],
}

impl Formation {
    /// The year's groups, or why it is degenerate.
    pub fn new(
        blobs: &dyn Blobs,
        year: i32,
        predictions: &TableRef,
        panel: &TableRef,
        returns: &Returns,
        settings: &Settings,
    ) -> Result<Result<Self, String>> {
        let table = read_year(blobs, predictions, year)?.sorted_by(&["id"])?;
        let (ids, predictions) = (table.ids("id")?, numbers(&table, "prediction")?);
        let repeated = ids.windows(2).position(|pair| pair[0] == pair[1]).map(|row| (row, "two rows"));
        let missing = predictions.iter().position(|value| value.is_nan()).map(|row| (row, "no value"));
        if let Some((row, what)) = repeated.or(missing) {
            let cause = format!("`predictions` has {what} for id `{}` in {year}", ids[row]);
            return Err(Error::failed(cause, "give one prediction for each id and year"));
        }
        let sort = match Sort::new(&predictions, settings.groups) {
            Ok(sort) => sort,
            Err(reason) => return Ok(Err(reason)),
        };
        let sizes = sizes(blobs, panel, year, &ids, &settings.size_signal)?;
        let group = |(rows, number): (&[usize], usize)| {
            let sizes: Vec<f64> = rows.iter().map(|&row| sizes[row]).collect();
            Group { number, rows: rows.to_vec(), weights: [weights(&vec![1.0; rows.len()]), weights(&sizes)] }
        };
        let (groups, outcome) = (sort.groups().zip(1..).map(group).collect(), returns.of(year, &ids)?);
        let reset = settings.rebalance == Rebalance::Monthly;
        Ok(Ok(Self { year, ids, predictions, groups, ties: sort.ties, outcome, reset }))
    }

    /// The long leg and the short one, each with the sign of its weights.
    pub fn legs(&self) -> [(&Group, f64); 2] {
        [(&self.groups[self.groups.len() - 1], 1.0), (&self.groups[0], -1.0)]
    }

    pub fn has_value_weights(&self) -> bool {
        self.legs().iter().all(|(leg, _)| !leg.weights[1][0].is_nan())
    }

    /// The stocks of the legs that value weights leave out.
    pub fn unweighted(&self) -> usize {
        let weights = self.legs().into_iter().flat_map(|(leg, _)| &leg.weights[1]);
        weights.filter(|weight| weight.is_nan() || **weight == 0.0).count()
    }

    /// The stocks of the legs whose returns end inside the year.
    pub fn delistings(&self) -> usize {
        let Some(outcome) = &self.outcome else { return 0 };
        let rows = self.legs().into_iter().flat_map(|(leg, _)| &leg.rows);
        rows.filter(|&&row| delisting_month(&outcome.returns[row]).is_some()).count()
    }

    /// What each of a group's stocks earned, and the group under each weighting, if the year is over.
    pub fn hold(&self, group: &Group, delisting_return: f64) -> Option<(Vec<Months>, [Held; 2])> {
        let outcome = self.outcome.as_ref()?;
        let stock = |&row: &usize| earned(&outcome.returns[row], &outcome.riskfree, delisting_return);
        let earned: Vec<Months> = group.rows.iter().map(stock).collect();
        let held = group.weights.each_ref().map(|weights| hold(weights, &earned, self.reset));
        Some((earned, held))
    }
}

/// Each stock's size, or NaN.
fn sizes(blobs: &dyn Blobs, panel: &TableRef, year: i32, ids: &[Id], signal: &str) -> Result<Vec<f64>> {
    if kind_of(panel, signal).is_none() {
        return Ok(vec![f64::NAN; ids.len()]);
    }
    let panel = read_columns(blobs, panel, year, &["id", signal])?;
    let (rows, sizes) = (IdIndex::new(&panel.ids("id")?).positions(ids), numbers(&panel, signal)?);
    Ok(rows.into_iter().map(|row| row.map_or(f64::NAN, |row| sizes[row])).collect())
}
