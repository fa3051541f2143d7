//! The `panel` rule: who is in the study each year, with every signal beside them.
//!
//! One node surveys the inputs for the panel's columns, a node per year joins that year's rows, and a last
//! one counts.

mod signal_table;
mod summary;
mod survey;
mod year;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::signal_table::SignalTable;
use self::year::YearSettings;
use super::holding_year::{Returns, returns_port, riskfree_port};
use super::years::by_year;
use crate::error::{Error, Result};
use crate::record::{
    Context, Data, Json, Objection, Planner, Port, Rule, Signature, Status, Step, StepId, Wire,
};

pub struct Panel;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// The first formation year. By default, the first that has rows and twelve months of returns.
    first_year: Option<i32>,
    /// The last formation year. By default, the last whose holding year is over; a later one gives the
    /// live portfolio, which has a forecast and holdings but no returns.
    last_year: Option<i32>,
    /// The lowest June price, as traded, at which a stock is in. It applies where `june` is wired.
    #[schemars(range(min = 0))]
    min_price: f64,
    /// Whether a company is in only while it is a member on 30 June. By default, if `membership` is there.
    members_only: Option<bool>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { first_year: None, last_year: None, min_price: 1.0, members_only: None }
    }
}

impl Rule for Panel {
    fn name(&self) -> &'static str {
        "panel"
    }

    fn signature(&self) -> Signature {
        let signals = "Long (with `signal` and `value`) or wide tables. A row with a date after its 30 June \
                       was not yet known, and is left out";
        let june = "June prices as traded. Its rows are the candidates; without it, the signals' rows are";
        let membership = "Spells in an index, first and last day included; `to` is missing for an open one";
        let coverage =
            "By year: the firms, the share of cells that have a value, and the firms with every signal";
        let metrics = "firm_years, companies, years, earliest_year, latest_year, signal_count, firms_per_year, \
                       filled_share, complete_share, entries, exits, membership_applied, membership_spells, \
                       membership_exits, unpriced, late_rows";
        let excluded = Port::table("excluded", &["reason", "companies"], "Companies left out earlier");
        let by_signal = ["year", "signal", "firms", "share"];
        let exclusions = "What was left out, by reason; `unit` is `companies` or `firm-years`";
        Signature::new::<Settings>(file!(), "Joins signals into a row for each company and formation year")
            .input(Port::table("signals", &["id", "year"], signals).many())
            .input(Port::table("june", &["id", "year", "price"], june).optional())
            .input(Port::table("membership", &["id", "from", "to"], membership).optional().tolerant())
            .input(excluded.many().optional().tolerant())
            .input(returns_port())
            .input(riskfree_port())
            .output(Port::table("signals", &["id", "year"], "A column per raw signal").more_columns())
            .output(Port::table("coverage", &["year", "firms", "share", "complete"], coverage).shareable())
            .output(Port::table("signal_coverage", &by_signal, "The firms that have each signal").shareable())
            .output(Port::table("exclusions", &["reason", "count", "unit"], exclusions).shareable())
            .output(Port::metrics("metrics", metrics))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        match Settings::deserialize(settings) {
            Ok(Settings { first_year: Some(first), last_year: Some(last), .. }) if last < first => {
                let cause = format!("the last year, {last}, is before the first, {first}");
                vec![Objection::new("last_year", cause, "raise `last_year`, or lower `first_year`")]
            }
            _ => Vec::new(),
        }
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let settings: Settings = plan.settings()?;
        let wired = |port: &str| plan.inputs.get(port).is_some_and(|data| !matches!(data, Data::Absent(_)));
        let (priced, has_membership, has_excluded) = (wired("june"), wired("membership"), wired("excluded"));
        let members_only = settings.members_only.unwrap_or(has_membership);
        if members_only && !has_membership {
            plan.status = Status::Skipped("there is no membership table".to_owned());
            return Ok(());
        }
        let years = formation_years(plan, &settings)?;
        let in_years = |port: &str, years: &[i32]| Wire::input(port).years(years.iter().copied());
        let with_universe = |mut step: Step, years: &[i32]| {
            if priced {
                step = step.input("june", in_years("june", years));
            }
            if members_only {
                step = step.input("membership", Wire::input("membership"));
            }
            step.input("signals", in_years("signals", years))
        };

        let mut survey = with_universe(Step::new(".survey", "survey", &Json::Null), &years);
        if !priced {
            survey = survey.input("returns", Wire::input("returns"));
        }
        let columns = plan.add(survey.shareable(&["columns"])).output("columns");
        let join = |&year: &i32| {
            let settings = YearSettings { year, min_price: priced.then_some(settings.min_price) };
            let step = Step::new(format!("[{year}]"), "year", &settings).input("columns", columns.clone());
            plan.add(with_universe(step, &[year]).shareable(&["counts"]))
        };
        let joined: Vec<StepId> = years.iter().map(join).collect();
        let stack = |output: &str| Wire::Stack(joined.iter().map(|step| step.output(output)).collect());

        let mut summary = Step::new(".summary", "summary", &summary::Filters { members_only, priced })
            .input("firms", stack("firms"))
            .input("counts", stack("counts"))
            .input("signal_coverage", stack("signal_coverage"));
        for (port, wired) in [("membership", has_membership), ("excluded", has_excluded)] {
            if wired {
                summary = summary.input(port, Wire::input(port)).tolerant();
            }
        }
        let summary = plan.add(summary);
        for output in ["signals", "signal_coverage"] {
            plan.output(output, stack(output));
        }
        for output in ["coverage", "exclusions", "metrics"] {
            plan.output(output, summary.output(output));
        }
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        match node.step() {
            "survey" => survey::run(node),
            "year" => year::run(node),
            _ => summary::run(node),
        }
    }
}

