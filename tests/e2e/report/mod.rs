//! Reports, the decision log and the gate.

mod addresses;
mod gate;
mod study;
mod templates;

use crate::support::Project;

const TEMPLATE: &str = "rules/report/report.md.tera";

/// A study from another field: a table of crops, some metrics, and a report.
const PIPELINE: &str = r#"
params:
  scope: trial
  rates: [0.1, 0.25]
stages:
  harvest:
    run: cp {{ in.raw }} {{ out.table }}
    in:
      raw: {file: data/harvest.csv}
    out:
      table: table
  fit:
    run: cp {{ in.raw }} {{ out.scores }}
    in:
      raw: {file: data/scores.json}
    out:
      scores: metrics
  report:
    rule: report
    in:
      template: {dir: rules/report}
      crops: harvest.table
      model: fit.scores
headline: [fit.rmse]
"#;

fn trial(template: &str) -> Project {
    let project = Project::new(PIPELINE);
    project
        .write("data/harvest.csv", "crop,plots,share\nrye,1200,0.25\n\"oats, wild\",7,-0.0004\nspelt,30,\n");
    project.write("data/scores.json", r#"{"rmse": 0.123456, "slope": -1234.5, "undefined": null}"#);
    project.write(TEMPLATE, template);
    project
}

/// Asserts that each number stands on its line of the Markdown, and is the value that its address has.
fn assert_numbers_are_cited(project: &Project) -> usize {
    let (markdown, numbers) = (project.show("report.markdown"), project.table("report.numbers"));
    let lines: Vec<&str> = markdown.lines().collect();
    let graph = serde_json::from_value(project.manifest()["graph"].take()).unwrap();
    let store = rtml_make::store::Store::open(project.root());
    let resolver = rtml_make::record::Resolver::new(&graph, &store);
    for row in &numbers.rows {
        let [line, text, address, value] = &row[..] else { panic!("{:?}", numbers.header) };
        assert!(lines[line.parse::<usize>().unwrap() - 1].contains(text), "{row:?}");
        assert_eq!(
            resolver.resolve(&address.parse().unwrap()).unwrap().number(),
            value.parse().ok(),
            "{row:?}"
        );
    }
    numbers.rows.len()
}
