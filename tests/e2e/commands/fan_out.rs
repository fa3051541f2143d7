//! `for_each`, and the stages that gather its branches.

use super::fails;
use crate::support::Project;

const BY_REGION: &str = "
stages:
  table:
    run: cp {{ in.sales }} {{ out.sales }}
    in: {sales: {file: sales.csv}}
    out: {sales: {columns: {region: text, units: int}}}
  rows:
    for_each: {region: {keys_of: sales}}
    run: (printf '%s:' {{ each.region }}; tail -n +2 {{ in.sales }} | tr '\\n' ' '; echo) > {{ out.text }}
    in: {sales: table.sales}
    out: {text: file}
  all:
    run: cat /dev/null {{ in.parts }} > {{ out.text }}
    in: {parts: rows.text}
    out: {text: file}
";

#[test]
fn a_grid_runs_only_its_new_branches() {
    let project = Project::new(
        "stages:
  fit:
    for_each: {model: [a, b], depth: [1]}
    run: echo {{ each.model }}{{ each.depth }} > {{ out.text }}
    out: {text: file}
  all: {run: 'cat {{ in.fits }} > {{ out.text }}', in: {fits: fit.text}, out: {text: file}}
",
    );
    project.build(&[]);
    project.edit("pipelines/main.yaml", "[1]", "[1, 2]");
    assert_eq!(project.build(&[]).ran(), ["all", "fit[a,2]", "fit[b,2]"]);
    assert_eq!(project.show("all.text"), "a1\na2\nb1\nb2\n");
}

#[test]
fn a_branch_sees_only_the_rows_of_its_key() {
    for input in ["table.sales", "{file: sales.csv}"] {
        let project =
            Project::new(&BY_REGION.replace("{sales: table.sales}", &format!("{{sales: {input}}}")));
        project.write("sales.csv", "region,units\nsouth,1\nnorth,2\nsouth,3\n");
        project.build(&[]);
        assert_eq!(project.show("all.text"), "north:north,2 \nsouth:south,1 south,3 \n");

        project.edit("sales.csv", "north,2\n", "north,2\nwest,4\n");
        assert_eq!(project.build(&[]).ran(), ["all", "rows[west]", "table"]);

        project.edit("sales.csv", "north,2\n", "");
        assert_eq!(project.build(&[]).ran(), ["all", "table"]);
        assert_eq!(project.show("all.text"), "south:south,1 south,3 \nwest:west,4 \n");
        assert!(!project.files("artifacts").iter().any(|path| path.to_string_lossy().contains("north")));
    }
}

#[test]
fn any_text_may_be_a_key() {
    let project = Project::new(BY_REGION);
    project.write("sales.csv", "region,units\n../../../up,1\n$(touch x),2\n.._.._.._up,3\n..,4\n");
    project.build(&[]);
    let keys: Vec<String> =
        project.show("all.text").lines().map(|line| line.split(':').next().unwrap().into()).collect();
    assert_eq!(keys, ["$(touch x)", "..", "../../../up", ".._.._.._up"]);
    assert!(!project.path("up").exists());
}

#[test]
fn no_rows_give_no_branches_and_a_row_without_a_key_fails() {
    let project = Project::new(BY_REGION);
    project.write("sales.csv", "region,units\n");
    assert_eq!(project.build(&[]).ran(), ["all", "table"]);
    project.write("sales.csv", "region,units\n,1\n");
    fails(&project, &["row 1 of input `sales` has no `region`"]);
    project.edit("pipelines/main.yaml", "keys_of: sales", "keys_of: sale");
    project.run(&["build"]).exits(2).says(&["did you mean `sales`?"]);
}
