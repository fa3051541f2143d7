//! Least squares and the elastic net.

use rtml_make::models::elastic_net;
use rtml_make::models::linear::Linear;
use rtml_make::models::moments::Moments;

use super::panels::{COMPLETE, Panel, Shape, largest_difference, on_threads};

fn moments(panel: &Panel) -> Moments {
    Moments::new(&panel.features, &panel.labels).unwrap()
}

/// The mean residual, and its mean product with each feature, from the rows.
fn residual_moments(panel: &Panel, model: &Linear) -> (f64, Vec<f64>) {
    let predictions = model.predict(&panel.features).unwrap();
    let residuals: Vec<f64> =
        panel.labels.iter().zip(predictions).map(|(label, fitted)| label - fitted).collect();
    let rows = residuals.len() as f64;
    let product = |column: &Vec<f64>| column.iter().zip(&residuals).map(|(x, r)| x * r).sum::<f64>() / rows;
    (residuals.iter().sum::<f64>() / rows, panel.features.columns.iter().map(product).collect())
}

#[test]
fn least_squares_leaves_residuals_orthogonal_to_the_features() {
    let panel = Panel::new(900, 12, COMPLETE, 1);
    let (mean, products) = residual_moments(&panel, &Linear::least_squares(&moments(&panel)).unwrap());
    assert!(mean.abs() < 1e-12 && largest_difference(&products, &[0.0; 12]) < 1e-11, "{products:?}");
}

#[test]
fn of_many_solutions_least_squares_gives_the_shortest() {
    let mut panel = Panel::new(200, 4, &[Shape::Normal, Shape::Copy, Shape::Constant, Shape::Normal], 2)
        .relabelled(|row, _| 1.0 + 5.0 * row[0] - row[3]);
    panel.features.columns[1].iter_mut().for_each(|value| *value *= 2.0);
    let model = Linear::least_squares(&moments(&panel)).unwrap();
    assert!(largest_difference(&model.coefficients, &[1.0, 2.0, 0.0, -1.0]) < 1e-10, "{model:?}");
    assert!((model.intercept - 1.0).abs() < 1e-10);
}

#[test]
fn a_feature_in_tiny_units_is_not_taken_for_rounding_error() {
    let mut panel = Panel::new(200, 2, &[Shape::Normal], 3).relabelled(|row, _| row[0] + row[1]);
    panel.features.columns[0].iter_mut().for_each(|value| *value *= 1e12);
    let predictions = Linear::least_squares(&moments(&panel)).unwrap().predict(&panel.features).unwrap();
    assert!(largest_difference(&predictions, &panel.labels) < 1e-10);
}

#[test]
fn the_elastic_net_meets_its_optimality_conditions() {
    let panel = Panel::new(700, 20, COMPLETE, 4);
    for (penalty, mix) in [(1e-4, 0.1), (1e-2, 0.5), (2e-2, 1.0), (0.1, 0.0)] {
        let model = elastic_net::fit(&moments(&panel), penalty, mix).unwrap();
        let (mean, products) = residual_moments(&panel, &model);
        assert!(mean.abs() < 1e-12);
        for (&slope, product) in model.coefficients.iter().zip(products) {
            let pull = product - penalty * (1.0 - mix) * slope;
            let excess = if slope == 0.0 {
                pull.abs() - penalty * mix
            } else {
                (pull - (penalty * mix).copysign(slope)).abs()
            };
            assert!(excess < 1e-9, "penalty {penalty}, mix {mix}: {excess}");
        }
    }
}

#[test]
fn the_elastic_net_keeps_a_planted_signal_and_drops_the_rest() {
    let panel = Panel::new(2000, 30, &[Shape::Normal], 5).relabelled(|row, noise| 0.5 * row[20] + noise);
    let slopes = elastic_net::fit(&moments(&panel), 0.08, 0.9).unwrap().coefficients;
    assert!(slopes[20] > 0.35 && slopes.iter().filter(|&&slope| slope != 0.0).count() == 1, "{slopes:?}");
}

#[test]
fn linear_models_repeat_bit_for_bit_on_any_thread_count() {
    let panel = Panel::new(600, 80, &[Shape::Ranked], 6);
    let fit = || {
        (
            Linear::least_squares(&moments(&panel)).unwrap(),
            elastic_net::fit(&moments(&panel), 1e-3, 0.5).unwrap(),
        )
    };
    assert_eq!(on_threads(1, fit), on_threads(16, fit));
}

#[test]
fn a_missing_value_is_refused_by_its_feature() {
    let panel = Panel::new(50, 2, &[Shape::Normal, Shape::Missing(0.2)], 7);
    let refusal = Moments::new(&panel.features, &panel.labels).err().unwrap().to_string();
    assert!(refusal.contains("`x1` has missing") && refusal.contains("ranks.missing"), "{refusal}");
}
