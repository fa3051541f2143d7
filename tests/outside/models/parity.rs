//! The same predictions, gains and contributions as LightGBM, and models that each can load from the other.

use std::collections::BTreeMap;

use itertools::Itertools;
use rtml_make::models::booster::model::Model;
use rtml_make::models::booster::settings::Settings;
use rtml_make::models::booster::simd::Simd;
use rtml_make::models::lightgbm::{self, Dataset, Parameters};

use super::panels::{COMPLETE, GAPPY, Matrix, Panel, Shape, largest_difference, matrix};
use crate::support::{Csv, shared};

/// The text of LightGBM's model with the same settings.
fn judge(panel: &Panel, settings: &Settings, trees: usize) -> String {
    let named = serde_json::to_value(settings).unwrap().as_object().unwrap().clone();
    let given = named.into_iter().filter(|(_, value)| !value.is_null());
    let mut parameters: Parameters = given.map(|(name, value)| (name, value.to_string())).collect();
    parameters.insert("enable_bundle".into(), "false".into());
    Dataset::new(&panel.features, &panel.labels, &parameters)
        .unwrap()
        .train(&parameters, trees, &|| true)
        .unwrap()
}

fn library_predictions(text: &str, features: &Matrix) -> Vec<f64> {
    lightgbm::Model::from_text(text).unwrap().predict(features).unwrap()
}

/// Asserts the same predictions in sample and on `unseen` rows.
#[track_caller]
fn assert_same(panel: &Panel, unseen: Option<&Matrix>, settings: &Settings, trees: usize) {
    let (ours, theirs) = (panel.boost(settings, trees, Simd::detect()), judge(panel, settings, trees));
    for features in [&panel.features].into_iter().chain(unseen) {
        let difference =
            largest_difference(&ours.predict(features).unwrap(), &library_predictions(&theirs, features));
        assert!(difference < 1e-8, "{difference} on {} rows with {settings:?}", panel.labels.len());
    }
}

/// The real firm-years of these formation years, ranked within each, with `gap` for a missing signal.
fn real(years: std::ops::RangeInclusive<i32>, gap: f64) -> Panel {
    let [signals, targets] =
        ["signals", "targets"].map(|name| Csv::open(&shared(&format!("expected/{name}.csv.gz"))));
    let keys = |table: &Csv| {
        table
            .numbers("year")
            .into_iter()
            .zip(table.numbers("id"))
            .map(|(y, id)| (y as i32, id as i64))
            .collect_vec()
    };
    let target_of: BTreeMap<_, _> = keys(&targets).into_iter().zip(targets.numbers("target")).collect();
    let rows = keys(&signals)
        .into_iter()
        .zip(0..)
        .filter(|((year, _), _)| years.contains(year))
        .sorted()
        .collect_vec();
    let ranked = |name: &String| {
        let values = signals.numbers(name);
        let by_year = rows
            .chunk_by(|a, b| a.0.0 == b.0.0)
            .map(|year| year.iter().map(|&(_, row): &(_, usize)| values[row]).collect_vec());
        by_year.flat_map(|values| ranks(&values, gap)).collect()
    };
    let names = signals.header.iter().filter(|name| *name != "id" && *name != "year").sorted();
    Panel {
        features: matrix(names.map(ranked).collect()),
        labels: rows.iter().map(|(key, _)| target_of[key]).collect(),
    }
}

fn ranks(values: &[f64], gap: f64) -> Vec<f64> {
    let count = |keep: &dyn Fn(f64) -> bool| values.iter().filter(|&&other| keep(other)).count() as f64;
    let known = count(&|other| !other.is_nan());
    let below = |value: f64| count(&|other| other < value) + (count(&|other| other == value) - 1.0) / 2.0;
    values
        .iter()
        .map(|&value| if value.is_nan() { gap } else { 2.0 * below(value) / (known - 1.0).max(1.0) - 1.0 })
        .collect()
}

#[test]
fn the_real_panel_gives_the_same_predictions_in_and_out_of_sample() {
    let unseen = real(2019..=2024, 0.0).features;
    for (last_year, learning_rate) in [(2014, 0.01), (2016, 0.05), (2018, 0.1)] {
        assert_same(
            &real(2009..=last_year, 0.0),
            Some(&unseen),
            &Settings { learning_rate, ..Settings::default() },
            1000,
        );
    }
}

