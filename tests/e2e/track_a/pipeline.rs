//! `pipelines/track_a.yaml` from end to end.

use std::collections::{HashMap, HashSet};

use crate::support::{Csv, Project, Run};

const LEGACY: &str = "params.crsp=stage:market.files/crsp/monthly.csv.gz";
const CIZ: &str = "params.crsp=stage:market.files/crsp/monthly_ciz.csv.gz";
const RESULTS: [&str; 4] = ["evaluate", "costs", "subperiods", "decay"];

fn run(project: &Project, stages: &[&str], sets: &[&str]) -> Run {
    let mut args = [&["-f", "pipelines/track_a.yaml", "build", "--json"], stages].concat();
    let quick = ["forecast.trees=[40]", "forecast.learning_rates=[0.05]"];
    args.extend(quick.iter().chain(sets).flat_map(|set| ["--set", set]));
    project.run(&args)
}

fn simulated_file(project: &Project, name: &str) -> String {
    let folder = project.run(&["show", "market.files", "--path"]).ok().stdout;
    project.read(&format!("{}/{name}", folder.trim()))
}

fn permnos(project: &Project, status: &str) -> f64 {
    project.metric(&format!("priced.reconciliation[identifiers={status}].permnos"))
}

fn by_firm_year(table: &Csv, column: &str) -> HashMap<(String, String), f64> {
    let keys = table
        .texts("id")
        .into_iter()
        .map(String::from)
        .zip(table.texts("year").into_iter().map(String::from));
    keys.zip(table.numbers(column)).collect()
}

#[test]
fn it_runs_through_the_bridge() {
    let project = Project::init();
    run(&project, &RESULTS, &[]).ok();
    assert_eq!(
        project.table("forecast.selections").numbers("year"),
        (2014..=2024).map(f64::from).collect::<Vec<_>>()
    );
    assert!(project.metric("evaluate.ew.t") > 2.0);
    assert!(project.metric("evaluate.vw.sharpe").is_finite());

    let names = Csv::parse(simulated_file(&project, "crsp/stocknames.csv").as_bytes());
    let last_names: HashMap<_, _> = names.texts("permno").into_iter().zip(names.texts("nameenddt")).collect();
    let signals = project.table("osap.signals");
    let in_study = signals.rows.iter().filter(|row| row[1].as_str() <= "2024").map(|row| row[0].as_str());
    let dead =
        in_study.filter(|permno| last_names[permno] < "2025-06-30").collect::<HashSet<_>>().len() as f64;
    assert!(dead > 0.0);
    assert_eq!([permnos(&project, "dead"), permnos(&project, "ambiguous")], [dead, 2.0]);
    assert_eq!(project.table("sample.proxies").texts("source"), ["proxy"; 3]);
    let features = project.table("ranks.features").header;
    assert!(["Price", "Size", "STreversal"].iter().all(|name| features.contains(&(*name).to_owned())));
    assert!(!features.contains(&"me".to_owned()));

    assert_eq!(
        [project.metric("decay.ew.before_months"), project.metric("decay.ew.after_months")],
        [60.0, 72.0]
    );
    assert_eq!(project.table("subperiods.table").rows.len(), 8);
    let covered = project.metric("costs.ew.covered");
    assert!((0.25..0.45).contains(&covered), "four of eleven formations have spreads, not {covered}");
    run(&project, &RESULTS, &[]).ok().ran_nothing();
}

#[test]
fn it_runs_from_either_crsp_format_which_also_prices_the_dead() {
    let project = Project::init();
    run(&project, &["sample"], &[]).ok();
    let bridged = project.table("sample.signals");
    let mut spreads = Vec::new();
    for export in [LEGACY, CIZ] {
        run(&project, &RESULTS, &[export, "params.bridge=null"]).ok();
        assert!(project.metric("priced.share") > 0.99);
        spreads.push(project.show("portfolios.spread"));
    }
    assert_eq!(spreads[0], spreads[1]);
    assert!(project.metric("evaluate.ew.t") > 2.0);

    // Both routes agree on the stocks that both can price, even where a split follows the share count.
    let direct = project.table("sample.signals");
    for column in ["Price", "Size", "STreversal"] {
        let (bridged, direct) = (by_firm_year(&bridged, column), by_firm_year(&direct, column));
        let pairs = bridged.iter().filter_map(|(key, one)| Some((one - direct.get(key)?).abs()));
        let gaps: Vec<f64> = pairs.filter(|gap| !gap.is_nan()).collect();
        assert!(gaps.len() > 2_000 && gaps.iter().all(|&gap| gap < 1e-9), "{column}");
    }
}

