//! The booster against a plain search, and against itself however it is run.

use rtml_make::models::booster::binned::Binned;
use rtml_make::models::booster::fit::Fit;
use rtml_make::models::booster::model::Model;
use rtml_make::models::booster::settings::Settings;
use rtml_make::models::booster::simd::Simd;
use rtml_make::models::features::mean_squared_error;

use super::panels::{COMPLETE, GAPPY, Panel, Shape, largest_difference, matrix, on_threads};

/// The training predictions of boosting by trying every split of every leaf, for whole-number features.
fn plain_boosting(panel: &Panel, settings: &Settings, trees: usize) -> Vec<f64> {
    let labels: Vec<f64> = panel.labels.iter().map(|&label| f64::from(label as f32)).collect();
    let mut scores = vec![labels.iter().sum::<f64>() / labels.len() as f64; labels.len()];
    for _ in 0..trees {
        let gradients: Vec<f64> =
            scores.iter().zip(&labels).map(|(score, label)| f64::from((score - label) as f32)).collect();
        let sum = |rows: &[usize]| rows.iter().map(|&row| gradients[row]).sum::<f64>();
        let score = |rows: &[usize]| sum(rows).powi(2) / rows.len() as f64;
        let mut leaves = vec![Vec::from_iter(0..labels.len())];
        while leaves.len() < settings.num_leaves {
            let mut best = (0.0, None);
            for (leaf, rows) in leaves.iter().enumerate() {
                for column in &panel.features.columns {
                    for limit in -3..3 {
                        let (left, right): (Vec<_>, Vec<_>) =
                            rows.iter().partition(|&&row| column[row] <= limit.into());
                        let gain = score(&left) + score(&right) - score(rows);
                        if left.len().min(right.len()) >= settings.min_data_in_leaf && gain > best.0 {
                            best = (gain, Some((leaf, left, right)));
                        }
                    }
                }
            }
            let Some((leaf, left, right)) = best.1 else { break };
            leaves[leaf] = left;
            leaves.push(right);
        }
        for rows in &leaves {
            let value = -sum(rows) / rows.len() as f64 * settings.learning_rate;
            rows.iter().for_each(|&row| scores[row] += value);
        }
    }
    scores
}

#[test]
fn every_split_is_the_best_of_an_exhaustive_search() {
    let panel = Panel::new(500, 5, &[Shape::Discrete, Shape::Binary], 1);
    let settings = Settings { num_leaves: 12, ..Settings::default() };
    let predictions = panel.boost(&settings, 40, Simd::detect()).predict(&panel.features).unwrap();
    assert!(largest_difference(&predictions, &plain_boosting(&panel, &settings, 40)) < 1e-12);
}

#[test]
fn splits_closer_than_the_histograms_can_tell_are_settled_by_the_rows() {
    // The two features mirror each other's effect but for one part in a million, one way or the other.
    for (nudge, winner) in [(1e-6, 1), (-1e-6, 0), (0.0, 0)] {
        let bit = |shift: usize| (0..400).map(|row| (row >> shift & 1) as f64).collect();
        let panel = Panel { features: matrix(vec![bit(0), bit(1)]), labels: vec![0.0; 400] }
            .relabelled(|row, _| row[0] + (1.0 + nudge) * row[1]);
        let gains =
            panel.boost(&Settings { num_leaves: 2, ..Settings::default() }, 1, Simd::detect()).gains();
        assert!(gains[winner] > 0.0 && gains[1 - winner] == 0.0, "{nudge}: {gains:?}");
    }
}

#[test]
fn one_thread_and_sixteen_give_the_same_bytes() {
    // Large enough for the columns to be shared among threads.
    let panel = Panel::new(14_000, 110, &[COMPLETE, GAPPY].concat(), 2);
    let fit =
        |threads| on_threads(threads, || panel.boost(&Settings::default(), 6, Simd::detect()).to_text());
    assert_eq!(fit(1), fit(16));
}

/// Labels whose gains tie, vanish, or drown in an offset.
fn awkward_panels() -> Vec<Panel> {
    let labels: [fn(&[f64], f64) -> f64; 6] = [
        |_, label| label,
        |_, label| label.round(),
        |row, _| f64::from(row[1] > 0.0),
        |_, label| 1e5 + label,
        |_, label| 1e-30 * label,
        |_, label| label.powi(9),
    ];
    let panel = |(seed, label)| Panel::new(700, 15, &[COMPLETE, GAPPY].concat(), seed).relabelled(label);
    (0..).zip(labels).map(panel).collect()
}

fn varied_settings() -> [Settings; 3] {
    let usual = Settings::default();
    [
        usual,
        Settings { learning_rate: 1.0, num_leaves: 256, min_data_in_leaf: 1, ..usual },
        Settings { lambda_l2: 3.3, min_gain_to_split: 0.05, max_depth: Some(5), max_bin: 16, ..usual },
    ]
}

