//! Types, overrides, profiles, `extends`, branches and variants.

use super::chain;
use crate::support::Project;

const ECHO: &str =
    "stages:\n  echo:\n    run: printf '%s' {{ params.value }} > {{ out.text }}\n    out: {text: file}\n";

#[test]
fn a_parameter_reaches_a_command_as_typed() {
    for typed in ["0000001750", "1e-3", "no", "1.10", "2021-06-30", "0x10", "True"] {
        let project = Project::new(&format!("params:\n  value: {typed}\n{ECHO}"));
        project.build(&[]);
        assert_eq!(project.show("echo.text"), typed);
    }
}

#[test]
fn a_text_parameter_keeps_an_override_exactly() {
    let project = Project::new(&format!("params:\n  value: text\n{ECHO}"));
    for typed in ["007", "[1, 2]", "a: b # c", "'quoted'", " padded ", "{{ params.value }}", "", "~", "a=b"] {
        project.build(&["--set", &format!("params.value={typed}")]);
        assert_eq!(project.show("echo.text"), typed);
    }
    project.run(&["build", "--set", "params.value=null"]).exits(2).says(&["`params.value` is nothing"]);
}

#[test]
fn a_parameter_keeps_the_type_of_its_value_in_the_file() {
    let project = Project::new(&format!("params:\n  value: 3\n{ECHO}"));
    project
        .run(&["build", "--set", "params.value=many"])
        .exits(2)
        .says(&["takes a whole number", "main.yaml:2"]);
    project.build(&["--set", "params.value=4"]);
    assert_eq!(
        project.manifest()["graph"]["params"]["value"],
        serde_json::json!({"value": 4, "set_at": "--set"})
    );
}

#[test]
fn the_declared_type_decides_what_a_setting_means() {
    let project = Project::init();
    let small = ["ranks", "--set", "market.companies=30"];
    project.build(
        &[&small[..], &["--set", "ranks.drop_smallest=1e-1", "--set", "panel.members_only=no"]].concat(),
    );
    assert_eq!(project.show("ranks.drop_smallest"), "0.1\n");
    assert_eq!(project.show("panel.members_only"), "false\n");
    project
        .build(&[&small[..], &["--set", "ranks.drop_smallest=0.10", "--set", "panel.min_price=1.0"]].concat())
        .ran_nothing();
}

#[test]
fn a_set_beats_a_profile_on_either_side_of_the_command() {
    let project = Project::new(&format!(
        "params: {{a: file, b: file, c: file, value: '{{{{ params.a }}}} {{{{ params.b }}}} {{{{ params.c }}}}'}}\n\
         profiles:\n  p: {{params.a: profile, params.b: profile}}\n{ECHO}"
    ));
    project.run(&["--set", "params.b=before", "build", "--profile", "p", "--set=params.c=after"]).ok();
    assert_eq!(project.show("echo.text"), "profile before after");
}

#[test]
fn a_path_is_a_setting() {
    let project = chain();
    project.write("other.txt", "plum\n");
    project.build(&["--set", "upper.text=other.txt"]);
    assert_eq!(project.show("upper.text"), "PLUM\n");
}

#[test]
fn an_extending_file_amends_replaces_and_removes() {
    let project = chain();
    project.write("data/c.txt", "fig\n");
    project.write(
        "pipelines/more.yaml",
        "extends: main.yaml\nparams: {label: more}\nstages:\n  joined:\n    in: {b: {file: data/c.txt}}\n",
    );
    project.write("pipelines/less.yaml", "extends: more.yaml\nstages:\n  joined: null\n");
    project.build(&["-f", "pipelines/more.yaml"]);
    assert_eq!(project.show("joined.text"), "more\nAPPLE\nfig\n");
    project.build(&["-f", "less"]).ran_nothing();
    assert!(!project.path("artifacts/joined").exists());
    project.run(&["build"]).exits(2).says(&["several pipelines"]);
}

