//! Files, folders, tables and metrics that commands write.

use super::{fails, stage};
use crate::support::Project;

/// A stage that gives the file `a` as its output `t`, declared so.
fn giving(declared: &str, content: &str) -> Project {
    let project =
        stage("cp {{ in.a }} {{ out.t }}", &format!("in: {{a: {{file: a}}}}\nout: {{t: {declared}}}"));
    project.write("a", content);
    project
}

#[test]
fn an_output_that_is_not_written_fails_by_name() {
    for kind in ["file", "dir", "table", "metrics"] {
        let project = stage("echo a > {{ out.a }}", &format!("out: {{a: file, forgotten: {kind}}}"));
        fails(&project, &["without writing output `forgotten`"]);
    }
}

#[test]
fn a_folder_may_be_made_by_the_command_or_found_there() {
    let scripts = [
        "echo a > {{ out.d }}/a",
        "mkdir {{ out.d }}; echo a > {{ out.d }}/a",
        "cp -r {{ in.a }} {{ out.d }}",
    ];
    for script in scripts {
        let project = stage(script, "in: {a: {dir: data}}\nout: {d: dir}");
        project.write("data/a", "a\n");
        project.build(&[]);
        let folder = project.run(&["show", "s.d", "--path"]).ok().stdout;
        assert_eq!(project.read(&format!("{}/a", folder.trim())), "a\n");
    }
}

#[test]
fn a_script_may_write_where_it_always_has() {
    let project = stage("echo a > results/fit.txt", "out: {fit: {path: results/fit.txt}}");
    project.build(&[]);
    assert_eq!(project.show("s.fit"), "a\n");
    project.edit("pipelines/main.yaml", "path: results/", "path: ../");
    project.run(&["build"]).exits(2).says(&["cannot be written at `../fit.txt`"]);
}

#[test]
fn an_output_cannot_take_the_place_of_an_input() {
    let project = stage("true", "in: {a: {file: a.txt}}\nout: {a: {path: a.txt}}");
    project.write("a.txt", "a");
    fails(&project, &["where an input lies"]);
}

#[test]
fn a_table_is_held_to_its_columns() {
    let declared = "{type: table, columns: {id: text, day: date, x: float}}";
    let project = giving(declared, "x,id,day\n1.50,007,2020-01-31\n,NA,2020-02-29\n");
    project.build(&[]);
    assert_eq!(project.show("s.t"), "x,id,day\n1.5,007,2020-01-31\n,NA,2020-02-29\n");
    fails(&giving(declared, "id,day\na,2020-01-31\n"), &["output `t`", "`x`"]);
    fails(&giving(declared, "id,day,x\na,2020-01-31,high\n"), &["output `t`", "high"]);
    fails(&giving(declared, "id,day,x,y\na,2020-01-31,1,2\n"), &["`y` is not declared"]);
    giving(declared, "id,day,x\n").build(&[]);
}

#[test]
fn a_table_keeps_its_order_and_stops_a_rebuild_when_its_values_are_the_same() {
    let project = giving("table", "year,x\n2021,0.5\n2020,2\n");
    let readers = "
  as_csv: {run: 'cp {{ in.t }} {{ out.text }}', in: {t: s.t}, out: {text: file}}
  as_parquet:
    run: head -c 4 {{ in.t }} > {{ out.magic }}; cp {{ in.t }} {{ out.t }}
    tables: parquet
    in: {t: s.t}
    out: {magic: file, t: table}
";
    project.write("pipelines/main.yaml", project.read("pipelines/main.yaml") + readers);
    project.build(&[]);
    assert_eq!(project.show("as_csv.text"), "year,x\n2021,0.5\n2020,2.0\n");
    assert_eq!(project.show("as_parquet.magic"), "PAR1");
    assert_eq!(project.show("as_parquet.t"), project.show("s.t"));
    project.write("a", "year;x\r\n2021;0.50\r\n2020;2.0\r\n");
    assert_eq!(project.build(&[]).ran(), ["s"]);
}

#[test]
fn metrics_are_read_as_python_r_and_awk_write_them() {
    let files = [
        r#"{"fit": {"rmse": 0.25, "gap": NaN}}"#,
        r#"{"fit.rmse": [0.25], "fit.gap": ["NA"]}"#,
        r#"{"fit.rmse": {"value": 0.25, "formula": "sqrt(1 / 16)", "uses": ["a"]}, "fit.gap": null}"#,
        "name,value\nfit.rmse,0.25\nfit.gap,\n",
    ];
    for file in files {
        let project = giving("metrics", file);
        project.build(&[]);
        assert_eq!(project.metric("s.fit.rmse"), 0.25);
        assert!(project.metric("s.fit.gap").is_nan());
    }
    fails(&giving("metrics", r#"{"rmse": "low"}"#), &["`rmse` is not a number"]);
    fails(&giving("metrics", r#"{"a b": 1}"#), &["`a b` cannot be a metric's name"]);
    fails(&giving("metrics", "name,value\na,1\na,2\n"), &["`a` is given twice"]);
    fails(&giving("metrics", r#"{"a": {"value": 1, "uses": "b"}}"#), &["`b`, which is no input"]);
}