/// The years that have candidates, within the settings and what the returns allow.
fn formation_years(plan: &mut Planner, settings: &Settings) -> Result<Vec<i32>> {
    let (mut with_rows, addresses) = (BTreeSet::new(), plan.host.addresses("signals"));
    for (index, (_, data)) in plan.input("signals")?.members().into_iter().enumerate() {
        let name = format!("`{}`", addresses.get(index).map_or("signals", String::as_str));
        with_rows.extend(SignalTable::new(data, name)?.stored.years());
    }
    if let Some(june) = plan.inputs.get("june") {
        with_rows = by_year(june, "`june`")?.years().into_iter().collect();
    }
    let wanted = settings.first_year.unwrap_or(i32::MIN)..=settings.last_year.unwrap_or(i32::MAX);
    let mut years: Vec<i32> = with_rows.iter().copied().filter(|year| wanted.contains(year)).collect();

    let returns = Returns::new(plan.host.blobs(), plan.input("returns")?, plan.input("riskfree")?)?;
    let mut uncovered = 0;
    while let Some(&first) = years.first()
        && !returns.is_complete(first)?
    {
        years.remove(0);
        uncovered += 1;
    }
    while let Some(&last) = years.last()
        && settings.last_year.is_none()
        && !returns.is_complete(last)?
    {
        years.pop();
    }
    let Some(&last) = years.last() else { return Err(no_years(&with_rows)) };
    if let Some(asked) = settings.first_year.filter(|_| uncovered > 0) {
        plan.warnings.push(format!(
            "`first_year` is {asked}, but the first year with twelve months of returns is {}",
            years[0]
        ));
    }
    if let Some(asked) = settings.last_year.filter(|&asked| asked > last) {
        plan.warnings.push(format!("`last_year` is {asked}, but the panel's rows end in {last}"));
    }
    Ok(years)
}

fn no_years(with_rows: &BTreeSet<i32>) -> Error {
    let (Some(first), Some(last)) = (with_rows.first(), with_rows.last()) else {
        return Error::failed("the panel's inputs have no rows", "check the stages and files that feed it");
    };
    Error::failed(
        format!(
            "the panel has no year: its inputs cover {first} to {last}, and none of these that `first_year` and \
             `last_year` allow has returns and a risk-free rate in every month from its July to the next June"
        ),
        "check both settings, and that the returns are monthly and cover the years after the signals",
    )
}
