//! The circular block bootstrap of Sharpe ratios.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::statistics::{MONTHS_PER_YEAR, deviation, quantile, sorted};

/// How to resample. Series of one length get the same draws, which is what pairs them.
pub struct Bootstrap {
    pub seed: u64,
    pub draws: usize,
    pub block_months: usize,
    pub confidence: f64,
}

/// A percentile interval, and the standard deviation of the draws.
pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub error: f64,
}

impl Bootstrap {
    /// The interval of a Sharpe ratio. NaN is a month without a return.
    pub fn sharpe(&self, returns: &[f64]) -> Interval {
        self.interval(&self.resampled_sharpes(returns))
    }

    /// The interval of `returns`' Sharpe ratio less `base`'s. Both list the same months.
    pub fn difference(&self, returns: &[f64], base: &[f64]) -> Interval {
        let pairs = self.resampled_sharpes(returns).into_iter().zip(self.resampled_sharpes(base));
        self.interval(&pairs.map(|(sharpe, base)| sharpe - base).collect::<Vec<_>>())
    }

    fn interval(&self, draws: &[f64]) -> Interval {
        let (draws, tail) = (sorted(draws), (1.0 - self.confidence) / 2.0);
        Interval { low: quantile(&draws, tail), high: quantile(&draws, 1.0 - tail), error: deviation(&draws) }
    }

    /// Empty with under two blocks of returns: every draw would be much the same sample, and the
    /// interval falsely narrow.
    fn resampled_sharpes(&self, returns: &[f64]) -> Vec<f64> {
        let (months, block) = (returns.len(), self.block_months);
        if returns.iter().filter(|ret| !ret.is_nan()).count() / 2 < block {
            return Vec::new();
        }
        let blocks_of = |length: usize| -> Vec<Moments> {
            let from = |start| Moments::of(returns.iter().cycle().skip(start).take(length));
            (0..months).map(from).collect()
        };
        let (whole, remainder) = (blocks_of(block), blocks_of(months % block));
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let mut start = || rng.random_range(0..months as u64) as usize;
        let draw =
            |_| (0..months / block).fold(remainder[start()], |sum, _| sum.plus(whole[start()])).sharpe();
        (0..self.draws).map(draw).collect()
    }
}

/// The sums from which a Sharpe ratio follows, so that a draw costs one addition per block.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn of<'a>(returns: impl Iterator<Item = &'a f64>) -> Self {
        let one = |&ret: &f64| Self { count: 1.0, sum: ret, squares: ret * ret };
        returns.filter(|ret| !ret.is_nan()).map(one).fold(Self::default(), Self::plus)
    }

    fn plus(self, more: Self) -> Self {
        Self {
            count: self.count + more.count,
            sum: self.sum + more.sum,
            squares: self.squares + more.squares,
        }
    }

    fn sharpe(self) -> f64 {
        let mean = self.sum / self.count;
        let variation = self.squares - mean * self.sum;
        if variation > 1e-12 * self.squares {
            mean / (variation / (self.count - 1.0) / MONTHS_PER_YEAR).sqrt()
        } else {
            f64::NAN
        }
    }
}
