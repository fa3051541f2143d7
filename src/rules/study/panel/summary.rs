//! The panel in numbers: its size, its coverage, what was left out, and who came and went.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, counted};
use crate::record::{Context, Data, Metric, Status, Use};
use crate::table::{Table, YEAR};

/// Which of the yearly filters were applied.
#[derive(Serialize, Deserialize)]
pub struct Filters {
    pub members_only: bool,
    pub priced: bool,
}

pub fn run(node: &mut Context) -> Result<()> {
    let filters: Filters = node.settings()?;
    let counts = node.table("counts")?;
    let total = |column: &str| Ok::<_, Error>(counts.ints(column)?.iter().sum::<i64>());
    let (rows, unpriced, late) = (total("firms")?, total("unpriced")?, total("late_rows")?);
    if rows == 0 {
        let (cheap, outside) = (total("cheap")?, total("not_members")?);
        let reason = format!(
            "the panel is empty: {cheap} firm-years are under `min_price`, and {outside} are not members"
        );
        node.set_status(Status::Skipped(reason));
        return Ok(());
    }
    if unpriced > 0 {
        let unpriced = counted(unpriced as usize, "firm-year");
        node.warn(format!("`min_price` was not applied to {unpriced} whose traded price is not known"));
    }
    if late > 0 {
        let late = counted(late as usize, "row");
        node.warn(format!("left out {late} of signals dated after the 30 June of their year"));
    }

    warn_of_empty_signals(node)?;

    let mut exclusions = earlier_exclusions(node)?;
    let yearly = [
        (filters.priced, "has signals but no June price", "without_price"),
        (filters.priced, "June price under the minimum", "cheap"),
        (filters.members_only, "not a member on 30 June", "not_members"),
    ];
    for (_, reason, column) in yearly.into_iter().filter(|(applied, ..)| *applied) {
        exclusions.push((reason.to_owned(), total(column)?, "firm-years"));
    }
    let (reasons, numbers, units): (Vec<_>, Vec<_>, Vec<_>) = exclusions.into_iter().collect();
    let exclusions = Table::new().with("reason", reasons).with("count", numbers).with("unit", units);
    node.put_table("exclusions", &exclusions)?;
    let earlier = node.optional("excluded").map(|_| Use::all("excluded"));
    node.uses("exclusions", earlier.into_iter().chain([Use::all("counts")]).collect());

    let (firms, values, signals) =
        (counts.ints("firms")?, counts.ints("values")?, counts.ints("signals")?[0]);
    let shares: Vec<f64> = firms.iter().zip(values).map(|(f, v)| *v as f64 / (f * signals) as f64).collect();
    let coverage = counts.select(&[YEAR, "firms"])?.with("share", shares);
    let coverage = coverage.with("complete", counts.column("complete")?.clone()).filter(|row| firms[row] > 0);
    node.put_table("coverage", &coverage)?;
    node.uses("coverage", vec![Use::same_year("counts")]);

    let (years, values, complete) = (coverage.rows() as i64, total("values")?, total("complete")?);
    let count =
        |name, count: i64, what: &str| Metric::new(name, count as f64, what, vec![Use::all("counts")]);
    let ratio = |name, (part, of_what): (i64, &str), (whole, unit): (i64, &str)| {
        let formula = format!("{part} {of_what} / {whole} {unit}");
        Metric::new(name, part as f64 / whole as f64, formula, vec![Use::all("counts")])
    };
    let mut metrics = vec![
        count("firm_years", rows, "rows of the panel"),
        count("years", years, "formation years that have rows"),
        count("signal_count", signals, "signals in the panel"),
        ratio("firms_per_year", (rows, "firm-years"), (years, "years")),
        ratio("filled_share", (values, "values"), (rows * signals, "cells")),
        ratio("complete_share", (complete, "with every signal"), (rows, "firm-years")),
        count(
            "membership_applied",
            filters.members_only.into(),
            "1 if only members on 30 June are in, else 0",
        ),
        count("unpriced", unpriced, "firm-years whose traded June price is not known"),
        count("late_rows", late, "rows of signals left out for being dated after their 30 June"),
    ];
    metrics.extend(comings_and_goings(&node.table("firms")?)?);
    metrics.extend(membership(node.optional_table("membership")?.as_ref())?);
    node.put_metrics("metrics", &metrics)
}

/// A signal whose years or values are all wrong would otherwise pass for one that the model has no use for.
fn warn_of_empty_signals(node: &mut Context) -> Result<()> {
    let coverage = node.table("signal_coverage")?;
    let totals = coverage
        .texts("signal")?
        .iter()
        .zip(coverage.ints("firms")?.iter().copied())
        .into_grouping_map()
        .sum();
    let empty = totals
        .iter()
        .filter(|(_, firms)| **firms == 0)
        .map(|(name, _)| format!("`{name}`"))
        .sorted()
        .join(", ");
    if !empty.is_empty() {
        node.warn(format!("no row of the panel has a value of {empty}; check the signal's years and values"));
    }
    Ok(())
}

/// The companies that earlier stages left out, by reason.
fn earlier_exclusions(node: &Context) -> Result<Vec<(String, i64, &'static str)>> {
    let mut exclusions = Vec::new();
    for (_, data) in node.optional("excluded").map(Data::members).unwrap_or_default() {
        let Data::Table(table) = data else { continue };
        let table = node.blobs().table(table)?;
        let rows = table.texts("reason")?.iter().zip(table.ints("companies")?);
        exclusions.extend(rows.map(|(reason, &companies)| (reason.to_string(), companies, "companies")));
    }
    Ok(exclusions)
}

/// A panel that companies enter and never leave is a sample of survivors.
fn comings_and_goings(firms: &Table) -> Result<Vec<Metric>> {
    let years = firms.ints(YEAR)?;
    let (first, last) = (years[0], years[years.len() - 1]);
    let mut spans = HashMap::new();
    for (id, &year) in firms.ids("id")?.into_iter().zip(years) {
        spans.entry(id).or_insert((year, year)).1 = year;
    }
    let entries = spans.values().filter(|(from, _)| *from > first).count();
    let exits = spans.values().filter(|(_, to)| *to < last).count();
    let metric = |name, value: f64, what: &str| Metric::new(name, value, what, vec![Use::all("firms")]);
    Ok(vec![
        metric("earliest_year", first as f64, "the first formation year that has rows"),
        metric("latest_year", last as f64, "the last formation year that has rows"),
        metric("companies", spans.len() as f64, "distinct ids in the panel"),
        metric("entries", entries as f64, &format!("companies whose first year is after {first}")),
        metric("exits", exits as f64, &format!("companies whose last year is before {last}")),
    ])
}

fn membership(spells: Option<&Table>) -> Result<[Metric; 2]> {
    let Some(spells) = spells else {
        let unknown = |name| Metric::new(name, f64::NAN, "there is no membership table", Vec::new());
        return Ok(["membership_spells", "membership_exits"].map(unknown));
    };
    let ended = spells.dates("to")?.iter().flatten().count();
    let metric =
        |name, count: usize, what| Metric::new(name, count as f64, what, vec![Use::all("membership")]);
    Ok([
        metric("membership_spells", spells.rows(), "rows of the membership table"),
        metric("membership_exits", ended, "spells of the membership table that have ended"),
    ])
}
