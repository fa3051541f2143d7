//! Summary statistics of monthly returns. What a sample cannot define is NaN.

pub const MONTHS_PER_YEAR: f64 = 12.0;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample standard deviation.
pub fn deviation(values: &[f64]) -> f64 {
    if values.len() < 2 {
        return f64::NAN;
    }
    // The rounding of the mean would otherwise give a constant series a tiny deviation.
    if values.iter().all(|&value| value == values[0]) {
        return 0.0;
    }
    let mean = mean(values);
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64).sqrt()
}

/// The annualized Sharpe ratio of excess returns.
pub fn sharpe(returns: &[f64]) -> f64 {
    let deviation = deviation(returns);
    if deviation > 0.0 { mean(returns) / deviation * MONTHS_PER_YEAR.sqrt() } else { f64::NAN }
}

/// What a dollar has become after each month.
pub fn growth(returns: &[f64]) -> Vec<f64> {
    let compound = |wealth: &mut f64, ret: &f64| {
        *wealth *= 1.0 + ret;
        Some(*wealth)
    };
    returns.iter().scan(1.0, compound).collect()
}

/// The deepest fall of compounded wealth.
pub struct Drawdown {
    pub peak: f64,
    pub trough: f64,
}

impl Drawdown {
    /// The starting dollar counts as a peak.
    pub fn of(returns: &[f64]) -> Self {
        let start = if returns.is_empty() { f64::NAN } else { 1.0 };
        let (mut deepest, mut peak) = (Self { peak: start, trough: start }, start);
        for wealth in growth(returns) {
            peak = peak.max(wealth);
            let here = Self { peak, trough: wealth };
            if here.depth() < deepest.depth() {
                deepest = here;
            }
        }
        deepest
    }

    /// Zero or negative.
    pub fn depth(&self) -> f64 {
        self.trough / self.peak - 1.0
    }
}

/// The value below which `share` of ascending values lie, interpolated between neighbours.
pub fn quantile(ascending: &[f64], share: f64) -> f64 {
    let Some(last) = ascending.len().checked_sub(1) else { return f64::NAN };
    let position = share * last as f64;
    let (below, above) = (ascending[position.floor() as usize], ascending[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

/// The values that are not NaN, in their order.
pub fn present(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| !value.is_nan()).collect()
}

/// The values that are not NaN, in ascending order.
pub fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = present(values);
    sorted.sort_by(f64::total_cmp);
    sorted
}
