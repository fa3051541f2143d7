//! The elastic net, by coordinate descent on covariances.
//!
//! It minimizes `mse / 2 + penalty * (mix * |b|₁ + (1 - mix) * |b|² / 2)`, as scikit-learn does with
//! `alpha` and `l1_ratio`. The intercept is free, and features are taken in the units they come in.

use crate::models::dense::add_multiple;
use crate::models::features::{ModelError, Result};
use crate::models::linear::Linear;
use crate::models::moments::Moments;

/// The descent ends when no step moves the predictions by more than this share of the label's deviation.
const TOLERANCE: f64 = 1e-11;
const MOST_SWEEPS: usize = 200_000;

pub fn fit(moments: &Moments, penalty: f64, mix: f64) -> Result<Linear> {
    if !(penalty > 0.0 && penalty.is_finite() && (0.0..=1.0).contains(&mix)) {
        return Err(ModelError::new(
            format!("the elastic net has penalty {penalty} and mix {mix}"),
            "give a penalty above 0 and a mix from 0 to 1",
        ));
    }
    let width = moments.features();
    let (l1, l2) = (penalty * mix, penalty * (1.0 - mix));
    let negligible = TOLERANCE * TOLERANCE * moments.covariances[width][width];
    let mut coefficients = vec![0.0; width];
    let mut with_residual: Vec<f64> = (0..width).map(|feature| moments.with_label(feature)).collect();
    for _ in 0..MOST_SWEEPS {
        let mut settled = true;
        for (feature, coefficient) in coefficients.iter_mut().enumerate() {
            let variance = moments.covariances[feature][feature];
            let pull = with_residual[feature] + variance * *coefficient;
            let best = if pull.abs() > l1 { (pull - l1.copysign(pull)) / (variance + l2) } else { 0.0 };
            let step = best - std::mem::replace(coefficient, best);
            if step != 0.0 {
                add_multiple(&mut with_residual, -step, &moments.covariances[feature]);
                settled &= step * step * variance <= negligible;
            }
        }
        if settled {
            return Ok(Linear::through_means(moments, coefficients));
        }
    }
    Err(ModelError::new(
        format!("the elastic net with penalty {penalty} and mix {mix} does not converge"),
        "some features nearly repeat others: raise the penalty or lower the mix",
    ))
}
