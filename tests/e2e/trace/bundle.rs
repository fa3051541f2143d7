//! `bundle`, and the commands that work from one in a folder that has nothing else.

use std::fs;
use std::io::Read;

use serde_json::json;

use super::{SUMS, explained, small_study, sums};
use crate::support::Project;

/// An empty folder that holds a project's bundle as `study.zip`. The project is gone.
fn elsewhere(project: Project, flags: &[&str]) -> Project {
    let other = Project::empty();
    project.run(&[&["bundle", other.path("study.zip").to_str().unwrap()], flags].concat()).ok();
    other
}

fn archive(folder: &Project) -> zip::ZipArchive<fs::File> {
    zip::ZipArchive::new(fs::File::open(folder.path("study.zip")).unwrap()).unwrap()
}

fn holds(folder: &Project, needle: &[u8]) -> bool {
    let mut archive = archive(folder);
    (0..archive.len()).any(|index| {
        let mut bytes = Vec::new();
        archive.by_index(index).unwrap().read_to_end(&mut bytes).unwrap();
        memchr::memmem::find(&bytes, needle).is_some()
    })
}

#[test]
fn licensed_data_is_left_out_and_listed_by_digest() {
    let project = sums();
    let (trace, prices) = (explained(&project, "scaled.sum"), project.read("data/prices.csv"));
    let other = elsewhere(project, &[]);
    assert!(!holds(&other, b"731.25") && !holds(&other, &731.25_f64.to_le_bytes()));
    assert!(holds(&other, format!("blake3:{}", blake3::hash(prices.as_bytes())).as_bytes()));

    assert_eq!(other.run(&["explain", "--json", "--bundle", "study.zip", "scaled.sum"]).ok().json(), trace);
    other.run(&["explain", "--bundle", "study.zip", "prices.table[id=1].price"]).exits(1).says(&["licensed"]);
    let verified = other.run(&["verify", "--bundle", "study.zip", "--json"]).ok().json();
    assert_eq!((&verified["not_rerun"], &verified["identical"]), (&json!(["prices", "total"]), &json!(2)));
    assert_eq!(other.files("").len(), 1);

    archive(&other).extract(other.root()).unwrap();
    assert_eq!(explained(&other, "scaled.sum"), trace);
    other.run(&["verify"]).ok().says(&["not rerun  prices, total", "1 licensed file", "Verified in part"]);
    other.write("data/prices.csv", prices);
    other.run(&["verify"]).ok().says(&["4 identical", "Verified."]);
    other.edit("artifacts/scaled/metrics.csv", "2287.5", "1");
    other.run(&["verify"]).exits(1).says(&["artifacts/scaled/metrics.csv"]);
}

#[test]
fn licensed_data_is_packed_when_asked_for() {
    let other = elsewhere(sums(), &["--include-licensed"]);
    assert!(holds(&other, b"731.25") && holds(&other, &731.25_f64.to_le_bytes()));
    other.run(&["verify", "--bundle", "study.zip"]).ok().says(&["4 identical", "Verified."]);
}

#[test]
fn sources_named_by_absolute_paths_travel_with_the_bundle() {
    let (project, outside) = (Project::empty(), Project::empty());
    outside.write("notes/a.txt", "public\n");
    project.write("data/prices.csv", "id,price\n1,2\n");
    let glob = format!("glob: '{}/*.txt'", outside.path("notes").display());
    let prices = project.root().canonicalize().unwrap().join("data/prices.csv");
    let pipeline =
        SUMS.replace("file: data/notes.txt", &glob).replace("data/prices.csv", prices.to_str().unwrap());
    project.write("pipelines/main.yaml", pipeline);
    project.build(&[]);
    let other = elsewhere(project, &["--include-licensed"]);
    drop(outside);
    other.run(&["verify", "--bundle", "study.zip"]).ok().says(&[
        "sources    2 match",
        "4 identical",
        "Verified.",
    ]);
}

#[test]
fn a_simulated_study_is_explained_to_the_row_and_verified_whole_from_its_bundle() {
    let project = small_study("");
    project.build(&["report"]);
    let other = elsewhere(project, &[]);
    assert!(archive(&other).by_name("artifacts/report/report.html").is_ok());
    let month = ["explain", "--bundle", "study.zip", "portfolios.spread[month=202008].vw"];
    other.run(&month).ok().says(&["holdings, largest first", "' --bundle study.zip"]);
    other.run(&["verify", "--bundle", "study.zip"]).ok().says(&["0 different", "Verified."]);
}

#[test]
fn a_bundle_that_would_mislead_or_overwrite_is_refused() {
    let project = sums();
    project.run(&["bundle", "data/notes.txt"]).exits(2).says(&["is no bundle"]);
    project.run(&["bundle", "nowhere/study.zip"]).exits(2).says(&["there is no folder nowhere"]);
    project.run(&["verify", "--bundle", "data/notes.txt"]).exits(1).says(&["not a whole bundle"]);
    project.edit("data/notes.txt", "public", "revised");
    let files = project.files("");
    project.run(&["bundle"]).exits(1).says(&["data/notes.txt", "no longer the file that the run read"]);
    assert_eq!(project.files(""), files);
}

#[test]
fn a_report_that_lists_sources_from_outside_the_project_is_verified_but_for_that() {
    let outside = Project::empty();
    outside.write("scores.json", r#"{"rmse": 0.25}"#);
    let project = Project::new(&format!(
        "stages:
  fit: {{run: 'cp {{{{ in.a }}}} {{{{ out.a }}}}', in: {{a: {{file: {}}}}}, out: {{a: metrics}}}}
  report: {{rule: report, in: {{template: {{file: paper.tera}}, fit: fit.a}}}}",
        outside.path("scores.json").display()
    ));
    project.write("paper.tera", r#"{{ "fit.rmse" | num }} from {{ run.sources[0].path }}"#);
    project.build(&[]);
    let says = ["0 different", "excepted   report.html, report.markdown", "Verified in part"];
    elsewhere(project, &[]).run(&["verify", "--bundle", "study.zip"]).ok().says(&says);
}
