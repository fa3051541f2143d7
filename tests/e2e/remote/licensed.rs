//! Licensed rows stay out of a remote.

use super::cache::Shared;
use crate::support::Project;

/// `fit` prints the rows that it reads, and gives only a metric.
const PIPELINE: &str = r#"
stages:
  clean:
    run: sort {{ in.rows }} > {{ out.rows }}
    in: {rows: {file: data/vendor.csv, licensed: true}}
    out: {rows: file}
  copy:
    run: (echo; cat {{ in.rows }}) > {{ out.rows }}
    in: {rows: clean.rows}
    out: {rows: file}
  fit:
    run: |
      cat {{ in.rows }}; echo '{"score": 0.5}' > {{ out.metrics }}
    in: {rows: copy.rows}
    out: {metrics: metrics}
"#;
const ROW: &str = "10107,0.123456";

fn checkout() -> Project {
    let project = Project::new(PIPELINE);
    project.write("data/vendor.csv", format!("{ROW}\n"));
    project
}

#[test]
fn licensed_rows_and_logs_stay_here_while_metrics_are_shared() {
    let (shared, first) = (Shared::new(), checkout());
    shared.build(&first, &[]);
    let nodes = &first.manifest()["graph"]["nodes"];
    assert!(nodes[2]["result"]["log"].is_object(), "the test needs a log: {nodes}");
    assert!(shared.holding(ROW).is_empty());
    assert_eq!(shared.0.files("v1/results").len(), 1);
    assert_eq!(shared.build(&checkout(), &[]).ran(), ["clean", "copy"]);
}

#[test]
fn a_release_covers_the_stages_that_it_names() {
    let (shared, first) = (Shared::new(), checkout());
    shared.build(&first, &["--set=remote.release=[clean]"]);
    assert_eq!(shared.build(&checkout(), &[]).ran(), ["copy"]);
    shared.build(&first, &["--set=remote.release=['*']"]);
    shared.build(&checkout(), &[]).ran_nothing();
    first
        .run(&["build", "--remote=shared", "--set=remote.release=[claen]"])
        .exits(2)
        .says(&["did you mean `clean`?"]);
}
