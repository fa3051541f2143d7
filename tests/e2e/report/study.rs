//! The built-in report, on small simulated studies.

use super::assert_numbers_are_cited;
use crate::support::{Project, Run};

const PIPELINE: &str = "pipelines/small.yaml";
const SMALL: &str = "
  forecast: {with: {trees: [10], learning_rates: [0.1], max_epochs: 2}}
  noise: {with: {draws: 200}}
  ablations: {with: {draws: 200}}
params: {refits: 1}
variants: {grid_narrow: null, grid_wide: null}
";

/// A built-in pipeline with tiny models, and these changes to its stages.
fn small(base: &str, stages: &str) -> Project {
    let project = Project::init();
    project.write(PIPELINE, format!("extends: {base}\nstages:\n{stages}{SMALL}"));
    project
}

/// Builds the report, in which the built-in templates must leave no number without an address.
fn build(project: &Project, sets: &[&str]) -> (Run, String) {
    let sets = sets.iter().flat_map(|set| ["--set", set]);
    let run = project.build(&["report", "-f", PIPELINE].into_iter().chain(sets).collect::<Vec<_>>());
    assert!(!run.stderr.contains("cite it"), "{}", run.stderr);
    assert!(assert_numbers_are_cited(project) > 0);
    let prose = project.show("report.markdown").split_whitespace().collect::<Vec<_>>().join(" ");
    (run, prose)
}

#[track_caller]
fn assert_says(prose: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|phrase| assert!(prose.contains(phrase), "{phrase:?} is not in:\n{prose}"));
    absent.iter().for_each(|phrase| assert!(!prose.contains(phrase), "{phrase:?} is in:\n{prose}"));
}

#[test]
fn track_b_has_the_whole_audit_and_keeps_a_signals_name_as_text() {
    let project = small(
        "track_b.yaml",
        r#"
  market: {with: {companies: 60}}
  mine:
    run: |
      awk -F, 'NR == 1 {print "id,year,<b>&_%"} NR > 1 {print $1 "," $2 "," ($1 * 7 + $2) % 13}' {{ in.june }} > {{ out.signals }}
    in: {june: prices.june}
    out: {signals: table}
  panel: {in: {signals: [prices.signals, accounts.signals, mine.signals]}}"#,
    );
    let (_, prose) = build(&project, &[]);
    let present = [
        "| | Whole list | Members at formation |",
        "bootstrap interval is",
        "`window_10_12` is skipped: ",
        "The gap to the paper",
        "departs from decision 0.7",
        r"&lt;b&gt;&amp;\_%",
    ];
    assert_says(&prose, &present, &["<b>"]);
    assert!(prose.starts_with("> [!WARNING] > **Simulated data.**"));
    for figure in ["coverage", "growth", "deciles", "ablations", "importance", "by_year"] {
        assert!(prose.contains(&format!("](figures/{figure}.svg)")));
        assert!(project.read(&format!("artifacts/report/figures/{figure}.svg")).contains(">Simulated data<"));
    }
    assert_says(&project.show("report.html"), &[">&lt;b&gt;&amp;_%</text>"], &["<b>", "http://", "https://"]);
    assert_says(&project.show("report.latex"), &[r"\textless{}b\textgreater{}\&\_\% & "], &["<b>"]);
    project.run(&["validate"]).exits(1).says(&["gives simulated data", "decision 0.7 pins"]);

    project.edit("rules/report/summary.md.tera", "Each June", "Every June");
    assert_eq!(build(&project, &[]).0.ran(), ["report"]);
}

#[test]
fn conclusions_follow_the_numbers() {
    let project = small("panel.yaml", "  market: {with: {stocks: 60}}");
    let literature = "rules/report/literature.md.tera";
    project.edit(literature, "value=1.96", "value=0");
    let absent = ["cannot be told from zero", "Members at formation", "none of the models"];
    assert_says(
        &build(&project, &[]).1,
        &["is distinguishable from zero", "every model", "membership table"],
        &absent,
    );
    project.edit(literature, "value=0,", "value=1000,");
    assert_says(
        &build(&project, &[]).1,
        &["cannot be told from zero", "none of the models"],
        &["every model"],
    );
}

#[test]
fn other_models_and_a_panel_too_short_for_a_window_are_reported_as_they_are() {
    let project = small("panel.yaml", "  market: {with: {stocks: 60}}");
    project.edit(PIPELINE, "variants: {", "variants: {missing_native: null, ");
    assert_says(
        &build(&project, &["forecast.model=linear"]).1,
        &["The model is least squares"],
        &["| Trees |"],
    );
    assert_says(&build(&project, &["forecast.model=elastic_net"]).1, &["| Penalty | Mix |"], &["| Trees |"]);
    assert_says(
        &build(&project, &["portfolios.size_signal=none"]).1,
        &["no value-weighted result"],
        &["Value-weighted"],
    );
    let (_, prose) = build(&project, &["forecast.initial_years=40"]);
    assert_says(&prose, &["This study is skipped, and reports no return", "too short"], &["## Results"]);
    project.run(&["validate"]).exits(1).says(&["`evaluate.ew.sharpe` is skipped"]);
}

#[test]
fn track_a_has_its_diagnostics_and_when_blocked_names_the_seam_and_prints_no_return() {
    let project = small("track_a.yaml", "  market: {with: {stocks: 60}}");
    project.write("pipelines/compute_profile.csv", "quantity,value,unit\nmade up for a test,7,seconds\n");
    let present =
        ["### Decay", "### States of the market", "### Acceptance bands", "STreversal", "## Compute profile"];
    assert_says(&build(&project, &[]).1, &present, &["is blocked"]);

    let (_, prose) = build(&project, &["params.bridge=null"]);
    assert_says(
        &prose,
        &["This study is blocked", "The seam is the identifier", "## Compute profile"],
        &["## Results"],
    );
    let numbers = project.table("report.numbers");
    let is_return =
        |address: &&str| ["sharpe", "mean", "alpha", "spread"].iter().any(|word| address.contains(word));
    assert_eq!(numbers.texts("address").into_iter().find(is_return), None);
    project.run(&["validate"]).exits(1).says(&["`evaluate.ew.sharpe` is blocked"]);
}