#[test]
fn anchors_merge_keys_and_files_saved_on_windows_are_read() {
    let pipeline = "params: {value: x}\nstages:\n  a: &base\n    run: echo {{ params.value }} > {{ out.text }}\n    \
                    out: {text: file}\n  b:\n    <<: *base\n    run: echo b > {{ out.text }}\n";
    let project = Project::new(&format!("\u{feff}{}", pipeline.replace('\n', "\r\n")));
    project.build(&[]);
    assert_eq!((project.show("a.text"), project.show("b.text")), ("x\n".into(), "b\n".into()));
}

const VARIED: &str = "\
params: {word: base, copies: 2}
stages:
  fixed:
    run: echo fixed > {{ out.text }}
    out: {text: file}
  varied:
    run: (cat {{ in.fixed }}; echo {{ params.word }}) > {{ out.text }}
    in: {fixed: fixed.text}
    out: {text: file}
  gathered:
    run: cat {{ in.all }} {{ in.copies }} | grep -v fixed > {{ out.text }}
    in:
      all: {variants: varied.text}
      copies: {variants: varied.text, of: [copy]}
    out: {text: file}
variants:
  other: {params.word: other}
  same: {params.word: base}
  twin: {params.word: other}
  copy:
    for_each: {n: {count: '{{ params.copies }}'}}
    params.word: copy {{ each.n }}
";

#[test]
fn variants_run_only_when_read_and_share_equal_nodes() {
    let project = Project::new(VARIED);
    assert_eq!(project.build(&["varied"]).ran(), ["fixed", "varied"]);
    assert_eq!(project.build(&[]).ran(), ["gathered", "varied@copy_1", "varied@copy_2", "varied@other"]);
    assert_eq!(project.show("gathered.text"), "base\nother\nbase\nother\nbase\ncopy 1\ncopy 2\n");
    assert_eq!(project.show("varied@twin.text"), "fixed\nother\n");
    assert_eq!(project.build(&["--set", "params.copies=3"]).ran(), ["gathered", "varied@copy_3"]);
}

#[test]
fn the_decision_log_names_a_departure_until_it_is_logged() {
    let project = chain();
    let log = "version: 1\ndecisions:\n  - {id: D1, decision: Label it, reason: So, pins: {params.label: first try}}\n";
    project.write("log.yaml", log);
    project.edit("pipelines/main.yaml", "params:", "decisions: log.yaml\nparams:");
    assert!(!project.build(&[]).stderr.contains("departs"));
    let departed = ["--set", "params.label=second"];
    project.build(&departed).says(&["params.label is \"second\", which departs from decision D1"]);
    assert_eq!(project.manifest()["graph"]["decisions"][0]["departures"][0]["used"], "second");
    project.write(
        "log.yaml",
        format!("{log}  - {{id: D2, decision: Relabel, reason: Better, pins: {{params.label: second}}}}\n"),
    );
    assert!(!project.build(&departed).ran_nothing().stderr.contains("departs"));
    assert_eq!(project.manifest()["graph"]["decisions"][0]["amended_by"][0], "D2");
}

#[test]
fn an_extending_files_profile_amends_its_namesake() {
    let project = Project::new(&format!(
        "params: {{a: file, b: file, value: '{{{{ params.a }}}} {{{{ params.b }}}}'}}\n\
         profiles:\n  p: {{params.a: base, params.b: base}}\n{ECHO}"
    ));
    project.write("pipelines/mine.yaml", "extends: main.yaml\nprofiles:\n  p: {params.b: mine}\n");
    project.build(&["-f", "mine", "--profile", "p"]);
    assert_eq!(project.show("echo.text"), "base mine");
}

#[test]
fn an_optional_path_that_leads_nowhere_is_named() {
    let project = chain();
    project.edit("pipelines/main.yaml", "{file: data/b.txt}", "{file: data/c.txt, optional: true}");
    project.build(&[]).says(&["warning: joined: there is nothing at data/c.txt"]);
    project.write("data/c.txt", "plum\n");
    assert!(!project.build(&[]).stderr.contains("warning"));
}
