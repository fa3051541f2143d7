//! `gc`.

use super::{Gate, chain, finish, start_build};
use crate::support::Project;

/// A project that was built with the labels `first`, `second` and `third`, in that order.
fn with_three_runs() -> Project {
    let project = chain();
    for label in ["second", "third"] {
        project.build(&["--set", &format!("params.label={label}")]);
    }
    project
}

fn gc(project: &Project, args: &[&str]) -> serde_json::Value {
    project.run(&[&["gc", "--json"], args].concat()).ok().json()
}

/// The labels whose results are still in the cache.
fn cached(project: &Project) -> Vec<&'static str> {
    let is_cached = |label: &&str| {
        project
            .run(&["status", "--set", &format!("params.label={label}")])
            .ok()
            .stdout
            .contains("Nothing to do")
    };
    ["first", "second", "third"].into_iter().filter(is_cached).collect()
}

#[test]
fn by_default_only_what_no_run_reaches_is_removed() {
    let project = with_three_runs();
    assert_eq!(gc(&project, &[])["removed_objects"], 0);
    std::fs::remove_file(&project.files("runs")[0]).unwrap();
    assert_eq!(gc(&project, &[])["removed_objects"], 2);
    assert_eq!(cached(&project), ["second", "third"]);
}

#[test]
fn a_dry_run_says_what_the_real_one_removes() {
    let project = with_three_runs();
    let before = project.files(".");
    let foretold = gc(&project, &["--keep", "1", "--dry-run"]);
    assert_eq!(project.files("."), before);
    assert_eq!(gc(&project, &["--keep", "1"]), foretold);
    assert_eq!(project.files(".").len() + 4, before.len());
    assert_eq!(cached(&project), ["third"]);
    assert_eq!(project.show("count.text"), "third\nONE\n");
    assert_eq!(project.files("runs").len(), 3);
}

#[test]
fn a_size_target_lets_the_oldest_runs_go_but_never_the_latest() {
    let project = with_three_runs();
    let size = gc(&project, &[])["kept_bytes"].as_u64().unwrap();
    assert!(gc(&project, &["--max-size", &(size - 1).to_string()])["kept_bytes"].as_u64().unwrap() < size);
    assert_eq!(cached(&project), ["second", "third"]);
    project.run(&["gc", "--max-size", "0.1kB"]).ok().says(&["need more than --max-size"]);
    assert_eq!(cached(&project), ["third"]);
    project.run(&["gc", "--max-size", "lots"]).exits(2).says(&["such as 500M"]);
}

#[test]
fn a_partial_or_failed_run_does_not_cost_the_last_full_one() {
    let project = chain();
    project.build(&["upper"]);
    project.run(&["build", "--set", "upper.run=exit 1"]).exits(1);
    gc(&project, &["--keep", "1"]);
    project.build(&[]).ran_nothing();
}

#[test]
fn what_a_running_build_has_reached_stays() {
    let (project, gate) = (with_three_runs(), Gate::new());
    let slow = format!("  slow: {{run: '{}', in: {{text: count.text}}}}\n", gate.script());
    project.write("pipelines/main.yaml", project.read("pipelines/main.yaml") + &slow);
    // What was written just before a build began is spared for that reason alone.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let build = start_build(&project, &[]);
    gate.reached(&project);
    assert_eq!(gc(&project, &["--keep", "1"])["removed_objects"], 2);
    gate.open();
    assert_eq!(finish(build).ok().ran(), ["slow"]);
    assert_eq!(project.show("count.text"), "first\nONE\n");
}

#[test]
fn a_damaged_manifest_stops_the_collection() {
    let project = with_three_runs();
    std::fs::write(&project.files("runs")[2], "{").unwrap();
    project.run(&["gc", "--keep", "1"]).exits(1).says(&["not a run's manifest"]);
    assert_eq!(cached(&project), ["first", "second", "third"]);
}