#[test]
fn without_prices_it_is_blocked_and_the_report_prints_no_return() {
    let project = Project::init();
    let ran = run(&project, &["report"], &["params.bridge=null"]).ok().ran();
    assert!(
        !ran.iter().any(|node| node.starts_with("forecast") || node.starts_with("portfolios")),
        "{ran:?}"
    );
    let report = project.show("report.markdown");
    for phrase in ["blocked", "permno", "params.bridge", "params.crsp", "Peak resident memory"] {
        assert!(report.contains(phrase), "{phrase} is not in:\n{report}");
    }
    let numbers = project.table("report.numbers");
    assert!(!report.contains("spread averaged"));
    let of_returns = ["evaluate", "portfolios", "ablations", "noise", "decay", "costs", "subperiods"];
    let printed = numbers
        .texts("address")
        .into_iter()
        .filter(|address| address.contains("ew.") || address.contains("vw."));
    assert_eq!(
        printed.filter(|address| of_returns.iter().any(|stage| address.starts_with(stage))).count(),
        0
    );
    assert_eq!(project.metric("priced.share"), 0.0);
}

#[test]
fn a_bridge_that_covers_too_little_blocks_it_too() {
    let project = Project::init();
    run(&project, &["priced"], &[]).ok();
    let names = simulated_file(&project, "crsp/stocknames.csv");
    project.write("half.csv", names.lines().take(60).collect::<Vec<_>>().join("\n"));
    let blocked = run(&project, &["evaluate"], &["params.bridge=half.csv"]).ok();
    assert!(!blocked.ran().iter().any(|node| node.starts_with("forecast")));
    assert!(project.manifest().to_string().contains("bridge prices only"));
    assert!(permnos(&project, "not in the bridge") > 40.0);
    assert!(
        project.table("priced.coverage").numbers("share").iter().all(|&share| share > 0.2 && share < 0.6)
    );

    run(&project, &["evaluate"], &["params.bridge=half.csv", "priced.min_coverage=0.3"]).ok();
    assert!(project.metric("evaluate.ew.sharpe").is_finite());
}

#[test]
fn the_report_shows_the_reconciliation_and_the_proxies() {
    let project = Project::init();
    run(
        &project,
        &["report"],
        &["params.last_year=2014", "market.stocks=40", "params.refits=1", "priced.min_coverage=0.5"],
    )
    .ok();
    let report = project.show("report.markdown");
    for phrase in ["Simulated data", "ambiguous", "dead", "proxy", "STreversal", "recession"] {
        assert!(report.contains(phrase), "{phrase} is not in:\n{report}");
    }
}

#[test]
fn filters_apply_as_of_june_and_native_columns_supersede_proxies() {
    let project = Project::init();
    project.write(
        "s.csv",
        "permno,yyyymm,BM,Size,simulated\n1,202006,1,7,1\n2,202006,2,7,1\n3,202006,3,7,1\n3,202106,4,7,1\n",
    );
    let rows = "1,202006,11,2834,1,0.25,10,\n2,202006,31,2834,5,0,10,\n3,202006,11,6021,5,0,10,\n3,202106,11,2834,1,-0.5,20,\n";
    project.write("c.csv", format!("permno,date,shrcd,siccd,prc,ret,shrout,dlret\n{rows}"));
    run(&project, &["sample"], &["params.signals=s.csv", "params.crsp=c.csv", "params.bridge=null"]).ok();
    let sample = project.table("sample.signals");
    assert_eq!((sample.texts("id"), sample.texts("year")), (vec!["1", "3"], vec!["2020", "2021"]));
    assert_eq!(
        ["Size", "Price", "STreversal", "me"].map(|name| sample.numbers(name)),
        [[7.0, 7.0], [0.0, 0.0], [-0.25, 0.5], [1e4, 2e4]]
    );
    assert_eq!(project.table("sample.proxies").texts("source"), ["proxy", "native", "proxy"]);
    assert_eq!(project.table("sample.filters").numbers("firm_years"), [1.0, 1.0, 0.0, 0.0]);
}

#[test]
fn without_share_counts_there_is_no_size_and_no_value_weight() {
    let project = Project::init();
    run(&project, &["evaluate"], &["params.shares=null"]).ok();
    assert_eq!(project.table("sample.proxies").texts("source"), ["proxy", "missing", "proxy"]);
    assert!(
        project.metric("evaluate.ew.sharpe").is_finite() && project.metric("evaluate.vw.sharpe").is_nan()
    );
}

#[test]
fn real_signals_are_not_priced_from_the_simulated_market() {
    let project = Project::init();
    project.write("s.csv", "permno,yyyymm,BM\n10001,202006,1\n");
    run(&project, &["evaluate"], &["params.signals=s.csv"])
        .exits(1)
        .says(&["the signals are real", "`feed.stocks`"]);
}
