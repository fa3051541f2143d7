//! The built-in study on the simulated market: what it finds, and what a change reruns.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Project, Run};

const SMALL_GRID: [&str; 4] = ["--set", "forecast.trees=[30, 60]", "--set", "forecast.learning_rates=[0.05]"];

fn build(project: &Project, more: &[&str]) -> Run {
    project.build(&[&["evaluate"], &SMALL_GRID[..], more].concat())
}

fn stages_that_ran(run: &Run) -> BTreeSet<String> {
    run.ran().iter().map(|node| node.split(['[', '.', '@']).next().unwrap().to_owned()).collect()
}

/// Each node's key and outputs.
fn digests(project: &Project) -> BTreeMap<String, String> {
    let manifest = project.manifest();
    let nodes = manifest["graph"]["nodes"].as_array().unwrap().iter();
    nodes
        .map(|node| (node["name"].to_string(), format!("{} {}", node["key"], node["result"]["outputs"])))
        .collect()
}

#[test]
fn the_study_finds_the_planted_premium_and_reruns_only_what_a_change_reaches() {
    let project = Project::init();
    build(&project, &["-j", "2"]);
    let (sharpe, t) = (project.metric("evaluate.ew.sharpe"), project.metric("evaluate.ew.t"));
    assert!(sharpe > 0.5 && t > 2.0, "Sharpe {sharpe}, t {t}");
    let deciles = project.table("portfolios.deciles").numbers("ew");
    assert!(deciles[0] < deciles[4] && deciles[4] < deciles[9], "{deciles:?}");
    assert!(project.metric("panel.exits") > 0.0 && project.metric("targets.delistings") > 0.0);
    build(&project, &[]).ran_nothing();

    assert_eq!(build(&project, &["--set", "evaluate.costs_bp=[5]"]).ran(), ["evaluate"]);
    for setting in ["portfolios.groups=5", "portfolios.rebalance=monthly", "portfolios.delisting_return=-1"] {
        assert_eq!(build(&project, &["--set", setting]).ran(), ["evaluate", "portfolios"], "{setting}");
    }
    let reranked = build(&project, &["--set", "ranks.missing=native"]);
    assert_eq!(Vec::from_iter(stages_that_ran(&reranked)), ["evaluate", "forecast", "portfolios", "ranks"]);
    build(&project, &[]).ran_nothing();
    assert_eq!(project.metric("evaluate.ew.sharpe"), sharpe);
}

#[test]
fn without_a_planted_premium_there_is_no_alpha() {
    let project = Project::init();
    build(&project, &["--set", "market.premium=0"]);
    let t = project.metric("evaluate.ew.alpha_ff3_t");
    assert!(t.abs() < 2.5, "t {t}");
}

#[test]
fn one_thread_and_two_give_the_same_digests() {
    let [one, two] = ["1", "2"].map(|threads| {
        let project = Project::init();
        build(
            &project,
            &["noise", "-j", threads, "--set", "market.companies=60", "--set", "params.refits=1"],
        );
        digests(&project)
    });
    assert!(one.keys().any(|node| node.contains("forecast[")) && one.contains_key("\"noise\""));
    assert_eq!(one, two);
}

#[test]
fn a_year_that_is_added_runs_one_window_and_a_year_that_is_removed_leaves_no_trace() {
    let project = Project::init();
    let through = |year: i32| {
        build(&project, &["--set", "market.companies=60", "--set", &format!("panel.last_year={year}")])
    };
    through(2021);
    let (spread, metrics) = (project.show("portfolios.spread"), project.show("evaluate.metrics"));
    let yearly: Vec<String> = through(2022).ran().into_iter().filter(|node| node.contains('[')).collect();
    assert!(yearly.iter().any(|node| node.starts_with("forecast")), "{yearly:?}");
    assert!(yearly.iter().all(|node| node.contains("[2022]")), "{yearly:?}");
    assert!(project.show("portfolios.spread").starts_with(&spread));
    assert_eq!(project.metric("evaluate.ew.months"), 48.0);
    through(2021).ran_nothing();
    assert_eq!(project.show("evaluate.metrics"), metrics);
}
