//! What one stock earns over a holding year.

/// A figure for each month from July to June. NaN is a month without a return.
pub type Months = [f64; 12];

/// The month in which a stock counts as delisted: the first of those without a return that end the year.
pub fn delisting_month(returns: &Months) -> Option<usize> {
    let after_last = returns.iter().rposition(|ret| !ret.is_nan()).map_or(0, |last| last + 1);
    (after_last < returns.len()).then_some(after_last)
}

/// What a holder earns: the risk-free rate where there is no return, compounded with `delisting_return`
/// in the month of a delisting.
pub fn earned(returns: &Months, riskfree: &Months, delisting_return: f64) -> Months {
    let mut earned: Months =
        std::array::from_fn(|month| if returns[month].is_nan() { riskfree[month] } else { returns[month] });
    if let Some(month) = delisting_month(returns) {
        earned[month] += delisting_return * (1.0 + earned[month]);
    }
    earned
}

/// The compound return over the year, less the compound risk-free rate.
pub fn excess_return(earned: &Months, riskfree: &Months) -> f64 {
    let growth = |months: &Months| months.iter().map(|ret| 1.0 + ret).product::<f64>();
    growth(earned) - growth(riskfree)
}
