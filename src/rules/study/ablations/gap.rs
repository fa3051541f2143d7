//! The gap between the headline and the paper: the levers that were run, and those that cannot be.

use itertools::Itertools;

use super::comparison::{Row, difference};
use super::{HEADLINE, Settings};
use crate::error::Result;
use crate::finance::study::statistics::sharpe;
use crate::record::{Context, Metric, Use};
use crate::table::Table;

struct Lever<'a> {
    name: &'a str,
    kind: &'a str,
    about: &'a str,
    status: &'a str,
    /// The Sharpe ratio, its change, and the two ends of that change's interval.
    figures: [f64; 4],
}

const NONE: f64 = f64::NAN;

/// Gives `gap` and `metrics`, from the rows and their comparison.
pub fn put(node: &mut Context, rows: &[Row], table: &Table, settings: &Settings) -> Result<()> {
    let columns = ["ew.sharpe", "ew.delta", "ew.delta_low", "ew.delta_high"].map(|name| table.floats(name));
    let columns = columns.into_iter().collect::<Result<Vec<_>>>()?;
    let headline = columns[0][0];
    let mut levers = Vec::new();
    for (index, Row { variant, .. }) in
        rows.iter().enumerate().filter(|(_, row)| !row.spreads[0].0.is_empty())
    {
        let (kind, figures) = match index {
            0 => (HEADLINE, [headline, NONE, NONE, NONE]),
            _ => ("runnable", std::array::from_fn(|column| columns[column][index])),
        };
        let (name, about, status) = (&variant.name, &variant.about, variant.status.word());
        levers.push(Lever { name, kind, about, status, figures });
    }
    let [equal, value] = &rows[0].spreads;
    if !value.0.is_empty() {
        let (delta, interval) = difference(value, equal, &settings.resampling.bootstrap());
        levers.push(Lever {
            name: "value_weights",
            kind: "runnable",
            about: "Value weights in place of equal weights",
            status: rows[0].variant.status.word(),
            figures: [sharpe(&value.values()), delta, interval.low, interval.high],
        });
    }
    // The levers overlap, so their changes do not add up: the residual is the whole distance.
    let reference = settings.reference_sharpe.unwrap_or(NONE);
    if settings.reference_sharpe.is_some() {
        let unrun = |name, kind, about, [sharpe, delta]: [f64; 2]| Lever {
            name,
            kind,
            about,
            status: "",
            figures: [sharpe, delta, NONE, NONE],
        };
        levers.extend(
            settings.structural.iter().map(|(name, about)| unrun(name, "structural", about, [NONE; 2])),
        );
        levers.push(unrun(
            "residual",
            "residual",
            "The paper less the headline",
            [NONE, reference - headline],
        ));
        levers.push(unrun("paper", "reference", "As the paper reports it", [reference, NONE]));
    }
    node.put_table("gap", &to_table(&levers))?;

    let count = |word: &str| {
        let names = rows[1..].iter().map(|row| &row.variant).filter(|variant| variant.status.word() == word);
        let names = names.map(|variant| variant.name.as_str()).collect_vec();
        let formula = format!("the count of variants whose status is {word}: [{}]", names.join(", "));
        Metric::new(word, names.len() as f64, formula, Vec::new())
    };
    let mut metrics = Vec::from(["completed", "degenerate", "skipped"].map(count));
    let formula = format!("reference {reference} - headline {headline:.6}");
    let uses = vec![Use::all("spreads").columns(&[HEADLINE])];
    metrics.push(Metric::new("residual", reference - headline, formula, uses));
    node.put_metrics("metrics", &metrics)
}

fn to_table(levers: &[Lever]) -> Table {
    let table = Table::new()
        .with("lever", levers.iter().map(|lever| lever.name).collect_vec())
        .with("kind", levers.iter().map(|lever| lever.kind).collect_vec())
        .with("about", levers.iter().map(|lever| lever.about).collect_vec())
        .with("status", levers.iter().map(|lever| lever.status).collect_vec());
    ["sharpe", "delta", "delta_low", "delta_high"].into_iter().enumerate().fold(
        table,
        |table, (index, name)| {
            table.with(name, levers.iter().map(|lever| lever.figures[index]).collect_vec())
        },
    )
}
