//! The bootstrap's settings, which `noise` and `ablations` share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::finance::study::bootstrap::Bootstrap;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resampling {
    /// The seed of the bootstrap's draws.
    seed: u64,
    /// The number of samples that the bootstrap draws.
    #[schemars(range(min = 100, max = 1_000_000))]
    draws: usize,
    /// The consecutive months in each block. A spread shorter than two blocks gets no interval.
    #[schemars(range(min = 1))]
    block_months: usize,
    /// The share of the draws that an interval holds.
    #[schemars(range(min = 0.5, max = 0.999))]
    confidence: f64,
}

impl Default for Resampling {
    fn default() -> Self {
        Self { seed: 0, draws: 10_000, block_months: 12, confidence: 0.9 }
    }
}

impl Resampling {
    pub fn bootstrap(&self) -> Bootstrap {
        let Self { seed, draws, block_months, confidence } = *self;
        Bootstrap { seed, draws, block_months, confidence }
    }
}
