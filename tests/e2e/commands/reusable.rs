//! Rules that users write in `rules/`.

use crate::support::Project;

const RULE: &str = "about: The first rows of a table.
in:
  rows: {type: table, columns: [x]}
  script: {file: first.sh}
with:
  count: {type: int, default: 1, min: 1, about: How many.}
  code: text
  mark: '-'
run: sh {{ in.script }} {{ with.count }} {{ with.mark }}{{ with.code }} < {{ in.rows }} > {{ out.text }}
out: {text: file}
";

fn project() -> Project {
    let project = Project::new(
        "stages:
  data:
    run: printf 'x\\n1\\n2\\n' > {{ out.rows }}; touch {{ out.note }}
    out: {rows: {columns: {x: int}}, note: file}
  top:
    rule: first
    in: {rows: data.rows}
    with: {code: 0000001750}
",
    );
    project.write("rules/first.yaml", RULE);
    project.write("first.sh", "echo \"$2\"; tail -n +2 | head -n \"$1\"\n");
    project
}

#[test]
fn a_rule_is_used_and_overridden_like_a_built_in_one() {
    let project = project();
    project.build(&[]);
    assert_eq!(project.show("top.text"), "-0000001750\n1\n");
    assert_eq!(project.build(&["--set", "top.count=2"]).ran(), ["top"]);
    assert_eq!(project.show("top.text"), "-0000001750\n1\n2\n");
    project.write("other.sh", "echo other\n");
    project.build(&["--set", "top.script={file: other.sh}"]);
    assert_eq!(project.show("top.text"), "other\n");
}

#[test]
fn a_rules_command_and_script_are_in_the_key_but_not_its_prose() {
    let project = project();
    project.build(&[]);
    project.edit("rules/first.yaml", "How many.", "The number of rows.");
    project.build(&[]).ran_nothing();
    project.edit("rules/first.yaml", "default: 1", "default: 2");
    assert_eq!(project.build(&[]).ran(), ["top"]);
    project.edit("first.sh", "tail", "sort | tail");
    assert_eq!(project.build(&[]).ran(), ["top"]);
}

#[test]
fn a_wrong_use_or_definition_is_shown_at_its_line() {
    let (pipeline, rule) = ("pipelines/main.yaml", "rules/first.yaml");
    let mistakes = [
        (pipeline, "rule: first", "rule: frist", "did you mean `first`?"),
        (pipeline, "code: 0000001750", "code: a, cuont: 1", "did you mean `count`?"),
        (pipeline, "code: 0000001750", "code: a, count: few", "takes a whole number"),
        (pipeline, "code: 0000001750", "code: a, count: 0", "at least 1"),
        (pipeline, "code: 0000001750", "", "needs the setting `code`"),
        (pipeline, "data.rows", "data.note", "takes type table"),
        (pipeline, "{x: int}", "{y: int}", "needs the column `x`"),
        (pipeline, "rows: data.rows", "", "needs the input `rows`"),
        (rule, "type: int", "type: itn", "did you mean `int`?"),
        (rule, "type: table", "type: tabel", "did you mean `table`?"),
        (rule, "with.mark", "with.makr", "did you mean `with.mark`?"),
        (rule, "in.rows", "in.row", "did you mean `rows`?"),
        (rule, "run:", "command:", "is not a rule"),
    ];
    for (file, from, to, message) in mistakes {
        let project = project();
        project.edit(file, from, to);
        let run = project.run(&["build"]).exits(2).says(&[file, message]);
        assert!(file == pipeline || !run.stderr.contains("there is no rule"), "{}", run.stderr);
    }
}

#[test]
fn an_optional_input_that_is_not_wired_is_no_word() {
    let project = project();
    project.edit("rules/first.yaml", "in:\n", "in:\n  extra: {type: file, optional: true}\n");
    project.edit("rules/first.yaml", "{{ with.count }}", "{{ in.extra }} {{ with.count }}");
    project.build(&[]);
    assert_eq!(project.show("top.text"), "-0000001750\n1\n");
}

#[test]
fn a_rule_fans_out_over_a_list_or_a_tables_keys() {
    for values in ["[1, 2]", "{keys_of: rows}"] {
        let project = project();
        let each = format!("with: {{code: '{{{{ each.x }}}}'}}\n    for_each: {{x: {values}}}");
        project.edit("pipelines/main.yaml", "with: {code: 0000001750}", &each);
        let gather = "  all: {run: 'cat {{ in.a }} | grep -e - > {{ out.text }}', in: {a: top.text}, out: {text: file}}\n";
        project.write("pipelines/main.yaml", project.read("pipelines/main.yaml") + gather);
        assert_eq!(project.build(&[]).ran(), ["all", "data", "top[1]", "top[2]"]);
        assert_eq!(project.show("all.text"), "-1\n-2\n");
    }
}

#[test]
fn a_rule_is_listed_and_offered_to_editors() {
    let project = project();
    project.run(&["rules", "first"]).ok().says(&["The first rows of a table.", "count", "How many.", "text"]);
    project.run(&["schema"]).ok().says(&["\"first\"", "How many."]);
}
