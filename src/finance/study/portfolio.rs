//! Sorting a year's stocks into groups, and holding a group for twelve months.

use std::ops::Range;

use super::holding::Months;
use super::ranks::ascending;

/// A year's stocks in order of prediction, cut into groups of nearly equal size.
pub struct Sort {
    order: Vec<usize>,
    groups: Vec<Range<usize>>,
    /// The stocks whose prediction is shared by a stock of another group, so that ids decided between them.
    pub ties: usize,
}

impl Sort {
    /// Sorts predictions that are in order of id, or says why no sort would mean anything.
    pub fn new(predictions: &[f64], groups: usize) -> Result<Self, String> {
        let order: Vec<usize> = ascending(predictions).into_iter().map(|row| row as usize).collect();
        let stocks = order.len();
        if stocks < groups {
            return Err(format!("fewer stocks ({stocks}) than groups ({groups})"));
        }
        let (mut position, mut ties) = (0, 0);
        for equal in order.chunk_by(|&a, &b| predictions[a] == predictions[b]) {
            if equal.len() == stocks {
                return Err(format!("all {stocks} predictions are equal"));
            }
            let end = position + equal.len();
            if groups * position / stocks != groups * (end - 1) / stocks {
                ties += equal.len();
            }
            position = end;
        }
        let start = |group: usize| (group * stocks).div_ceil(groups);
        Ok(Self { order, groups: (0..groups).map(|group| start(group)..start(group + 1)).collect(), ties })
    }

    /// The rows of each group, from the lowest predictions to the highest.
    pub fn groups(&self) -> impl Iterator<Item = &[usize]> {
        self.groups.iter().map(|range| &self.order[range.clone()])
    }
}

/// Weights that sum to 1, in proportion to `sizes`. A size that is not a positive number gets no weight,
/// and with no such size at all every weight is NaN.
pub fn weights(sizes: &[f64]) -> Vec<f64> {
    let usable = |&size: &f64| if size > 0.0 && size.is_finite() { size } else { 0.0 };
    let total: f64 = sizes.iter().map(usable).sum();
    sizes.iter().map(|size| usable(size) / total).collect()
}

/// A group of stocks through one holding year.
pub struct Held {
    pub returns: Months,
    /// For each month, the weights at its start.
    pub opening: Vec<Vec<f64>>,
    /// For each month, the weights to which they have drifted by its end.
    pub closing: Vec<Vec<f64>>,
}

/// Buys stocks at `formed` weights and lets these drift or, with `reset`, restores them every month.
pub fn hold(formed: &[f64], earned: &[Months], reset: bool) -> Held {
    let mut held = Held { returns: [0.0; 12], opening: Vec::new(), closing: Vec::new() };
    for month in 0..held.returns.len() {
        let opening = held.closing.last().filter(|_| !reset).map_or(formed, Vec::as_slice).to_vec();
        let positions = || opening.iter().zip(earned).map(|(weight, stock)| (weight, stock[month]));
        held.returns[month] = positions().map(|(weight, ret)| weight * ret).sum();
        let mut closing: Vec<f64> = positions().map(|(weight, ret)| weight * (1.0 + ret)).collect();
        let value: f64 = closing.iter().sum();
        // A group that has lost everything holds nothing from then on.
        if value != 0.0 {
            closing.iter_mut().for_each(|weight| *weight /= value);
        }
        held.opening.push(opening);
        held.closing.push(closing);
    }
    held
}