#[test]
fn the_portable_path_gives_the_same_model() {
    for panel in awkward_panels() {
        for settings in varied_settings() {
            assert_eq!(
                panel.boost(&settings, 20, Simd::Portable),
                panel.boost(&settings, 20, Simd::detect())
            );
        }
    }
}

#[test]
fn carrying_on_after_every_tree_equals_one_long_fit() {
    // A resumed fit builds its root from the rows, so this also checks the root that is derived.
    for panel in awkward_panels() {
        for settings in varied_settings() {
            let binned = Binned::new(&panel.features, &settings).unwrap();
            let mut model = panel.boost(&settings, 1, Simd::detect());
            for trees in 2..=15 {
                model = Fit::resume(&binned, &panel.labels, &settings, Simd::detect(), model)
                    .unwrap()
                    .grow_to(trees);
            }
            assert_eq!(model, panel.boost(&settings, 15, Simd::detect()));
        }
    }
}

#[test]
fn prefixes_score_as_the_shorter_fits_do() {
    let (panel, unseen) = (Panel::new(800, 6, GAPPY, 3), Panel::new(5000, 6, GAPPY, 4).features);
    let fit = |trees| panel.boost(&Settings::default(), trees, Simd::detect());
    let prefixes = Model::predict_prefixes(&[fit(30)], &unseen, &[1, 12, 30, 99], Simd::Portable).unwrap();
    assert_eq!(prefixes, [1, 12, 30, 30].map(|trees| fit(trees).predict(&unseen).unwrap()));
}

#[test]
fn a_planted_signal_is_found_and_gets_the_gain() {
    let planted =
        |seed| Panel::new(3000, 8, &[Shape::Normal], seed).relabelled(|row, noise| row[5].abs() + noise);
    let (model, unseen) = (planted(5).boost(&Settings::default(), 40, Simd::detect()), planted(6));
    let gains = model.gains();
    assert!(gains[5] > 0.7 * gains.iter().sum::<f64>(), "{gains:?}");
    // The noise has a variance of 0.27, and the signal of 0.36.
    assert!(mean_squared_error(&model.predict(&unseen.features).unwrap(), &unseen.labels) < 0.33);
}

#[test]
fn being_missing_can_be_the_signal() {
    let panel = Panel::new(400, 1, &[Shape::Missing(0.3)], 7).relabelled(|row, _| f64::from(row[0].is_nan()));
    let model = panel.boost(
        &Settings { learning_rate: 1.0, num_leaves: 2, ..Settings::default() },
        1,
        Simd::detect(),
    );
    let predictions = model.predict(&matrix(vec![vec![f64::NAN, -9.0, f64::INFINITY]])).unwrap();
    assert!(largest_difference(&predictions, &[1.0, 0.0, 0.0]) < 1e-7);
}

#[test]
fn a_value_missing_only_after_training_is_read_as_zero() {
    let model = Panel::new(400, 1, &[Shape::Normal], 8).boost(&Settings::default(), 20, Simd::detect());
    let predictions = model.predict(&matrix(vec![vec![f64::NAN, 0.0, 1.0]])).unwrap();
    assert!(predictions[0] == predictions[1] && predictions[1] != predictions[2]);
}

#[test]
fn with_nothing_to_split_the_model_is_the_mean() {
    let too_few = Panel::new(39, 3, &[Shape::Normal], 9);
    let constant_features = Panel::new(100, 2, &[Shape::Constant, Shape::Missing(1.0)], 9);
    let constant_label = Panel::new(100, 3, &[Shape::Normal], 9).relabelled(|_, _| 0.25);
    for panel in [too_few, constant_features, constant_label, Panel::new(1, 1, &[Shape::Normal], 9)] {
        let model = panel.boost(&Settings::default(), 50, Simd::detect());
        let mean = panel.labels.iter().sum::<f64>() / panel.labels.len() as f64;
        assert_eq!(model.trees(), 1);
        assert!(
            largest_difference(&model.predict(&panel.features).unwrap(), &vec![mean; panel.labels.len()])
                < 1e-7
        );
    }
}

#[test]
fn contributions_add_up_to_the_prediction() {
    let panel = Panel::new(600, 6, GAPPY, 10);
    let model = panel.boost(&Settings::default(), 10, Simd::detect());
    for (row, prediction) in model.predict(&panel.features).unwrap().into_iter().enumerate().take(20) {
        let (baseline, shares) = model.contributions(&panel.row(row)).unwrap();
        assert!((baseline + shares.iter().sum::<f64>() - prediction).abs() < 1e-12);
        assert_eq!(shares[4], 0.0, "a feature that is always missing contributes nothing");
    }
}

#[test]
fn labels_that_are_not_finite_are_refused() {
    let panel = Panel::new(50, 1, &[Shape::Normal], 11);
    let binned = Binned::new(&panel.features, &Settings::default()).unwrap();
    for label in [f64::NAN, f64::INFINITY, 1e39] {
        let refusal = Fit::new(&binned, &[label; 50], &Settings::default(), Simd::detect()).err().unwrap();
        assert!(refusal.to_string().contains("targets must be finite"));
    }
}
