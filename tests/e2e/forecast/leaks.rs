//! Look-ahead is refused, or impossible.

use super::study::{Row, STOCKS, build, ran, rows, study, try_build, write, write_signals};

type Disguise = fn(&Row) -> f64;

/// The usual rows, with `beta` made from the target in 2002.
fn leaking(disguise: Disguise) -> Vec<Row> {
    let mut rows = rows(2001..=2005);
    rows.iter_mut().filter(|row| row.year == 2002).for_each(|row| row.signals[1] = disguise(row));
    rows
}

#[test]
fn a_signal_that_gives_the_target_away_is_refused_before_any_fit() {
    let disguises: [(Disguise, &str); 4] = [
        (|row| row.target + 1e-13, "equals the target"),
        (|row| if row.id > 4 { f64::NAN } else { row.target }, "equals the target"),
        (|row| (1.02 + row.target).ln(), "has the same ranks as the target"),
        (|row| -row.target, "has the target's ranks in reverse"),
    ];
    for (disguise, likeness) in disguises {
        let run = try_build(&study(&leaking(disguise)), &[])
            .exits(1)
            .says(&["in 2002 the signal `beta`", likeness]);
        assert!(ran(&run).iter().all(|node| node.ends_with("guard")), "{:?}", ran(&run));
    }
}

#[test]
fn a_leak_is_caught_in_the_raw_signals_and_in_the_features_alike() {
    for file in ["raw.csv", "features.csv"] {
        let project = study(&rows(2001..=2005));
        write_signals(&project, file, &leaking(|row| row.target));
        try_build(&project, &[]).exits(1).says(&["`beta` equals the target"]);
    }
}

#[test]
fn a_leak_in_the_newest_year_with_targets_stops_the_new_window() {
    let mut rows = rows(2001..=2005);
    rows.iter_mut().filter(|row| row.year == 2004).for_each(|row| row.signals[0] = row.target);
    try_build(&study(&rows), &[]).exits(1).says(&["in 2004 the signal `alpha`"]);
}

#[test]
fn a_likeness_that_chance_explains_is_no_leak() {
    build(&study(&leaking(|row| if row.id > 5 { f64::NAN } else { 2.0 * row.target })), &[]);
    let mut flat = leaking(|_| 0.0);
    flat.iter_mut().filter(|row| row.year == 2002).for_each(|row| row.target = 0.0);
    build(&study(&flat), &[]);
    // The signal rises wherever the target does, but falls back among rows with equal targets.
    let mut stepped = leaking(|row| if row.id % 4 == 0 { 1.0 } else { 0.0 });
    stepped.iter_mut().filter(|row| row.year == 2002).for_each(|row| row.target = (row.id / 4) as f64);
    build(&study(&stepped), &[]);
}

#[test]
fn no_model_is_moved_by_its_test_years_targets_or_by_later_years() {
    for model in ["model=boosted_trees", "model=linear", "model=elastic_net", "model=nn2"] {
        let mut rows = rows(2001..=2005);
        let project = study(&rows);
        build(&project, &[model, "max_epochs=3"]);
        let before = project.table("forecast.predictions").numbers("prediction");

        rows.iter_mut().filter(|row| row.year >= 2004).for_each(|row| row.target *= -3.0);
        rows.iter_mut().filter(|row| row.year > 2004).for_each(|row| row.signals.reverse());
        write(&project, &rows);
        assert!(ran(&build(&project, &[model, "max_epochs=3"])).iter().all(|node| !node.contains("2004")));
        let after = project.table("forecast.predictions").numbers("prediction");
        assert!(before[..STOCKS] == after[..STOCKS] && before[STOCKS..] != after[STOCKS..], "{model}");
    }
}
