//! Which windows there are, what each is fitted to, and what it chooses.

use super::study::{STOCKS, build, rows, study, try_build, write};

#[test]
fn each_window_trains_on_all_the_years_before_its_validation_years() {
    let project = study(&rows(2001..=2006));
    build(&project, &["validation_years=2"]);
    let selections = project.table("forecast.selections");
    let spans = ["year", "training_from", "training_to", "validation_from", "validation_to", "training_rows"];
    let expected = [
        ["2005", "2006"],
        ["2001", "2001"],
        ["2002", "2003"],
        ["2003", "2004"],
        ["2004", "2005"],
        ["160", "240"],
    ];
    assert_eq!(spans.map(|column| selections.texts(column)), expected);
    assert_eq!(project.table("forecast.predictions").rows.len(), 2 * STOCKS);
}

#[test]
fn the_lowest_validation_error_is_chosen() {
    let project = study(&rows(2001..=2004));
    build(&project, &[]);
    let (scores, selections) = (project.table("forecast.scores"), project.table("forecast.selections"));
    let errors = scores.numbers("validation_mse");
    let best = (0..6).min_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap();
    assert_eq!((errors.len(), &selections.rows[0][..4]), (6, &scores.rows[best][..]));
}

#[test]
fn ties_go_to_the_fewest_trees_at_the_lowest_rate() {
    let project = study(&rows(2001..=2004));
    build(&project, &["booster={min_data_in_leaf: 1000}", "trees=[40, 10]", "learning_rates=[0.1, 0.05]"]);
    assert_eq!(project.table("forecast.selections").rows[0][1..3], ["10", "0.05"]);
    assert_eq!(project.table("forecast.importance").numbers("share"), [0.0; 3]);
}

#[test]
fn a_panel_too_short_for_a_window_is_skipped_with_the_reason() {
    let project = study(&rows(2001..=2005));
    let run = project.run(&[
        "build",
        "--set",
        "forecast.initial_years=10",
        "--set",
        "forecast.validation_years=12",
    ]);
    run.ok().says(&["skipped", "2001 to 2005", "10 training years and 12 validation years", "2023"]);
}

#[test]
fn the_live_year_is_forecast_before_it_has_targets() {
    let mut rows = rows(2001..=2005);
    let project = study(&rows);
    build(&project, &[]);
    let with_targets = project.show("forecast.predictions");
    rows.iter_mut().filter(|row| row.year == 2005).for_each(|row| row.target = f64::NAN);
    let live = study(&rows);
    build(&live, &[]);
    assert_eq!(live.show("forecast.predictions"), with_targets);
}

#[test]
fn rows_without_a_target_are_forecast_but_not_learnt_from() {
    let mut rows = rows(2001..=2004);
    rows.iter_mut().filter(|row| row.id <= 5).for_each(|row| row.target = f64::NAN);
    let project = study(&rows);
    build(&project, &[]);
    assert_eq!(project.table("forecast.selections").numbers("training_rows"), [150.0]);
    assert_eq!(project.table("forecast.predictions").rows.len(), STOCKS);
}

#[test]
fn a_window_whose_validation_year_is_absent_is_left_out_with_a_warning() {
    let mut rows = rows(2001..=2006);
    rows.retain(|row| row.year != 2004);
    let project = study(&rows);
    project.run(&["build"]).ok().says(&["2005 is not forecast", "validation"]);
    assert_eq!(project.table("forecast.selections").texts("year"), ["2006"]);
}

#[test]
fn the_order_of_the_rows_does_not_matter() {
    let mut rows = rows(2001..=2005);
    let project = study(&rows);
    build(&project, &["leave_out=0.1"]);
    let in_order = project.show("forecast.predictions");
    rows.reverse();
    write(&project, &rows);
    build(&project, &["leave_out=0.1"]);
    assert_eq!(project.show("forecast.predictions"), in_order);
}

#[test]
fn a_repeated_row_is_refused() {
    let mut rows = rows(2001..=2004);
    rows.push(rows[6].clone());
    try_build(&study(&rows), &[]).exits(1).says(&["two rows for 7 in 2001"]);
}

#[test]
fn leaving_rows_out_thins_training_alone_and_follows_the_draw() {
    let project = study(&rows(2001..=2004));
    let predictions = |settings: &[&str]| {
        build(&project, settings);
        project.table("forecast.predictions").numbers("prediction")
    };
    let (whole, first, second) = (
        predictions(&[]),
        predictions(&["leave_out=0.05", "draw=1"]),
        predictions(&["leave_out=0.05", "draw=2"]),
    );
    assert!(whole != first && first != second && second.len() == STOCKS);
    let selections = project.table("forecast.selections");
    assert_eq!(
        ["training_rows", "validation_rows"].map(|column| selections.numbers(column)[0]),
        [152.0, 80.0]
    );
}
