//! The simulated market.

use rtml_make::sources::public::packed::unpack;

use super::fixture::*;
use crate::support::{Csv, Project};

const TABLES: [&str; 7] = [
    "prices.signals",
    "prices.june",
    "prices.returns",
    "prices.facts",
    "accounts.signals",
    "accounts.facts",
    "factors.riskfree",
];

fn built(sets: &[&str]) -> Project {
    let project = Project::new(PIPELINE);
    project.build(&[&["--set", "params.data=stage:market.files"], sets].concat());
    project
}

#[test]
fn the_seed_decides_everything_and_the_threads_nothing() {
    let [one, two, other] = [&["-j", "1"], &["-j", "2"], &["--set", "market.seed=1"]].map(|sets| built(sets));
    for table in TABLES {
        assert_eq!(one.show(table), two.show(table));
        assert_ne!(one.show(table), other.show(table));
    }
}

#[test]
fn another_year_leaves_all_earlier_rows_as_they_were() {
    let [earlier, later] = ["market.last_year=2012", "market.last_year=2013"]
        .map(|set| built(&["--set", "market.companies=40", "--set", set]));
    for table in TABLES {
        let (earlier, later) = (earlier.show(table), later.show(table));
        assert!(later.starts_with(&earlier) && later.len() > earlier.len(), "{table}");
    }
}

#[test]
fn a_copy_of_its_files_is_still_simulated_file_by_file() {
    let (source, _) = simulated(&[]);
    let is_simulated = |project: &Project, stage| {
        project.build(&[stage]);
        project.manifest().to_string().contains(r#""simulated":true"#)
    };
    assert!(is_simulated(&source, "universe") && is_simulated(&source, "factors"));
    let first = |folder| std::fs::read(&source.files(folder)[0]).unwrap();
    let facts = String::from_utf8(unpack("f", &first("data/sec")).unwrap()).unwrap();
    let facts = format!(r#"{{"cik":1{}"#, &facts[facts.find(',').unwrap()..]);
    let q = "data/factors/q5_factors_monthly_2023_plus_2024.csv";
    for (path, bytes, stage) in [
        (PRICES, first("data/prices"), "prices"),
        (FILINGS, facts.into(), "accounts"),
        (q, source.read(q).into(), "factors"),
    ] {
        let project = acme();
        assert!(!is_simulated(&project, stage));
        project.write(path, bytes);
        assert!(is_simulated(&project, stage), "{path}");
    }
}

#[test]
fn it_has_the_events_of_a_real_market_and_its_premium_can_be_switched_off() {
    let sets = ["--set", "market.companies=150", "--set", "market.last_year=2018"];
    let (project, folder) = simulated(&sets);
    project.build(&[]);
    let june = project.table("prices.june");
    let ids = |year: &str| rows_where(&june, "year", |listed| listed == year).numbers("id");
    assert!(
        ids("2009").iter().any(|id| !ids("2019").contains(id))
            && ids("2019").iter().any(|id| !ids("2009").contains(id))
    );
    assert!(project.table("prices.splits").rows.len() > 10);
    assert!(
        Csv::open(folder.join("membership.csv").to_str().unwrap())
            .texts("to")
            .iter()
            .any(|to| !to.is_empty())
    );
    let assets = rows_where(&project.table("accounts.facts"), "signal", |signal| signal == "size");
    assert!(assets.texts("form").contains(&"10-K/A"));
    let mut reports = itertools::izip!(assets.texts("form"), assets.texts("end"), assets.texts("filed"));
    assert!(reports.any(
        |(form, end, filed)| form == "10-K" && day(filed).duration_since(day(end)).as_hours() > 180 * 24
    ));

    assert!(profitability_premium(&project) > 0.003);
    assert!(
        profitability_premium(&built(&[&sets[..], &["--set", "market.premium=0"]].concat())).abs() < 0.003
    );
}

/// The mean monthly return of the more profitable half, less that of the other.
fn profitability_premium(project: &Project) -> f64 {
    let (signals, returns) = (project.table("accounts.signals"), project.table("prices.returns"));
    let keys = |table: &Csv| table.rows.iter().map(|row| row[..2].concat()).collect::<Vec<_>>();
    let gp: std::collections::HashMap<_, _> = keys(&signals).into_iter().zip(signals.numbers("gp")).collect();
    let mut halves = [(0.0, 0.0); 2];
    for (key, ret) in keys(&returns).iter().zip(returns.numbers("ret")) {
        if let Some(&gp) = gp.get(key).filter(|gp| gp.is_finite()) {
            let half = &mut halves[usize::from(gp > 0.35)];
            *half = (half.0 + ret, half.1 + 1.0);
        }
    }
    halves[1].0 / halves[1].1 - halves[0].0 / halves[0].1
}
