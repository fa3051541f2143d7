//! A small simulated study with a planted signal, in which the forecast stage is the only built-in one.

// Each tier of tests uses its own part of this.
#![allow(dead_code)]

use std::ops::RangeInclusive;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::support::{Project, Run};

pub const STOCKS: usize = 80;

const PIPELINE: &str = "
stages:
  data:
    run: cp {{ in.features }} {{ out.features }}; cp {{ in.raw }} {{ out.raw }}; cp {{ in.targets }} {{ out.targets }}
    in:
      features: {file: features.csv}
      raw: {file: raw.csv}
      targets: {file: targets.csv}
    out: {features: table, raw: table, targets: table}
  forecast:
    rule: forecast
    in:
      features: data.features
      raw: data.raw
      targets: data.targets
    with:
      initial_years: 2
      validation_years: 1
      trees: [10, 20, 40]
      learning_rates: [0.05, 0.1]
";

#[derive(Clone)]
pub struct Row {
    pub id: usize,
    pub year: i32,
    /// `alpha`, `beta` and `planted`.
    pub signals: [f64; 3],
    pub target: f64,
}

/// A year's rows are the same whichever other years are asked for.
pub fn rows(years: RangeInclusive<i32>) -> Vec<Row> {
    let year_rows = |year: i32| {
        let mut random = ChaCha8Rng::seed_from_u64(year as u64);
        (1..=STOCKS).map(move |id| {
            let [alpha, beta, planted, noise] = [(); 4].map(|()| random.random_range(-1.0..1.0));
            Row { id, year, signals: [alpha, beta, planted], target: 0.2 * planted + 0.1 * noise }
        })
    };
    years.flat_map(year_rows).collect()
}

/// With 2001 to 2005, the windows are 2004 and 2005.
pub fn study(rows: &[Row]) -> Project {
    let project = Project::new(PIPELINE);
    write(&project, rows);
    project
}

/// NaN is left empty in a signal; in a target it leaves the row out of that table.
pub fn write(project: &Project, rows: &[Row]) {
    write_signals(project, "features.csv", rows);
    write_signals(project, "raw.csv", rows);
    let known = rows.iter().filter(|row| !row.target.is_nan());
    let lines: String = known.map(|row| format!("{},{},{:?}\n", row.id, row.year, row.target)).collect();
    project.write("targets.csv", format!("id,year,target\n{lines}"));
}

pub fn write_signals(project: &Project, file: &str, rows: &[Row]) {
    let line = |Row { id, year, signals: [a, b, c], .. }: &Row| {
        format!("{id},{year},{a:?},{b:?},{c:?}\n").replace("NaN", "")
    };
    project.write(file, format!("id,year,alpha,beta,planted\n{}", rows.iter().map(line).collect::<String>()));
}

/// Builds with these `forecast.` settings.
#[track_caller]
pub fn build(project: &Project, settings: &[&str]) -> Run {
    try_build(project, settings).ok()
}

pub fn try_build(project: &Project, settings: &[&str]) -> Run {
    let sets = settings.iter().flat_map(|setting| ["--set".to_owned(), format!("forecast.{setting}")]);
    Run::of(project.command(&["build", "--json"]).args(sets))
}

/// The forecast stage's nodes that ran, without the stage's name.
pub fn ran(run: &Run) -> Vec<String> {
    run.ran().iter().filter_map(|name| name.strip_prefix("forecast")).map(String::from).collect()
}

/// The trees that the latest run's nodes of this kind grew, rather than recalled.
pub fn trees_grown(project: &Project, step: &str) -> usize {
    let manifest = project.manifest();
    let nodes = manifest["graph"]["nodes"].as_array().unwrap().iter();
    let ran = nodes.filter(|node| node["step"] == step && node["outcome"] == "ran");
    ran.map(|node| node["result"]["notes"]["trees_grown"].as_str().unwrap().parse::<usize>().unwrap()).sum()
}

/// The share of the test years' squared targets that the latest predictions explain.
pub fn explained(project: &Project, rows: &[Row]) -> f64 {
    let predictions = project.table("forecast.predictions").numbers("prediction");
    let tested = &rows[rows.len() - predictions.len()..];
    let missed: f64 =
        tested.iter().zip(predictions).map(|(row, prediction)| (row.target - prediction).powi(2)).sum();
    1.0 - missed / tested.iter().map(|row| row.target.powi(2)).sum::<f64>()
}
