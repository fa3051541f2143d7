//! The study on real data, against a separate program's results.

use std::collections::BTreeMap;

use crate::support::{Csv, Project, shared};

fn expected(name: &str) -> Csv {
    Csv::open(&shared(&format!("expected/{name}")))
}

#[track_caller]
fn assert_near(found: f64, expected: f64, what: &str) {
    assert!((found - expected).abs() < 1e-6, "{what}: {found} is not {expected}");
}

/// Asserts that an output has a file's rows, in its order, in every column of the file.
#[track_caller]
fn assert_reproduces(project: &Project, address: &str, file: &str) {
    let (found, expected) = (project.table(address), expected(file));
    assert_eq!(found.rows.len(), expected.rows.len(), "{address}");
    for column in &expected.header {
        for (row, (found, expected)) in
            found.numbers(column).into_iter().zip(expected.numbers(column)).enumerate()
        {
            assert_near(found, expected, &format!("{address}, row {row}, {column}"));
        }
    }
}

/// A table's column, by the text of its first.
fn by_name<'a>(table: &'a Csv, column: &str) -> BTreeMap<&'a str, &'a str> {
    table.texts(&table.header[0]).into_iter().zip(table.texts(column)).collect()
}

#[test]
fn the_expected_signals_and_returns_give_every_expected_result() {
    let project = Project::init();
    let sets = [
        format!("params.signals={}", shared("expected/signals.csv.gz")),
        format!("params.returns={}", shared("expected/returns.csv.gz")),
        format!("params.data={}", shared("data")),
    ];
    let mut args = vec!["-f", "pipelines/panel.yaml", "evaluate", "ablations"];
    args.extend(sets.iter().flat_map(|set| ["--set", set]));
    project.build(&args);
    assert_reproduces(&project, "targets.table", "targets.csv.gz");
    assert_reproduces(&project, "forecast.selections", "selections.csv");
    assert_reproduces(&project, "forecast.predictions", "predictions.csv.gz");
    assert_reproduces(&project, "portfolios.spread", "spread.csv");

    let (metrics, wanted) = (project.table("evaluate.metrics"), expected("metrics.csv"));
    let found = by_name(&metrics, "value");
    assert_eq!(wanted.rows.len(), 44);
    for (name, value) in by_name(&wanted, "value") {
        assert_near(found[name].parse().unwrap(), value.parse().unwrap(), name);
    }
    assert_eq!(
        (project.metric("evaluate.ew.alpha_q_months"), project.metric("evaluate.ew.alpha_ff5_months")),
        (66.0, 72.0)
    );

    let (table, wanted) = (project.table("ablations.table"), expected("ablations.csv"));
    for column in &wanted.header[1..] {
        let found = by_name(&table, column);
        // LightGBM routes some missing values by rounding, and these files have no membership table.
        for (variant, value) in by_name(&wanted, column)
            .into_iter()
            .filter(|(name, _)| !["missing_native", "members_only"].contains(name))
        {
            assert_near(
                found[variant].parse().unwrap(),
                value.parse().unwrap(),
                &format!("{variant} {column}"),
            );
        }
    }
    let (statuses, reasons) = (by_name(&table, "status"), by_name(&table, "reason"));
    for variant in ["window_10_12", "window_14_12", "window_16_12", "window_18_12"] {
        assert_eq!(statuses[variant], "skipped");
        assert!(reasons[variant].contains("2009 to 2024, too short"), "{}", reasons[variant]);
    }
    assert_eq!(
        ["missing_drop_row", "missing_native", "model_nn2"].map(|name| statuses[name]),
        ["degenerate", "completed", "completed"]
    );
    project.build(&args).ran_nothing();
}

#[test]
fn the_raw_files_give_the_expected_universe_and_targets() {
    let project = Project::init();
    let data = format!("params.data={}", shared("data"));
    let args = ["targets", "--profile", "local", "--set", &data];
    project.build(&args);
    assert_eq!(
        ["firm_years", "companies", "exits"].map(|name| project.metric(&format!("panel.{name}"))),
        [4655.0, 318.0, 0.0]
    );
    assert_reproduces(&project, "targets.table", "targets.csv.gz");

    project.build(&[&args[..], &["--set", "panel.members_only=true"]].concat());
    assert_eq!(
        ["firm_years", "membership_exits"].map(|name| project.metric(&format!("panel.{name}"))),
        [3502.0, 0.0]
    );
    assert_eq!(by_name(&project.table("panel.exclusions"), "count")["not a member on 30 June"], "1153");
}
