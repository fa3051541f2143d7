//! Least squares on a time series, with Newey-West standard errors.

use nalgebra::{DMatrix, DVector};

/// A coefficient and its standard error; NaN where the sample cannot give them.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub error: f64,
}

impl Estimate {
    const UNDEFINED: Self = Self { value: f64::NAN, error: f64::NAN };

    pub fn t(self) -> f64 {
        // An exact fit leaves an error of rounding alone, which supports no t.
        if self.error > 1e-12 * self.value.abs() { self.value / self.error } else { f64::NAN }
    }
}

/// The mean of a series: its regression on a constant.
pub fn mean_estimate(series: &[f64], lags: usize) -> Estimate {
    regress(series, &[], lags)[0]
}

/// Regresses a series on a constant and on `factors`, giving the intercept and then each slope.
///
/// The errors weigh lag `l` by `1 - l / (lags + 1)`, with no small-sample correction and no prewhitening.
pub fn regress(series: &[f64], factors: &[Vec<f64>], lags: usize) -> Vec<Estimate> {
    let (months, terms) = (series.len(), factors.len() + 1);
    let x = DMatrix::from_fn(months, terms, |month, term| match term {
        0 => 1.0,
        _ => factors[term - 1][month],
    });
    let gram = x.tr_mul(&x);
    let independent = |root: &DMatrix<f64>| (0..terms).all(|i| root[(i, i)].powi(2) > 1e-12 * gram[(i, i)]);
    let Some(solver) = gram.clone().cholesky().filter(|root| months > terms && independent(root.l_dirty()))
    else {
        return vec![Estimate::UNDEFINED; terms];
    };
    // Each row holds what each month adds to one coefficient, per unit of the series.
    let influence = solver.solve(&x.transpose());
    let y = DVector::from_column_slice(series);
    let coefficients = &influence * &y;
    let residuals = y - x * &coefficients;
    let estimate = |term: usize| {
        let scores: Vec<f64> = (0..months).map(|month| influence[(term, month)] * residuals[month]).collect();
        Estimate { value: coefficients[term], error: long_run_variance(&scores, lags).sqrt() }
    };
    (0..terms).map(estimate).collect()
}

fn long_run_variance(scores: &[f64], lags: usize) -> f64 {
    let products = |lag: usize| scores.iter().zip(&scores[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let weight = |lag: usize| 1.0 - lag as f64 / (lags as f64 + 1.0);
    products(0) + (1..=lags.min(scores.len())).map(|lag| 2.0 * weight(lag) * products(lag)).sum::<f64>()
}
