//! `engine: lightgbm`.

use super::study::{build, explained, rows, study, try_build};

#[test]
fn both_engines_choose_and_predict_the_same() {
    let project = study(&rows(2001..=2005));
    for booster in ["booster={}", "booster={max_bin: 7, min_child_samples: 30, lambda_l2: 2}"] {
        let results = |engine: &str| {
            build(&project, &[engine, booster]);
            let columns = [
                ("predictions", "prediction"),
                ("scores", "validation_mse"),
                ("selections", "trees"),
                ("importance", "share"),
            ];
            columns.map(|(output, column)| project.table(&format!("forecast.{output}")).numbers(column))
        };
        let tolerances = [1e-8, 1e-8, 0.0, 1e-5];
        for ((ours, theirs), tolerance) in
            results("engine=builtin").iter().zip(results("engine=lightgbm")).zip(tolerances)
        {
            assert!(
                ours.len() == theirs.len()
                    && ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() <= tolerance)
            );
        }
    }
}

#[test]
fn lightgbm_takes_settings_that_the_built_in_engine_lacks() {
    let rows = rows(2001..=2004);
    let project = study(&rows);
    let mut seen = Vec::new();
    for booster in [
        "{}",
        "{subsample: 0.7, subsample_freq: 1}",
        "{objective: huber, alpha: 0.1}",
        "{boosting: dart}",
        "{monotone_constraints: '0, 0, 1'}",
    ] {
        build(&project, &["engine=lightgbm", &format!("booster={booster}")]);
        let predictions = project.show("forecast.predictions");
        assert!(explained(&project, &rows) > 0.5 && !seen.contains(&predictions), "{booster}");
        seen.push(predictions);
    }
}

#[test]
fn settings_that_lightgbm_would_ignore_are_refused() {
    let project = study(&rows(2001..=2004));
    let refusals = [
        ("{feature_fractoin: 0.5}", "did you mean `feature_fraction`"),
        ("{n_estimators: 5}", "the grid sets it"),
        ("{early_stopping_rounds: 5}", "chosen on the validation years"),
        ("{forcedsplits_filename: splits.json}", "unnoticed"),
    ];
    for (booster, remedy) in refusals {
        try_build(&project, &["engine=lightgbm", &format!("booster={booster}")]).exits(2).says(&[remedy]);
    }
    try_build(&project, &["engine=lightgbm", "booster={num_leaves: 0}"])
        .exits(1)
        .says(&["LightGBM", "num_leaves"]);
}
