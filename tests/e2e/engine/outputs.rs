//! What a build leaves behind: artifacts and the manifest.

use std::process::Command;

use super::chain;
use crate::support::{Project, Run};

#[test]
fn an_artifact_that_a_partial_build_made_stale_is_taken_away() {
    let project = chain();
    project.build(&[]);
    project.build(&["upper"]).ran_nothing();
    assert!(project.path("artifacts/joined/text").exists());
    project.write("data/a.txt", "quince\n");
    project.build(&["upper"]);
    assert!(!project.path("artifacts/joined").exists());
    project.run(&["show", "joined.text"]).exits(2).says(&["did not build `joined`"]);
}

#[test]
fn show_gives_the_place_and_earlier_runs() {
    let project = chain();
    let first = project.build(&[]).json()["run"].as_str().unwrap().to_owned();
    project.build(&["--set", "params.label=second"]);
    let place = project.run(&["show", "joined.text", "--path"]).ok().stdout;
    assert_eq!(std::fs::read_to_string(place.trim()).unwrap(), "second\nAPPLE\npear\n");
    assert_eq!(
        project.run(&["show", "joined.text", "--run", &first]).ok().stdout,
        "first try\nAPPLE\npear\n"
    );
}

#[test]
fn text_in_an_artifact_table_is_not_a_spreadsheet_formula() {
    let project = Project::new(
        "stages:\n  t:\n    run: cp {{ in.rows }} {{ out.rows }}\n    in: {rows: {file: rows.csv}}\n    \
         out: {rows: {type: table, columns: {name: text, x: float}}}\n",
    );
    project.write("rows.csv", "name,x\n=1+1,-0.1\n");
    project.build(&[]);
    assert_eq!(project.read("artifacts/t/rows.csv"), "name,x\n'=1+1,-0.1\n");
    assert_eq!(project.show("t.rows"), "name,x\n=1+1,-0.1\n");
}

#[test]
fn a_branch_named_like_a_path_stays_inside_artifacts() {
    let project = Project::new(
        "stages:\n  s:\n    for_each: ['../../x', '..']\n    run: echo {{ each.item }} > {{ out.x }}\n    out: {x: file}\n",
    );
    project.build(&[]);
    assert_eq!(project.read("artifacts/s[..%2F..%2Fx]/x"), "../../x\n");
    assert_eq!(project.read("artifacts/s[..]/x"), "..\n");
}

#[test]
fn the_manifest_records_the_commit_the_sources_and_where_settings_were_set() {
    let project = chain();
    let git = |args: &[&str]| {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"];
        Run::of(Command::new("git").current_dir(project.root()).args(identity).args(args)).ok().stdout
    };
    project.build(&[]);
    let configuration = project.manifest()["configuration"].clone();
    assert!(project.manifest()["git"].is_null());

    for args in [&["init"][..], &["add", "pipelines", "data"], &["commit", "-m", "Start"]] {
        git(args);
    }
    project.build(&[]).ran_nothing();
    let manifest = project.manifest();
    assert_eq!(
        manifest["git"],
        serde_json::json!({"commit": git(&["rev-parse", "HEAD"]).trim(), "dirty": false})
    );
    assert_eq!(manifest["configuration"], configuration);
    assert_eq!(manifest["graph"]["params"]["label"]["set_at"], "pipelines/main.yaml:2");
    assert_eq!(manifest["graph"]["sources"][0]["path"], "data/a.txt");
    assert_eq!(manifest["graph"]["sources"][0]["digest"], blake3::hash(b"apple\n").to_hex().as_str());

    project.edit("pipelines/main.yaml", "first try", "second try");
    project.build(&[]);
    assert_eq!(project.manifest()["git"]["dirty"], true);
    assert_ne!(project.manifest()["configuration"], configuration);
}

#[test]
fn init_keeps_a_file_that_the_user_has_changed() {
    let project = Project::init();
    project.write("pipelines/track_b.yaml", "mine");
    project.run(&["init"]).ok().says(&["kept your pipelines/track_b.yaml", "Wrote 0 files"]);
    assert_eq!(project.read("pipelines/track_b.yaml"), "mine");
}
