//! The `ranks` rule: raw signals as the features that a model sees, in a node per year.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::years::{by_year, kind_of, numbers, put_year, read_year};
use crate::error::{Result, suggest};
use crate::finance::study::ranks::{rank, smallest};
use crate::record::{Context, Planner, Port, Rule, Signature, Status, Step, Wire};
use crate::table::{Table, YEAR};

pub struct Ranks;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Missing {
    Zero,
    Native,
    DropRow,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// What becomes of a missing value: the middle rank (`zero`), nothing (`native`), or its row is
    /// removed before ranking (`drop_row`).
    missing: Missing,
    /// Signals to leave out.
    exclude: Vec<String>,
    /// The share of each year's stocks to remove before ranking, smallest first: 0.1 for a tenth.
    #[schemars(range(min = 0, max = 1))]
    drop_smallest: f64,
    /// The signal that says how large a stock is. Stocks without it are never removed as small.
    size_signal: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self { missing: Missing::Zero, exclude: Vec::new(), drop_smallest: 0.0, size_signal: "me".to_owned() }
    }
}

impl Settings {
    /// The columns that become features, in order of name.
    fn features<'a>(&self, columns: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let left_out =
            |name: &str| name == "id" || name == YEAR || self.exclude.iter().any(|other| other == name);
        let mut features: Vec<&str> = columns.filter(|name| !left_out(name)).collect();
        features.sort_unstable();
        features
    }
}

impl Rule for Ranks {
    fn name(&self) -> &'static str {
        "ranks"
    }

    fn signature(&self) -> Signature {
        let features = "A column per signal: its rank within the year, from -1 to 1";
        Signature::new::<Settings>(file!(), "Ranks each signal within each year")
            .input(Port::table("signals", &["id", "year"], "A panel, with a column per signal"))
            .output(Port::table("features", &["id", "year"], features).more_columns())
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let mut settings: Settings = plan.settings()?;
        settings.exclude.sort();
        settings.exclude.dedup();
        let panel = by_year(plan.input("signals")?, "`signals`")?;
        let columns = || panel.schema.iter().map(|field| field.name.as_str());
        let size = Some(&settings.size_signal).filter(|_| settings.drop_smallest > 0.0);
        let unknown = settings.exclude.iter().chain(size).find(|name| kind_of(panel, name).is_none());
        let obstacle = if let Some(name) = unknown {
            let signals = Settings::default().features(columns());
            Some(format!("the panel has no signal `{name}`; {}", suggest(name, signals)))
        } else if settings.features(columns()).is_empty() {
            Some("no signal is left to rank".to_owned())
        } else {
            panel.parts.is_empty().then(|| "the panel has no rows".to_owned())
        };
        if let Some(reason) = obstacle {
            plan.status = Status::Skipped(reason);
            return Ok(());
        }
        let years = panel.years().into_iter().map(|year| {
            let step = Step::new(format!("[{year}]"), "year", &settings);
            plan.add(step.input("signals", Wire::input("signals").years([year]))).output("features")
        });
        let features = Wire::Stack(years.collect());
        plan.output("features", features);
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let settings: Settings = node.settings()?;
        let panel = node.input("signals")?.as_table()?;
        for year in panel.years() {
            let features = features(read_year(node.blobs(), panel, year)?, &settings)?;
            put_year(node, "features", year, &features)?;
        }
        Ok(())
    }
}

fn features(panel: Table, settings: &Settings) -> Result<Table> {
    let panel = panel.sorted_by(&["id"])?;
    let names = settings.features(panel.names());
    let mut keep = vec![true; panel.rows()];
    if settings.drop_smallest > 0.0 {
        for row in smallest(&numbers(&panel, &settings.size_signal)?, settings.drop_smallest) {
            keep[row] = false;
        }
    }
    if settings.missing == Missing::DropRow {
        for name in &names {
            for (keep, value) in keep.iter_mut().zip(numbers(&panel, name)?) {
                *keep &= !value.is_nan();
            }
        }
    }
    let missing = if settings.missing == Missing::Zero { 0.0 } else { f64::NAN };
    let ranked = |name: &&str| {
        let (mut values, mut kept) = (numbers(&panel, name)?, keep.iter());
        values.retain(|_| kept.next() == Some(&true));
        Ok(rank(&values, missing))
    };
    let columns = names.par_iter().map(ranked).collect::<Result<Vec<_>>>()?;
    let mut features = panel.select(&["id", YEAR])?.filter(|row| keep[row]);
    for (name, ranks) in names.into_iter().zip(columns) {
        features = features.with(name, ranks);
    }
    Ok(features)
}