#[test]
fn the_real_panel_with_its_gaps_gives_the_same_predictions_in_sample() {
    assert_same(&real(2009..=2018, f64::NAN), None, &Settings::default(), 500);
}

#[test]
fn every_shape_of_feature_and_size_of_sample_gives_the_same_predictions() {
    for (seed, rows) in (0..).zip([2, 39, 40, 41, 64, 150, 700, 5000]) {
        for shapes in COMPLETE.chunks(1).filter(|shape| !matches!(shape[0], Shape::Copy)).chain([COMPLETE]) {
            let width = shapes.len().max(2);
            let unseen = Panel::new(500, width, shapes, 99).features;
            assert_same(&Panel::new(rows, width, shapes, seed), Some(&unseen), &Settings::default(), 30);
        }
        assert_same(&Panel::new(rows, 12, GAPPY, seed), None, &Settings::default(), 30);
    }
}

#[test]
fn every_setting_means_what_it_does_in_lightgbm() {
    let usual = Settings::default();
    let all = [
        Settings { num_leaves: 2, learning_rate: 0.7, ..usual },
        Settings { num_leaves: 256, min_data_in_leaf: 5, ..usual },
        Settings { min_data_in_leaf: 400, ..usual },
        Settings { max_depth: Some(3), ..usual },
        Settings { max_bin: 4, ..usual },
        Settings { max_bin: 63, ..usual },
        Settings { lambda_l2: 0.3, ..usual },
        Settings { lambda_l2: 500.0, ..usual },
        Settings { min_gain_to_split: 0.8, ..usual },
        Settings { min_gain_to_split: 0.3, lambda_l2: 10.0, max_depth: Some(6), ..usual },
    ];
    for (seed, settings) in (0..).zip(all) {
        assert_same(&Panel::new(3000, 15, &[COMPLETE, GAPPY].concat(), seed), None, &settings, 40);
    }
}

#[test]
fn a_long_wide_panel_gives_the_same_predictions() {
    assert_same(&Panel::new(40_000, 40, &[Shape::Ranked], 1), None, &Settings::default(), 100);
}

#[test]
fn lightgbm_loads_our_model_and_predicts_the_same() {
    let shapes = [COMPLETE, GAPPY].concat();
    let unseen =
        Panel::new(1000, 15, &[Shape::Missing(0.2), Shape::Discrete, Shape::Lumpy, Shape::Ranked], 3)
            .features;
    for rows in [30, 2000] {
        let mut panel = Panel::new(rows, 15, &shapes, 2);
        panel.features.names[0] = "book to market, \"adjusted\"".into();
        let ours = panel.boost(&Settings::default(), 100, Simd::detect());
        assert_eq!(library_predictions(&ours.to_text(), &unseen), ours.predict(&unseen).unwrap());
    }
}

#[test]
fn we_load_lightgbms_model_and_predict_the_same() {
    // With this many bins, a feature has more thresholds than one byte can tell apart.
    let panel = Panel::new(6000, 2, &[Shape::Missing(0.2), Shape::Normal], 4);
    let theirs = judge(&panel, &Settings { max_bin: 2000, ..Settings::default() }, 150);
    let unseen = Panel::new(3000, 2, &[Shape::Missing(0.1)], 5).features;
    assert_eq!(
        Model::from_text(&theirs).unwrap().predict(&unseen).unwrap(),
        library_predictions(&theirs, &unseen)
    );
}

#[test]
fn gains_and_contributions_are_lightgbms() {
    let panel = Panel::new(2000, 9, COMPLETE, 6);
    let (ours, theirs) =
        (panel.boost(&Settings::default(), 50, Simd::detect()), judge(&panel, &Settings::default(), 50));
    // LightGBM's text keeps six digits of a gain.
    assert!(
        largest_difference(&ours.gains(), &lightgbm::Model::from_text(&theirs).unwrap().gains().unwrap())
            < 1e-3
    );

    let library = lightgbm3::Booster::from_string(&theirs).unwrap();
    for row in (0..20).map(|row| panel.row(row)) {
        let (baseline, mut shares) = ours.contributions(&row).unwrap();
        shares.push(baseline);
        assert!(largest_difference(&shares, &library.predict_contrib(&row, 9, true).unwrap()) < 1e-10);
    }
}
