//! `status`, `graph`, `rules`, `schema` and `completions`.

use super::{CHAIN, chain, stage};
use crate::support::{Project, Run, checkout};

fn status(project: &Project, args: &[&str]) -> String {
    project.run(&[&["status"], args].concat()).ok().stdout
}

#[test]
fn status_tells_what_will_run_from_what_may() {
    let project = chain();
    assert_eq!(status(&project, &[]), "Nothing to do: 2 stages up to date.\n");
    project.write("data/a.txt", "two\n");
    let expected = r#"Will run:
  upper  data/a.txt changed
May run, if what they read comes out different:
  count  params.label: "first" -> "second"
         it reads upper
1 stage will run, 1 may, 0 up to date.
"#;
    assert_eq!(status(&project, &["--set", "params.label=second"]), expected);
    let json = project.run(&["status", "--json"]).ok().json();
    assert_eq!([&json["stages"][0]["state"], &json["stages"][1]["state"]], ["will_run", "may_run"]);
    assert_eq!(project.files("runs").len(), 1);
    assert_eq!(project.build(&[]).ran(), ["count", "upper"]);
}

#[test]
fn status_names_each_kind_of_reason() {
    let project = stage("echo a > {{ out.text }}", "in: {a: {dir: data}}\nenv: [MODE]\nprobe: cat version");
    project.write("data/a", "");
    project.write("version", "1");
    assert!(status(&project, &[]).contains("it has not been built"));
    project.build(&[]);
    Run::of(project.command(&["status"]).env("MODE", "a")).ok().says(&["variable MODE changed"]);
    project.write("version", "2");
    std::fs::rename(project.path("data/a"), project.path("data/b")).unwrap();
    project.run(&["status"]).ok().says(&[
        r#"cat version`: "1" -> "2""#,
        "data/a is no longer read",
        "data/b is new",
    ]);
    project.build(&[]);
    std::fs::remove_dir_all(project.path("cache")).unwrap();
    assert!(status(&project, &[]).contains("no longer in the cache"));
    project.edit("pipelines/main.yaml", "echo a", "false");
    project.run(&["build"]).exits(1);
    project.run(&["status"]).ok().says(&["it failed last time", r#"s.run: "echo a"#, r#"-> "false"#]);
}

#[test]
fn a_graph_is_drawn_with_its_branches_folded() {
    let more = "  fit:\n    for_each: [a, b, c]\n    run: 'true'\n    in: {a: upper.text, b: {file: 'a \"b\" <i>'}}\n    out: {text: file}
  all: {run: 'true', in: {a: fit.text, b: count.text}}\n";
    let project = Project::new(&format!("{CHAIN}{more}"));
    let expected = r#"●   upper         <- data/a.txt
├─● count         <- upper
● │ fit[a..c] x3  <- upper, a "b" <i>
●─╯ all           <- fit, count
"#;
    assert_eq!(project.run(&["graph"]).ok().stdout, expected);
    project.run(&["graph", "--format", "dot"]).ok().says(&["n2 -> n3;", r#"label="a \"b\" <i>""#]);
    project.run(&["graph", "--format", "mermaid"]).ok().says(&["n2 --> n3", "a #34;b#34; #60;i#62;"]);
    let json = project.run(&["graph", "count", "--json"]).ok().json();
    assert_eq!(json["stages"].as_array().unwrap().len(), 2);
}

#[test]
fn the_page_of_rules_is_current() {
    let page = Project::empty().run(&["rules", "--markdown"]).ok().stdout;
    let is_current = std::fs::read_to_string(checkout("docs/rules.md")).unwrap() == page;
    assert!(is_current, "run `rtml-make rules --markdown > docs/rules.md`");
}

#[test]
fn the_manuals_pipeline_builds_and_its_rule_loads() {
    let page = std::fs::read_to_string(checkout("docs/own-stages.md")).unwrap();
    let blocks: Vec<&str> =
        page.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    let project = Project::new(blocks[0]);
    project.write("data/raw.txt", "b\na\n");
    project.build(&[]);
    assert_eq!(project.show("labelled.text"), "first try\na\nb\n");
    stage("true", blocks[1]).run(&["graph"]).ok();
    project.write("rules/trend.yaml", blocks[2]);
    project.run(&["rules", "trend"]).ok().says(&["degree: a whole number, default `1`", "fit: metrics"]);
}

#[test]
fn a_rule_is_described_by_name() {
    let project = Project::empty();
    project.run(&["rules", "forecast"]).ok().says(&["features: table", "learning_rates", "predictions"]);
    project.run(&["rules", "forcast"]).exits(2).says(&["did you mean `forecast`?"]);
}

#[test]
fn a_new_project_is_ready_for_editors_and_shells() {
    let project = Project::init();
    assert_eq!(project.read("pipelines/schema.json"), project.run(&["schema"]).ok().stdout);
    assert!(project.read(".vscode/settings.json").contains("pipelines/schema.json"));
    for shell in ["bash", "zsh", "fish"] {
        project.run(&["completions", shell]).ok().says(&["keep-going", "max-size"]);
    }
}
