//! The rule `osap_sample`: the study's filters, and the three signals that OSAP withholds.

use std::collections::HashMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stocks;
use crate::error::Result;
use crate::record::{Context, Planner, Port, Rule, Signature, Step, TableRef, Wire};
use crate::sources::public::companies::is_financial;
use crate::table::{MISSING_INT, Table};

/// A signal that needs a CRSP licence, made from a column of the stocks and signed as OSAP signs it.
struct Proxy {
    signal: &'static str,
    column: &'static str,
    definition: &'static str,
    of: fn(f64) -> f64,
}

const PROXIES: [Proxy; 3] = [
    Proxy {
        signal: "Price",
        column: "price",
        definition: "minus the log of June's close",
        of: |price| -price.ln(),
    },
    Proxy {
        signal: "Size",
        column: "me",
        definition: "minus the log of June's market value in millions",
        of: |value| -(value / 1e6).ln(),
    },
    Proxy { signal: "STreversal", column: "ret", definition: "minus June's return", of: |ret| -ret },
];

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Whether to keep common stock alone: share codes 10 and 11.
    common_only: bool,
    /// Whether to leave out SIC codes 6000 to 6999.
    exclude_financials: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { common_only: true, exclude_financials: true }
    }
}

/// Why a priced firm-year is left out, and why it might have been.
const COUNTS: [&str; 4] = ["not_common", "financial", "unknown_share_code", "unknown_sic"];

pub struct OsapSample;

impl Rule for OsapSample {
    fn name(&self) -> &'static str {
        "osap_sample"
    }

    fn signature(&self) -> Signature {
        let signals = "The rows that pass, with the proxies, and with `me` for the value weights";
        Signature::new::<Settings>(
            file!(),
            "Keeps non-financial common stock, and proxies Price, Size and STreversal",
        )
        .input(Port::table("signals", &["id", "year"], "The published signals").more_columns())
        .input(stocks::port("stocks"))
        .output(Port::table("signals", &["id", "year", "me"], signals).more_columns())
        .output(Port::table("june", &["id", "year", "price"], "The prices of those rows"))
        .output(Port::table("filters", &["filter", "firm_years"], "What each filter did").shareable())
        .output(
            Port::table("proxies", &["signal", "source", "definition"], "Where each of the three is from")
                .shareable(),
        )
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let settings: Settings = plan.settings()?;
        let mut steps = Vec::new();
        for year in plan.input("signals")?.as_table()?.years() {
            let step = Step::new(format!("[{year}]"), "year", &settings).shareable(&["counts"]);
            let with_port = |step: Step, port| step.input(port, Wire::input(port).years([year]));
            steps.push(plan.add(["signals", "stocks"].into_iter().fold(step, with_port)));
        }
        let stack = |output: &str| Wire::Stack(steps.iter().map(|step| step.output(output)).collect());
        // The summary is handed the tables' columns, and none of their rows.
        let summary = Step::new(".summary", "summary", &settings)
            .input("counts", stack("counts"))
            .input("signals", Wire::input("signals").years([]))
            .input("stocks", Wire::input("stocks").years([]));
        let summary = plan.add(summary);
        for output in ["signals", "june"] {
            plan.output(output, stack(output));
        }
        for output in ["filters", "proxies"] {
            plan.output(output, summary.output(output));
        }
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        if node.step() == "year" { one_year(node) } else { summarize(node) }
    }
}

