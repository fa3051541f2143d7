//! The neural net.

use rtml_make::models::features::mean_squared_error;
use rtml_make::models::net::{self, Net, Rows, Settings, Trained};

use super::panels::{Panel, Shape, on_threads};

/// The product of two features, which no linear model can see.
fn planted(rows: usize, seed: u64) -> Panel {
    Panel::new(rows, 5, &[Shape::Normal], seed).relabelled(|row, noise| row[2] * row[3] + 0.5 * noise)
}

fn settings(layers: &[usize], max_epochs: usize, seed: u64) -> Settings {
    Settings { layers: layers.to_vec(), learning_rate: 0.01, batch_size: 50, max_epochs, patience: 3, seed }
}

fn train(training: &Panel, validation: &Panel, settings: &Settings) -> Trained {
    let [rows, held_out] = [training, validation].map(|panel| Rows::new(&panel.features).unwrap());
    net::train((&rows, &training.labels), (&held_out, &validation.labels), settings, &|| true).unwrap()
}

fn error(net: &Net, panel: &Panel) -> f64 {
    mean_squared_error(&net.predict(&panel.features).unwrap(), &panel.labels)
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f64 = 1e-6;
    let panel = planted(37, 1);
    for layers in [&[9][..], &[32, 16], &[7, 5, 3]] {
        let net = train(&panel, &panel, &settings(layers, 2, 1)).net;
        let gradient =
            net.gradient(&Rows::new(&panel.features).unwrap(), &panel.labels, &Vec::from_iter(0..37));
        assert!(gradient.iter().filter(|slope| slope.abs() > 1e-5).count() > gradient.len() / 4);
        for (weight, slope) in gradient.iter().enumerate() {
            let moved = |step: f64| {
                let mut net = net.clone();
                net.weights[weight] += step;
                error(&net, &panel)
            };
            let measured = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
            assert!(
                (measured - slope).abs() < 1e-7,
                "{layers:?}, weight {weight}: {measured} against {slope}"
            );
        }
    }
}

#[test]
fn the_net_finds_a_planted_interaction() {
    let training = planted(1500, 2);
    let net = train(&training, &planted(300, 3), &settings(&[32, 16], 20, 1)).net;
    // The interaction has a variance of 1, and the noise of 0.07.
    assert!(error(&net, &planted(500, 4)) < 0.2);
    let sensitivities = net.sensitivities(&Rows::new(&training.features).unwrap());
    assert!(sensitivities[2].min(sensitivities[3]) > 10.0 * sensitivities[4], "{sensitivities:?}");
}

#[test]
fn training_stops_early_and_restores_the_best_epoch() {
    let validation = planted(200, 6);
    let trained = train(&planted(60, 5), &validation, &settings(&[32, 16], 1000, 1));
    assert_eq!(trained.errors.len(), trained.best_epoch + 3);
    assert_eq!(error(&trained.net, &validation), trained.errors.iter().copied().fold(f64::MAX, f64::min));
}

#[test]
fn the_seed_alone_decides_the_net() {
    let panel = planted(200, 7);
    let fit = |threads, seed| on_threads(threads, || train(&panel, &panel, &settings(&[8, 4], 3, seed)).net);
    assert_eq!(fit(1, 1), fit(16, 1));
    assert_ne!(fit(1, 1), fit(1, 2));
}
