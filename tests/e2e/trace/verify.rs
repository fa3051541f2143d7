//! `verify`: what it catches, and that it leaves the project as it was.

use std::fs;

use serde_json::json;

use super::{each, runs, small_study, sums};
use crate::support::Project;

#[test]
fn a_study_repeats_node_for_node_without_the_cache() {
    let project = small_study("");
    let nodes = project.build(&["report"]).json()["nodes"].as_array().unwrap().len();
    let before = [project.files("runs"), project.files("artifacts"), project.files("cache")];
    let verified =
        project.run(&["verify", "--json"]).ok().says(&["ran forecast[2021].fit", "ran report"]).json();
    assert_eq!((&verified["identical"], &verified["different"]), (&json!(nodes), &json!([])));
    assert_eq!(verified["artifacts"]["missing"], json!([]));
    assert_eq!([project.files("runs"), project.files("artifacts"), project.files("cache")], before);
}

#[test]
fn a_tampered_artifact_is_caught_even_once_the_cache_is_gone() {
    for (artifact, from, to) in
        [("artifacts/notes/text", "public", "secret"), ("artifacts/scaled/metrics.csv", "2287.5", "9287.5")]
    {
        let project = sums();
        project.run(&["verify"]).ok().says(&["Verified."]);
        project.edit(artifact, from, to);
        project.run(&["verify"]).exits(1).says(&[&format!("the artifact {artifact} has been altered")]);
        fs::remove_dir_all(project.path("cache")).unwrap();
        project.run(&["verify"]).exits(1).says(&[&format!("altered: {artifact}")]);
        fs::remove_dir_all(project.path("artifacts")).unwrap();
        project.run(&["verify"]).ok();
    }
}

#[test]
fn a_tampered_object_source_or_manifest_is_caught() {
    let project = sums();
    let is_notes = |path: &std::path::PathBuf| fs::read(path).unwrap() == b"public\n";
    let object = project.files("cache").into_iter().find(is_notes).unwrap();
    fs::remove_file(&object).and_then(|()| fs::write(&object, "secret\n")).unwrap();
    for _ in 0..2 {
        project.run(&["verify"]).exits(1).says(&["(notes, output `text`) has been altered"]);
    }

    let project = sums();
    project.edit("data/prices.csv", "412.5", "412.75");
    let says = [
        "the source data/prices.csv has been altered",
        "prices differs: data/prices.csv changed",
        "and so do total, scaled",
    ];
    project.run(&["verify"]).exits(1).says(&says);
    project.edit("data/prices.csv", "412.75", "412.5");
    fs::remove_file(project.path("data/notes.txt")).unwrap();
    project.run(&["verify"]).exits(1).says(&["the source data/notes.txt is missing"]);

    let project = sums();
    let (mut manifest, path) = (project.manifest(), format!("runs/{}.json", runs(&project)[0]));
    let stages = manifest["graph"]["stages"].as_array_mut().unwrap();
    let [total, scaled] =
        ["total", "scaled"].map(|name| stages.iter().position(|stage| stage["name"] == name).unwrap());
    stages[scaled]["outputs"] = stages[total]["outputs"].clone();
    project.write(&path, manifest.to_string());
    project.run(&["verify"]).exits(1).says(&["scaled differs: its nodes do not give what the manifest says"]);
}

#[test]
fn the_first_node_that_is_not_deterministic_is_named() {
    let project = Project::new(
        "stages:
  steady: {run: 'echo same > {{ out.a }}', out: {a: file}}
  drawn: {run: '(cat {{ in.a }}; od -N16 /dev/urandom) > {{ out.a }}', in: {a: steady.a}, out: {a: file}}
  after: {run: 'cp {{ in.a }} {{ out.a }}', in: {a: drawn.a}, out: {a: file}}
",
    );
    project.build(&[]);
    let failed = project
        .run(&["verify", "--json"])
        .exits(1)
        .says(&["the first node that differs is drawn", "not deterministic"]);
    assert_eq!(each(&failed.json()["different"], "node"), ["drawn", "after"]);
    assert_eq!(failed.json()["identical"], 1);
    project.build(&[]).ran_nothing();
}

#[test]
fn an_old_run_is_executed_from_the_pipeline_that_it_recorded() {
    let project = sums();
    project.edit("pipelines/main.yaml", "factor: 2", "factor: 5");
    project.build(&[]);
    project
        .run(&["verify", "--run", &runs(&project)[0]])
        .ok()
        .says(&["4 identical", "they show a later run"]);
}

#[test]
fn a_run_that_failed_is_not_verified() {
    let project = sums();
    project.edit("pipelines/main.yaml", "run: cat", "run: false; cat");
    project.run(&["build"]).exits(1);
    project.run(&["verify"]).exits(1).says(&["failed, so it has no whole result"]);
    project.run(&["verify", "--run", &runs(&project)[0]]).ok();
}
