//! The built-in models and their settings in the harness.

use super::study::{build, explained, rows, study, try_build};

#[test]
fn every_model_finds_the_planted_signal() {
    let rows = rows(2001..=2005);
    let project = study(&rows);
    for (model, chosen) in
        [("boosted_trees", "trees"), ("linear", "year"), ("elastic_net", "penalty"), ("nn2", "epochs")]
    {
        build(&project, &[&format!("model={model}"), "net_learning_rate=0.01"]);
        // The signal is 0.8 of the targets' variance.
        assert!(explained(&project, &rows) > 0.7, "{model}");
        assert!(project.table("forecast.selections").numbers(chosen).iter().all(|&value| value > 0.0));
        let importance = project.table("forecast.importance");
        let shares = importance.numbers("share");
        assert!(importance.texts("signal")[0] == "planted" && shares[0] > 0.85, "{model}: {importance:?}");
        assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn the_net_follows_its_layers_and_the_seed() {
    let project = study(&rows(2001..=2004));
    let predictions = |setting: &str| {
        build(&project, &["model=nn2", "max_epochs=3", setting]);
        project.show("forecast.predictions")
    };
    let usual = predictions("seed=0");
    assert!(usual != predictions("seed=1") && usual != predictions("layers=[32, 16, 8]"));
}

#[test]
fn only_trees_take_missing_values() {
    let mut rows = rows(2001..=2004);
    rows.iter_mut().filter(|row| row.id % 3 == 0).for_each(|row| row.signals[1] = f64::NAN);
    let project = study(&rows);
    build(&project, &[]);
    assert!(explained(&project, &rows) > 0.6);
    for model in ["model=linear", "model=elastic_net", "model=nn2"] {
        let run = project.run(&["build", "--set", &format!("forecast.{model}")]);
        run.ok().says(&["skipped", "`beta` has missing", "ranks.missing"]);
    }
}

#[test]
fn a_missing_value_after_the_first_window_is_an_error_and_not_a_shorter_study() {
    let mut rows = rows(2001..=2005);
    rows.last_mut().unwrap().signals[1] = f64::NAN;
    try_build(&study(&rows), &["model=linear"]).exits(1).says(&["`beta` has missing", "ranks.missing"]);
}

#[test]
fn a_bad_setting_is_refused_before_anything_runs() {
    let project = study(&rows(2001..=2004));
    let refusals: [(&str, &[&str]); 9] = [
        (
            "booster={feature_fraction: 0.5}",
            &["built-in engine lacks the setting `feature_fraction`", "engine: lightgbm"],
        ),
        ("booster={num_leafs: 15}", &["did you mean `num_lea"]),
        ("booster={num_leaves: 1000}", &["`num_leaves` is 1000", "2 to 256"]),
        ("booster={lambda_l2: lots}", &["`lambda_l2` is `lots`", "a number"]),
        ("booster={lambda_l2: 1, reg_lambda: 2}", &["are one setting"]),
        ("trees=[]", &["`trees` is empty"]),
        ("trees=[0]", &["`trees` holds 0"]),
        ("learning_rates=[0.1, -1]", &["`learning_rates` holds -1"]),
        ("mixes=[2]", &["from 0 to 1"]),
    ];
    for (setting, phrases) in refusals {
        try_build(&project, &[setting]).exits(2).says(phrases);
    }
    assert!(project.files("runs").is_empty());
}

#[cfg(not(feature = "lightgbm"))]
#[test]
fn asking_for_an_engine_that_was_not_built_in_says_how_to_get_it() {
    try_build(&study(&rows(2001..=2004)), &["engine=lightgbm"]).exits(2).says(&["--features lightgbm"]);
}
