//! What runs again, and what does not.

use std::fs;
use std::process::Stdio;

use super::chain;
use crate::support::{Project, Run, wait_until};

/// Builds until the memo of the last build answers, which it shows by adding no run.
fn settle(project: &Project) {
    wait_until("the memo answers", || project.build(&[]).json()["run"] == project.build(&[]).json()["run"]);
}

#[test]
fn a_rename_a_comment_and_a_move_run_nothing() {
    let project = chain();
    assert_eq!(project.build(&[]).ran(), ["joined", "upper"]);
    project.edit("pipelines/main.yaml", "  upper:\n    run", "  # louder\n  shout:\n    run");
    project.edit("pipelines/main.yaml", "upper.text", "shout.text");
    project.build(&[]).ran_nothing();
    assert!(project.path("artifacts/shout/text").exists() && !project.path("artifacts/upper").exists());

    let elsewhere = Project::empty();
    fs::rename(project.root(), elsewhere.path("moved")).unwrap();
    elsewhere.build(&["-C", "moved"]).ran_nothing();
    elsewhere.build(&["-C", "moved/data"]).ran_nothing();
}

#[test]
fn the_memo_of_the_last_build_never_hides_a_change() {
    type Change = fn(&Project);
    let changes: [(Change, &[&str]); 6] = [
        (|project| project.write("data/b.txt", "plum\n"), &["joined"]),
        (|project| project.edit("pipelines/main.yaml", "first try", "first fry"), &["joined"]),
        (|project| fs::remove_dir_all(project.path("artifacts")).unwrap(), &[]),
        (|project| fs::remove_dir_all(project.path("runs")).unwrap(), &[]),
        (|project| fs::remove_dir_all(project.path("cache/v1/blobs")).unwrap(), &["joined", "upper"]),
        (|project| drop(project.build(&["--set", "params.label=other"])), &[]),
    ];
    let project = chain();
    for (change, expected) in changes {
        settle(&project);
        change(&project);
        assert_eq!(project.build(&[]).ran(), expected);
        let label = project.show("params.label");
        let text = format!("{label}APPLE\n{}", project.read("data/b.txt"));
        assert!(label.starts_with("first"));
        assert_eq!(
            (project.show("joined.text"), project.read("artifacts/joined/text")),
            (text.clone(), text)
        );
    }
}

#[test]
fn files_that_come_and_go_are_noticed() {
    let project = Project::new(
        "stages:\n  all:\n    run: find data extra -type f 2>/dev/null | sort > {{ out.list }} || true\n    in:\n      \
         found: {glob: 'data/**/*.csv'}\n      extra: {dir: extra, optional: true}\n    out: {list: file}\n",
    );
    project.write("data/a.csv", "");
    project.write("data/deep/notes.txt", "");
    for (added, expected) in [
        ("data/deep/b.csv", "data/a.csv\ndata/deep/b.csv\n"),
        ("extra/c", "data/a.csv\ndata/deep/b.csv\nextra/c\n"),
    ] {
        settle(&project);
        project.write(added, "");
        assert_eq!(project.build(&[]).ran(), ["all"]);
        assert_eq!(project.show("all.list"), expected);
    }
    project.write("data/.hidden.csv", "");
    project.write("extra/__pycache__/c.pyc", "");
    project.build(&[]).ran_nothing();
}

#[test]
fn a_failure_stops_the_build_unless_told_to_keep_going() {
    let project = Project::new(
        "stages:\n  bad: {run: exit 3, out: {x: file}}\n  after: {run: 'true', in: {x: bad.x}}\n  \
         apart: {run: 'echo > {{ out.x }}', out: {x: file}}\n",
    );
    project
        .run(&["build", "--json", "-j", "1"])
        .exits(1)
        .says(&["error: bad:", "1 node failed"])
        .ran_nothing();
    assert_eq!(project.run(&["build", "--json", "-j", "1", "--keep-going"]).exits(1).ran(), ["apart"]);
    assert_eq!(project.manifest()["succeeded"], false);
}

#[test]
fn ctrl_c_keeps_finished_nodes() {
    let project = Project::new(
        "params: {pause: 600}\nstages:\n  quick: {run: 'echo done > {{ out.x }}', out: {x: file}}\n  \
         slow: {run: 'sleep {{ params.pause }}', in: {x: quick.x}}\n",
    );
    let build = project.command(&["build"]).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the quick stage is stored", || !project.files("cache/v1/results").is_empty());
    let process = rustix::process::Pid::from_child(&build);
    rustix::process::kill_process(process, rustix::process::Signal::INT).unwrap();
    Run::from(build.wait_with_output().unwrap()).exits(130).says(&["interrupted"]);
    assert_eq!(project.read("artifacts/quick/x"), "done\n");
    assert_eq!(project.build(&["--set", "params.pause=0"]).ran(), ["slow"]);
}

#[test]
fn a_deep_chain_needs_no_deep_stack() {
    // Declared last to first; from the second stage on, every key is the same and runs once.
    let stage = |n: usize| {
        format!(
            "  s{n}: {{run: 'cat {{{{ in.x }}}} > {{{{ out.x }}}}', in: {{x: s{}.x}}, out: {{x: file}}}}\n",
            n - 1
        )
    };
    let stages: String = (1..3000).rev().map(stage).collect();
    let project = Project::new(&format!(
        "stages:\n{stages}  s0: {{run: 'echo end > {{{{ out.x }}}}', out: {{x: file}}}}\n"
    ));
    assert_eq!(project.build(&["s2999"]).ran(), ["s0", "s1"]);
    assert_eq!(project.show("s2999.x"), "end\n");
}

#[test]
fn no_stage_starts_after_a_failure_however_many_are_waiting() {
    let project = Project::new(
        "stages:\n  step:\n    for_each: {n: {count: 200}}\n    \
         run: test {{ each.n }} != 50; echo {{ each.n }} > {{ out.text }}\n    out: {text: file}\n",
    );
    assert_eq!(project.run(&["build", "--json", "-j", "1"]).exits(1).ran().len(), 49);
}
