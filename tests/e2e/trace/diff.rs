//! `runs` and `diff`.

use serde_json::json;

use super::{each, runs, small_study, sums};

#[test]
fn runs_are_listed_with_their_calls_even_beside_a_damaged_one() {
    let project = sums();
    project.build(&["scaled", "--set", "params.factor=4"]);
    project.write("runs/20000101-000000-000-0000.json", "{");
    let listed =
        project.run(&["runs"]).ok().says(&["unreadable", "scaled.sum 2287.5", "scaled.sum 4575", "1/3"]);
    assert!(listed.stdout.trim_end().ends_with("scaled -f pipelines/main.yaml --set params.factor=4"));
    let newest = project.run(&["runs", "-n", "1", "--json"]).ok().json();
    assert_eq!(
        (&newest["older"], &newest["runs"][0]["headline"]),
        (&json!(2), &json!({"scaled.sum": 4575.0}))
    );
}

#[test]
fn each_effect_is_joined_to_its_own_causes() {
    let project = sums();
    project.run(&["diff"]).exits(2).says(&["only one run"]);
    project.write("data/notes.txt", "revised\n");
    project.build(&["--set", "params.factor=4"]);
    let diff = project.run(&["diff", "--json"]).ok().json();
    assert_eq!(each(&diff["effects"], "stage").len(), 2);
    for (stage, cause) in [("scaled", "params.factor: 2 -> 4"), ("notes", "data/notes.txt changed")] {
        let effect =
            diff["effects"].as_array().unwrap().iter().find(|effect| effect["stage"] == stage).unwrap();
        let [index] = &effect["causes"].as_array().unwrap()[..] else { panic!("{diff:#}") };
        assert!(
            diff["causes"][index.as_u64().unwrap() as usize].as_str().unwrap().starts_with(cause),
            "{diff:#}"
        );
    }
    project.run(&["diff"]).ok().says(&["scaled.sum: 2287.5 -> 4575", "scaled: 1 of 1 node changed (1 ran)"]);
    let first = &runs(&project)[0];
    project.run(&["diff", first, first]).ok().says(&["gave the same results"]);
}

#[test]
fn a_cause_goes_no_further_than_a_stage_that_gives_the_same_outputs() {
    let project = sums();
    project.write("data/prices.csv", "id,price\n1,412.5\n2,731.25\n");
    project.build(&[]);
    assert_eq!(each(&project.run(&["diff", "--json"]).ok().json()["effects"], "stage"), ["prices", "total"]);
    project.run(&["diff"]).ok().says(&["total: 1 of 1 node changed (1 ran), because of [1]; same outputs"]);
}

#[test]
fn a_changed_grid_shows_the_selections_that_flipped_and_the_numbers_that_moved() {
    let project = small_study("");
    project.build(&["evaluate"]);
    let before = project.metric("evaluate.ew.sharpe");
    project.build(&["evaluate", "--set", "forecast.trees=[40]"]);
    let diff = project.run(&["diff", "--json"]).ok().json();
    assert_eq!(diff["causes"], json!(["forecast.trees: [5,10] -> [40]"]));
    assert_eq!(each(&diff["effects"], "stage"), ["forecast", "portfolios", "evaluate"]);
    assert_eq!(each(&diff["effects"][0]["selections"], "after"), ["trees 40, learning_rate 0.1"; 3]);
    let mut numbers = diff["effects"][2]["numbers"].as_array().unwrap().iter().take(4);
    let moved = json!({"address": "evaluate.ew.sharpe", "before": before, "after": project.metric("evaluate.ew.sharpe")});
    assert!(numbers.any(|number| *number == moved), "{diff:#}");
}
