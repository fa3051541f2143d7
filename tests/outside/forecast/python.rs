//! What Python users do: load a saved model, and plug in their own.

use std::process::Command;

use super::study::{build, rows, study};
use crate::support::{Project, Run, checkout, python};

#[test]
fn pythons_lightgbm_loads_a_saved_model_and_predicts_the_same() {
    const SCRIPT: &str = "
import sys, lightgbm, pandas
model = lightgbm.Booster(model_file=sys.argv[1])
model.dump_model()
rows = pandas.read_csv('features.csv', float_precision='round_trip').query('year == 2004')
print(*model.predict(rows[model.feature_name()]))
";
    let project = study(&rows(2001..=2004));
    build(&project, &[]);
    let model =
        format!("{}/2004.txt", project.run(&["show", "--path", "forecast.models"]).ok().stdout.trim());
    let printed =
        Run::of(Command::new(python()).args(["-c", SCRIPT, &model]).current_dir(project.root())).ok().stdout;
    let theirs: Vec<f64> = printed.split_whitespace().map(|number| number.parse().unwrap()).collect();
    assert_eq!(theirs, project.table("forecast.predictions").numbers("prediction"));
}

#[test]
fn the_scikit_learn_example_runs_through_to_the_statistics() {
    let project = Project::init();
    for file in ["pipelines/forest.yaml", "models/forest.py"] {
        project.write(file, std::fs::read(checkout("examples/sklearn_model").join(file)).unwrap());
    }
    let path = format!("{}:{}", python().parent().unwrap().display(), std::env::var("PATH").unwrap());
    // Two windows are enough here.
    let arguments =
        ["build", "evaluate", "--json", "-f", "pipelines/forest.yaml", "--set", "panel.last_year=2020"];
    let build = || Run::of(project.command(&arguments).env("PATH", &path)).ok();
    build();
    assert_eq!(project.table("forecast.scores").texts("max_depth"), ["2", "4", "2", "4"]);
    assert!(project.metric("evaluate.ew.sharpe").is_finite());
    build().ran_nothing();
}
