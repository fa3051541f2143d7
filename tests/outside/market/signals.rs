//! The 17 signals from the raw files, against those of a separate program.

use std::collections::HashMap;

use crate::support::{Csv, Project, shared};

fn keys(table: &Csv, second: &str) -> Vec<(String, String)> {
    table
        .texts("id")
        .into_iter()
        .zip(table.texts(second))
        .map(|(id, when)| (id.to_owned(), when.to_owned()))
        .collect()
}

/// The keys of the cells that differ, with the two values.
fn differences(found: &Csv, expected: &Csv, second: &str, column: &str) -> Vec<String> {
    let found: HashMap<_, _> = keys(found, second).into_iter().zip(found.numbers(column)).collect();
    let pairs = keys(expected, second).into_iter().zip(expected.numbers(column));
    let same = |a: f64, b: f64| (a.is_nan() && b.is_nan()) || (a - b).abs() <= 1e-12 * b.abs().max(1.0);
    pairs
        .filter(|(key, value)| !same(found[key], *value))
        .map(|(key, value)| format!("{column} {key:?}: {} {value}", found[&key]))
        .collect()
}

#[test]
fn every_signal_and_return_is_the_expected_one_and_leads_to_its_facts() {
    let project = Project::init();
    project.build(&["panel", "--profile", "local", "--set", &format!("params.data={}", shared("data"))]);
    let (found, expected) = (project.table("panel.signals"), Csv::open(&shared("expected/signals.csv.gz")));
    assert_eq!((found.rows.len(), &found.header), (4655, &expected.header));
    let wrong: Vec<String> = expected.header[2..]
        .iter()
        .flat_map(|signal| differences(&found, &expected, "year", signal))
        .collect();
    assert_eq!(wrong, [""; 0]);
    let (found, expected) = (project.table("prices.returns"), Csv::open(&shared("expected/returns.csv.gz")));
    assert_eq!(
        (found.rows.len(), differences(&found, &expected, "month", "ret")),
        (expected.rows.len(), vec![])
    );

    let behind = |table: &str, signal: &str| {
        let facts = project.table(table);
        Csv {
            rows: facts.rows.into_iter().filter(|row| row[..3] == ["320193", "2020", signal]).collect(),
            ..facts
        }
    };
    let size = behind("accounts.facts", "size");
    assert_eq!(size.numbers("value"), [338_516_000_000.0]);
    let cited = ["tag", "end", "filed", "accn", "source"].map(|column| size.texts(column)[0]);
    assert_eq!(
        cited,
        ["Assets", "2019-09-28", "2019-10-31", "0000320193-19-000119", "CIK0000320193.json.gz"]
    );
    let price = behind("prices.facts", "price");
    assert_eq!((price.numbers("value"), price.texts("source")), (vec![364.8], vec!["AAPL.csv.gz"]));
    assert!(!project.manifest().to_string().contains(r#""simulated":true"#));
}
