//! Mistakes in a pipeline are all shown, at their lines, before anything runs.

use super::{CHAIN, chain};
use crate::support::{Project, Run};

fn refused(pipeline: &str) -> Run {
    let project = Project::new(pipeline);
    let run = project.run(&["build"]).exits(2);
    assert!(!project.path("artifacts").exists() && !project.path("runs").exists());
    run
}

#[test]
fn a_duplicate_key_shows_both_lines() {
    let run = refused("params:\n  rate: 1\n  rate: 2\nstages:\n  a: {run: 'true'}\n");
    let expected = "\
error: duplicate key `rate`
 --> pipelines/main.yaml:3:3
  |
3 |   rate: 2
  |   ^^^^
  |
 ::: pipelines/main.yaml:2:3
  |
2 |   rate: 1
  |   ---- first given here
  |
  = help: keep one of them

1 mistake; nothing was run
";
    assert_eq!(run.stderr, expected);
}

#[test]
fn every_mistake_is_shown_in_one_pass_with_the_nearest_spelling() {
    let project = Project::init();
    let path = "pipelines/track_b.yaml";
    let edits = [
        ("rule: targets", "rule: target", "did you mean `targets`?"),
        ("initial_years: 6", "inital_years: 6", "did you mean `initial_years`?"),
        ("features: ranks.features", "features: rank.features", "did you mean `ranks`?"),
        (
            "predictions: forecast.predictions",
            "predictions: forecast.prediction",
            "did you mean `predictions`?",
        ),
        ("missing: zero", "missing: zeros", "did you mean `zero`?"),
        ("groups: 10", "groups: ten", "takes a whole number, not `ten`"),
        ("ff3: factors.ff3", "ff3: market.files", "takes type table, but `market.files` has type dir"),
    ];
    edits.iter().for_each(|(from, to, _)| project.edit(path, from, to));
    let mut run = project.run(&["build"]).exits(2);
    for (_, to, remedy) in edits {
        let line = project.read(path).lines().position(|line| line.trim() == to).unwrap() + 1;
        run = run.says(&[&format!("{path}:{line}:"), remedy]);
    }
    assert!(!project.path("runs").exists());
}

#[test]
fn a_cycle_is_printed_as_its_whole_path() {
    let stage = |name: &str, reads: &str| {
        format!("  {name}: {{run: 'true', in: {{x: {reads}.x}}, out: {{x: file}}}}\n")
    };
    refused(&format!("stages:\n{}{}{}", stage("a", "c"), stage("b", "a"), stage("c", "b"))).says(&[
        "cycle: a -> c -> b -> a",
        "main.yaml:2:",
        "1 mistake",
    ]);
    refused(&format!("stages:\n{}", stage("a", "a"))).says(&["cycle: a -> a"]);
}

#[test]
fn ordinary_slips_are_named() {
    for (pipeline, message) in [
        ("", "the pipeline has no stages"),
        ("stage:\n  a: {run: 'true'}\n", "did you mean `stages`?"),
        ("stages:\n  - run: 'true'\n", "`stages` must be a map, not a list"),
        ("stages:\n  a:\n    rnu: 'true'\n", "did you mean `run`?"),
        ("stages:\n  a:\n    run: 'true'\n   out: {x: file}\n", "not valid YAML"),
        ("stages:\n  a b: {run: 'true'}\n", "`a b` cannot be a name"),
        ("stages:\n  a: {run: 'true', in: {x: data/a.csv}}\n", "`{file: data/a.csv}` for a file"),
        (
            "params: {label: x}\nstages:\n  a: {run: 'echo {{ params.lable }}'}\n",
            "did you mean `params.label`?",
        ),
        (
            "params: {a: '{{ params.b }}', b: '{{ params.a }}'}\nstages:\n  s: {run: 'true'}\n",
            "is made from itself",
        ),
        ("extends: main.yaml\n", "this file extends itself"),
        ("stages:\n  a: {run: 'true', threads: 0}\n", "must be at least 1"),
        ("stages:\n  a: {run: 'true', for_each: [x, x]}\n", "`x` is listed twice"),
        ("stages:\n  a: {run: 'true'}\nvariants:\n  v: {b.run: 'false'}\n", "there is no stage `b`"),
    ] {
        refused(pipeline).says(&[message]);
    }
}

#[test]
fn mistakes_in_the_call_exit_with_2() {
    let project = chain();
    for (args, message) in [
        (&["build", "joind"][..], "did you mean `joined`?"),
        (&["build", "--profile", "fast"], "no profile `fast`"),
        (&["build", "--set", "params.lable=x"], "did you mean `label`?"),
        (&["build", "--set", "label=x"], "did you mean `params.label`?"),
        (&["build", "--set", "params.label"], "has no `=`"),
        (&["build", "-f", "mian.yaml"], "did you mean `pipelines/main.yaml`?"),
        (&["show", "joined.text"], "nothing has been built"),
    ] {
        project.run(args).exits(2).says(&[message]);
    }
    Project::empty().run(&["build"]).exits(2).says(&["rtml-make init"]);
}

#[test]
fn every_missing_source_is_named_before_anything_runs() {
    let project = Project::new(CHAIN);
    project.write("data/a.text", "");
    project.run(&["build"]).exits(2).says(&[
        "pipelines/main.yaml:7: there is no file `data/a.txt`",
        "pipelines/main.yaml:14: there is no file `data/b.txt`",
        "did you mean `data/a.text`?",
    ]);
    assert!(!project.path("artifacts").exists());
}

#[test]
fn an_artifact_cannot_be_a_source() {
    let project = chain();
    project.build(&[]);
    project.edit("pipelines/main.yaml", "data/b.txt", "artifacts/upper/text");
    project.run(&["build"]).exits(2).says(&["could be stale", "STAGE.OUTPUT"]);
}

#[test]
fn a_list_without_brackets_and_a_file_for_a_stage_get_their_remedies() {
    let project = Project::init();
    project.run(&["build", "--set", "forecast.trees=100,200"]).exits(2).says(&["brackets: `[100,200]`"]);
    project.run(&["build", "report.html"]).exits(2).says(&["did you mean `report`?"]);
}
