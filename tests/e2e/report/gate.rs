//! Each reason for which `validate` refuses a run.

use std::fs;

use serde_json::json;

use super::{TEMPLATE, trial};
use crate::support::Project;

const PIPELINE: &str = "pipelines/main.yaml";
const LOG: &str = "version: 1\ndecisions:\n- {id: one, decision: Two rates, reason: Enough, pins: {params.rates: [0.1, 0.25]}}\n";

/// A project whose latest run passes.
fn fit_to_publish() -> Project {
    let project = trial("RMSE {{ \"model.rmse\" | num }}\n");
    project.write("rules/decisions.yaml", LOG);
    let terms = "decisions: rules/decisions.yaml\naccept: {fit.rmse: {min: 0.1, max: 0.2}}\nheadline:";
    project.edit(PIPELINE, "headline:", terms);
    project.build(&[]);
    project
}

/// Asserts that exactly these checks refuse, and that each phrase is among their reasons.
#[track_caller]
fn assert_refused(project: &Project, checks: &[&str], phrases: &[&str]) {
    project.run(&["validate"]).exits(1).says(phrases);
    let answer = project.run(&["validate", "--json"]).exits(1).json();
    let refusing =
        answer["checks"].as_array().unwrap().iter().filter(|check| check["reasons"][0].is_string());
    assert_eq!(
        refusing.map(|check| check["check"].as_str().unwrap()).collect::<Vec<_>>(),
        checks,
        "{answer:#}"
    );
    assert_eq!(answer["passed"], false);
}

#[test]
fn a_sound_run_passes_and_nothing_is_run_or_recorded() {
    let project = fit_to_publish();
    let runs = project.files("runs");
    assert_eq!(project.run(&["validate", "--json"]).ok().json()["passed"], true);
    project.run(&["validate"]).ok().says(&["passed"]);
    assert_eq!(project.files("runs"), runs);
}

#[test]
fn a_project_that_was_never_built_is_refused() {
    trial("").run(&["validate"]).exits(1).says(&["nothing has been built"]);
}

#[test]
fn simulated_data_are_refused() {
    let project = fit_to_publish();
    project.edit(PIPELINE, "  harvest:\n", "  harvest:\n    simulated: true\n");
    project.build(&[]);
    assert_refused(&project, &["data"], &["stage `harvest` gives simulated data"]);
}

#[test]
fn a_fixture_is_refused() {
    let project = fit_to_publish();
    project.write("data/fixtures/harvest.csv", project.read("data/harvest.csv"));
    project.edit(PIPELINE, "data/harvest.csv", "data/fixtures/harvest.csv");
    project.build(&[]);
    assert_refused(&project, &["data"], &["data/fixtures is named as a test fixture"]);
}

#[test]
fn a_source_that_changed_is_refused() {
    let project = fit_to_publish();
    project.edit("data/harvest.csv", "1200", "1300");
    assert_refused(
        &project,
        &["sources", "freshness"],
        &["data/harvest.csv has digest", "`harvest`, `report`"],
    );
}

#[test]
fn a_download_that_is_not_the_pinned_one_is_refused() {
    let project = fit_to_publish();
    let held = json!({"digest": "0".repeat(64), "content": "0".repeat(64), "vintage": "2025"});
    let pin = json!({
        "path": "data/harvest.csv", "source": "ff3", "held": held, "licensed": false,
        "from": "elsewhere", "fetched": "2025-01-01T00:00:00Z",
    });
    project.write("downloads.lock", format!("{{\"format\":1}}\n{pin}\n"));
    project.run(&["validate"]).exits(1).says(&["data/harvest.csv is not the one that downloads.lock pins"]);
}

#[test]
fn a_run_of_other_settings_than_those_asked_for_is_refused() {
    let project = fit_to_publish();
    project
        .run(&["validate", "--set", "params.scope=other"])
        .exits(1)
        .says(&["stale or not built: `report`"]);
    project.build(&["--set", "params.scope=other"]);
    project.run(&["validate", "--set", "params.scope=other"]).ok();
    project.run(&["validate"]).ok();
}

#[test]
fn a_run_that_stopped_short_of_the_report_is_refused() {
    let project = fit_to_publish();
    project.build(&["fit"]);
    assert_refused(&project, &["freshness"], &["stale or not built"]);
    project.write(TEMPLATE, "{{ broken");
    project.run(&["build"]).exits(1);
    assert_refused(&project, &["freshness", "text"], &["failed or was interrupted", "gave no report"]);
}

#[test]
fn missing_and_edited_artifacts_are_refused() {
    let project = fit_to_publish();
    fs::remove_file(project.path("artifacts/report/report.html")).unwrap();
    project.edit("artifacts/harvest/table.csv", "1200", "1300");
    let reasons = ["artifacts/report/report.html is missing", "artifacts/harvest/table.csv has digest"];
    assert_refused(&project, &["artifacts"], &reasons);
}

#[test]
fn placeholder_text_is_refused() {
    let project = fit_to_publish();
    project.write(TEMPLATE, "A mastodon.\nTODO: explain.\nLorem Ipsum\n");
    project.build(&[]);
    assert_refused(
        &project,
        &["text"],
        &["report.md:2 has the placeholder `TODO`", "report.md:3", "2 reasons"],
    );
}

#[test]
fn the_full_universe_scope_is_refused() {
    let project = fit_to_publish();
    project.build(&["--set", "params.scope=full_universe"]);
    assert_refused(&project, &["scope"], &["the scope is `full_universe`"]);
}

#[test]
fn an_undefined_headline_is_refused() {
    let project = fit_to_publish();
    project.edit(PIPELINE, "[fit.rmse]", "[fit.undefined]");
    project.build(&[]);
    assert_refused(&project, &["headline"], &["`fit.undefined` is undefined"]);
}

#[test]
fn a_departure_is_refused_until_it_is_logged() {
    let project = fit_to_publish();
    project.build(&["--set", "params.rates=[0.5]"]);
    assert_refused(
        &project,
        &["decisions"],
        &["decision one pins `params.rates` to [0.1,0.25], but it is [0.5]"],
    );
    let amendment = "- {id: two, decision: One rate, reason: Time, pins: {params.rates: [0.5]}}\n";
    project.write("rules/decisions.yaml", format!("{LOG}{amendment}"));
    project.build(&["--set", "params.rates=[0.5]"]);
    project.run(&["validate"]).ok();
}

#[test]
fn a_result_outside_its_band_is_refused() {
    for (rmse, reason) in [("0.3", "is 0.3, above 0.2"), ("0.05", "is 0.05, below 0.1")] {
        let project = fit_to_publish();
        project.edit("data/scores.json", "0.123456", rmse);
        project.build(&[]);
        assert_refused(&project, &["bands"], &[reason]);
    }
}

#[test]
fn a_check_that_cannot_finish_refuses_and_the_others_still_run() {
    let project = fit_to_publish();
    project.write(PIPELINE, "stages: [");
    fs::remove_dir_all(project.path("cache")).unwrap();
    let checks = ["freshness", "artifacts", "text", "headline", "bands"];
    assert_refused(&project, &checks, &["the check could not finish", "cannot be checked"]);
}
