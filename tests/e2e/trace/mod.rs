//! The reviewer's commands: `explain`, `runs`, `diff`, `verify`, `bundle` and `audit`.

mod audit;
mod bundle;
mod diff;
mod explain;
mod slips;
mod verify;

use serde_json::Value;

use crate::support::Project;

/// Track B on a small simulated market, with test years 2019 to 2021 and these stages added or changed.
fn small_study(stages: &str) -> Project {
    let project = Project::init();
    std::fs::rename(project.path("pipelines/track_b.yaml"), project.path("pipelines/whole.yaml")).unwrap();
    let pipeline = format!(
        "extends: whole.yaml
params: {{refits: 1}}
variants: {{grid_narrow: null, grid_wide: null, model_nn2: null}}
stages:
  market: {{with: {{companies: 50, last_year: 2021}}}}
  forecast: {{with: {{trees: [5, 10], learning_rates: [0.1]}}}}
  noise: {{with: {{draws: 100}}}}
  ablations: {{with: {{draws: 100}}}}
{stages}"
    );
    project.write("pipelines/track_b.yaml", pipeline);
    project
}

#[track_caller]
fn explained(project: &Project, what: &str) -> Value {
    project.run(&["explain", "--json", what]).ok().json()
}

/// One text field of each object in a list.
#[track_caller]
fn each<'v>(list: &'v Value, field: &str) -> Vec<&'v str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

/// Three stages: a sum of a licensed file's prices, twice that, and a copy of a public file.
const SUMS: &str = r#"params: {factor: 2}
stages:
  prices:
    run: cp {{ in.raw }} {{ out.table }}
    in: {raw: {file: data/prices.csv, licensed: true}}
    out: {table: table}
  total:
    run: |
      awk -F, 'NR > 1 {sum += $2} END {print "name,value"; print "sum," sum}' {{ in.prices }} > {{ out.metrics }}
    in: {prices: prices.table}
    out: {metrics: metrics}
  scaled:
    run: |
      awk -F, -v k={{ params.factor }} 'NR == 2 {print "name,value"; print "sum," $2 * k}' {{ in.total }} > {{ out.metrics }}
    in: {total: total.metrics}
    out: {metrics: metrics}
  notes:
    run: cat {{ in.text }} > {{ out.text }}
    in: {text: {file: data/notes.txt}}
    out: {text: file}
headline: [scaled.sum]
"#;

fn sums() -> Project {
    let project = Project::new(SUMS);
    project.write("data/prices.csv", "id,price\n1,731.25\n2,412.5\n");
    project.write("data/notes.txt", "public\n");
    project.build(&[]);
    project
}

/// The names of the runs, oldest first.
fn runs(project: &Project) -> Vec<String> {
    each(&project.run(&["runs", "--json"]).ok().json()["runs"], "run").into_iter().map(String::from).collect()
}
