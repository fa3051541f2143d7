//! The real panel's selections and predictions.

use super::study::trees_grown;
use crate::support::{Csv, Project, shared};

#[test]
fn the_real_panel_gives_the_expected_forecasts_and_a_narrower_grid_grows_no_tree() {
    let project = Project::init();
    let inputs =
        [("signals", "expected/signals.csv.gz"), ("returns", "expected/returns.csv.gz"), ("data", "data")];
    let inputs = inputs.map(|(name, path)| format!("--set=params.{name}={}", shared(path)));
    let build = |more: &[&str]| {
        project.build(
            &[&["forecast", "-f", "pipelines/panel.yaml", &inputs[0], &inputs[1], &inputs[2]], more].concat(),
        )
    };

    build(&[]);
    for (output, file) in [("selections", "selections.csv"), ("predictions", "predictions.csv.gz")] {
        let (ours, expected) =
            (project.table(&format!("forecast.{output}")), Csv::open(&shared(&format!("expected/{file}"))));
        assert_eq!(ours.rows.len(), expected.rows.len());
        for column in &expected.header {
            let mut pairs = ours.numbers(column).into_iter().zip(expected.numbers(column));
            assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-8), "{output}: {column}");
        }
    }
    assert!(trees_grown(&project, "select") > 10_000);

    let narrow =
        build(&["--set=forecast.trees=[250, 500, 750]", "--set=forecast.learning_rates=[0.01, 0.05]"]);
    assert_eq!(narrow.ran().iter().filter(|node| node.ends_with(".select")).count(), 6);
    assert_eq!(trees_grown(&project, "select"), 0);
}