fn one_year(node: &mut Context) -> Result<()> {
    let Settings { common_only, exclude_financials } = node.settings()?;
    let (signals, stocks) = (node.table("signals")?, node.table("stocks")?);
    let row_of: HashMap<i64, usize> = stocks.ints("id")?.iter().copied().zip(0..).collect();
    let (common, sic) = (stocks.ints("common")?, stocks.ints("sic")?);
    let (mut kept, mut matches, mut counts) = (Vec::new(), Vec::new(), [0_usize; 4]);
    for (row, id) in signals.ints("id")?.iter().enumerate() {
        // A row without a price stays, for the panel to count.
        let stock = row_of.get(id).copied();
        let facts = stock.map_or([false; 4], |stock| {
            let not_common = common_only && common[stock] == 0;
            let financial = !not_common && exclude_financials && is_financial(sic[stock]);
            let is_in = !not_common && !financial;
            [not_common, financial, is_in && common[stock] == MISSING_INT, is_in && sic[stock] == MISSING_INT]
        });
        counts.iter_mut().zip(facts).for_each(|(count, holds)| *count += usize::from(holds));
        if !facts[0] && !facts[1] {
            kept.push(row);
            matches.push(stock);
        }
    }
    let figures = |column: &str, of: fn(f64) -> f64| -> Vec<f64> {
        let values = stocks.floats(column).ok();
        matches
            .iter()
            .map(|stock| values.zip(*stock).map_or(f64::NAN, |(values, row)| of(values[row])))
            .collect()
    };
    let mut sample = signals.take(&kept).with("me", figures("me", |value| value));
    for proxy in &PROXIES {
        if origin(node, proxy)? == Origin::Proxied {
            sample.set(proxy.signal.to_owned(), figures(proxy.column, proxy.of).into());
        }
    }
    node.put_table("signals", &sample)?;
    let priced: Vec<usize> = matches.iter().flatten().copied().collect();
    node.put_table("june", &stocks.select(&["id", "year", "price"])?.take(&priced))?;
    let year = signals.select(&["year"])?.filter(|row| row == 0);
    node.put_table(
        "counts",
        &COUNTS.into_iter().zip(counts).fold(year, |row, (name, count)| row.with(name, vec![count])),
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Native,
    Proxied,
    Missing,
}

fn origin(node: &Context, proxy: &Proxy) -> Result<Origin> {
    let has =
        |table: &TableRef, name: &str| table.schema.iter().any(|field| field.name.eq_ignore_ascii_case(name));
    Ok(if has(node.input("signals")?.as_table()?, proxy.signal) {
        Origin::Native
    } else if has(node.input("stocks")?.as_table()?, proxy.column) {
        Origin::Proxied
    } else {
        Origin::Missing
    })
}

fn summarize(node: &mut Context) -> Result<()> {
    let counts = node.table("counts")?;
    let totals =
        COUNTS.iter().map(|name| Ok(counts.ints(name)?.iter().sum())).collect::<Result<Vec<i64>>>()?;
    let filters = vec![
        "left out: not common stock",
        "left out: financial",
        "kept, with no share code to judge by",
        "kept, with no SIC code to judge by",
    ];
    node.put_table("filters", &Table::new().with("filter", filters).with("firm_years", totals.clone()))?;
    let Settings { common_only, exclude_financials } = node.settings()?;
    for (is_on, unknown, code) in
        [(common_only, totals[2], "share code"), (exclude_financials, totals[3], "SIC code")]
    {
        if is_on && unknown > 0 {
            node.warn(format!("{unknown} firm-years have no {code}, and were kept without that filter"));
        }
    }

    let origins = PROXIES.iter().map(|proxy| origin(node, proxy)).collect::<Result<Vec<_>>>()?;
    let describe = |(proxy, origin): (&Proxy, &Origin)| match origin {
        Origin::Native => ("native", "the column of that name in the signals"),
        Origin::Proxied => ("proxy", proxy.definition),
        Origin::Missing => ("missing", "it needs share counts"),
    };
    let (sources, definitions): (Vec<&str>, Vec<&str>) = PROXIES.iter().zip(&origins).map(describe).unzip();
    let names = Table::new().with("signal", PROXIES.iter().map(|proxy| proxy.signal).collect::<Vec<_>>());
    node.put_table("proxies", &names.with("source", sources).with("definition", definitions))?;
    let proxied = PROXIES.iter().zip(&origins).filter(|(_, origin)| **origin == Origin::Proxied);
    let proxied = proxied.map(|(proxy, _)| proxy.signal).join(", ");
    if !proxied.is_empty() {
        node.warn(format!("these signals are proxies, made from June's prices: {proxied}"));
    }
    if !node.input("stocks")?.as_table()?.schema.iter().any(|field| field.name == "me") {
        node.warn("there are no share counts, and so no market values, value weights or microcap cut");
    }
    Ok(())
}
