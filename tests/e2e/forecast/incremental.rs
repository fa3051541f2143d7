//! What runs again after a change, and what does not.

use super::study::{build, ran, rows, study, trees_grown, write};
use crate::support::Project;

fn results(project: &Project) -> [String; 4] {
    ["predictions", "selections", "scores", "importance"]
        .map(|output| project.show(&format!("forecast.{output}")))
}

/// The results of a project that has never been built.
fn cold(last_year: i32, settings: &[&str]) -> [String; 4] {
    let project = study(&rows(2001..=last_year));
    build(&project, settings);
    results(&project)
}

#[test]
fn a_new_year_runs_one_new_window_and_no_old_one() {
    let project = study(&rows(2001..=2005));
    build(&project, &[]);
    write(&project, &rows(2001..=2006));
    let expected = [".importance", "[2006].fit", "[2006].guard", "[2006].predict", "[2006].select"];
    assert_eq!(ran(&build(&project, &[])), expected);
    assert_eq!(results(&project), cold(2006, &[]));
}

#[test]
fn a_removed_year_is_gone_from_every_result() {
    let project = study(&rows(2001..=2006));
    build(&project, &[]);
    write(&project, &rows(2001..=2005));
    assert_eq!(ran(&build(&project, &[])), [".importance"]);
    assert_eq!(results(&project), cold(2005, &[]));
    let folder = project.run(&["show", "--path", "forecast.models"]).ok().stdout;
    let models = project.files(folder.trim());
    assert_eq!(
        models.iter().map(|path| path.file_name().unwrap()).collect::<Vec<_>>(),
        ["2004.txt", "2005.txt"]
    );
}

#[test]
fn a_narrower_grid_grows_no_tree() {
    let project = study(&rows(2001..=2005));
    build(&project, &[]);
    assert!(trees_grown(&project, "select") > 0);
    let narrow = ["trees=[20, 30]", "learning_rates=[0.05]"];
    assert!(ran(&build(&project, &narrow)).contains(&"[2005].select".to_owned()));
    assert_eq!(trees_grown(&project, "select"), 0);
    assert_eq!(results(&project), cold(2005, &narrow));
}

#[test]
fn a_wider_grid_carries_on_from_the_longest_fit() {
    let project = study(&rows(2001..=2004));
    build(&project, &[]);
    assert_eq!(trees_grown(&project, "select"), 2 * 40);
    let wide = ["trees=[10, 55]", "learning_rates=[0.05, 0.1, 0.2]"];
    build(&project, &wide);
    assert_eq!(trees_grown(&project, "select"), 15 + 15 + 55);
    assert_eq!(results(&project), cold(2004, &wide));
}

#[test]
fn a_damaged_memo_costs_only_time() {
    let project = study(&rows(2001..=2004));
    build(&project, &[]);
    for memo in project.files("cache").into_iter().filter(|path| path.iter().any(|part| part == "memos")) {
        let mut bytes = std::fs::read(&memo).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::remove_file(&memo).unwrap();
        std::fs::write(memo, bytes).unwrap();
    }
    build(&project, &["trees=[15]"]);
    assert_eq!(trees_grown(&project, "select"), 2 * 15);
    assert_eq!(results(&project), cold(2004, &["trees=[15]"]));
}

#[test]
fn other_rows_or_settings_never_get_a_remembered_fit() {
    let mut rows = rows(2001..=2004);
    let project = study(&rows);
    build(&project, &[]);
    for settings in [["booster={num_leaves: 3}"], ["leave_out=0.1"]] {
        build(&project, &settings);
        assert_eq!(trees_grown(&project, "select"), 2 * 40);
    }
    rows[0].target += 0.5;
    write(&project, &rows);
    build(&project, &[]);
    assert_eq!(trees_grown(&project, "select"), 2 * 40);
}

#[test]
fn the_same_choice_from_another_grid_is_not_fitted_again() {
    let project = study(&rows(2001..=2004));
    build(&project, &[]);
    let chosen = &project.table("forecast.selections").rows[0];
    let only = [format!("trees=[{}]", chosen[1]), format!("learning_rates=[{}]", chosen[2])];
    assert_eq!(ran(&build(&project, &[&only[0], &only[1]])), ["[2004].select"]);
}

#[test]
fn a_later_first_window_fits_nothing() {
    let project = study(&rows(2001..=2005));
    build(&project, &[]);
    assert_eq!(ran(&build(&project, &["initial_years=3"])), [".importance", "[2005].guard"]);
}

#[test]
fn settings_that_cannot_change_the_trees_run_nothing() {
    let project = study(&rows(2001..=2004));
    build(&project, &[]);
    let same = [
        "seed=7",
        "draw=3",
        "layers=[4]",
        "trees=[40, 10, 20, 10]",
        "booster={max_leaves: 31, max_depth: -1}",
    ];
    build(&project, &same).ran_nothing();
}

#[test]
fn every_model_gives_the_same_bytes_on_one_thread_and_sixteen() {
    for model in ["boosted_trees", "linear", "elastic_net", "nn2"] {
        let outputs = |jobs: &str| {
            let project = study(&rows(2001..=2005));
            project.build(&[
                "-j",
                jobs,
                "--set",
                &format!("forecast.model={model}"),
                "--set",
                "forecast.max_epochs=5",
            ]);
            let folder = project.run(&["show", "--path", "forecast.models"]).ok().stdout;
            let models: Vec<_> =
                project.files(folder.trim()).iter().map(|path| std::fs::read(path).unwrap()).collect();
            assert_eq!(models.len(), 2);
            (results(&project), models)
        };
        assert!(outputs("1") == outputs("16"), "{model}");
    }
}
