//! The booster's settings, under LightGBM's names and with its defaults.

use serde::{Deserialize, Serialize};

use crate::models::features::{ModelError, Result};

/// A row's leaf and a value's bin each take one byte.
pub const MOST_LEAVES: usize = 256;
pub const MOST_BINS: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub learning_rate: f64,
    pub num_leaves: usize,
    pub max_depth: Option<usize>,
    pub min_data_in_leaf: usize,
    pub max_bin: usize,
    pub lambda_l2: f64,
    pub min_gain_to_split: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            learning_rate: 0.1,
            num_leaves: 31,
            max_depth: None,
            min_data_in_leaf: 20,
            max_bin: MOST_BINS,
            lambda_l2: 0.0,
            min_gain_to_split: 0.0,
        }
    }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        let require = |holds: bool, name: &str, value: f64, range: &str| match holds {
            true => Ok(()),
            false => Err(ModelError::new(
                format!("`{name}` is {value}"),
                format!("the built-in engine takes {range}"),
            )),
        };
        let Self { learning_rate: rate, num_leaves, min_data_in_leaf: rows, max_bin, lambda_l2, .. } = *self;
        let gain = self.min_gain_to_split;
        require(rate > 0.0 && rate <= 2.0, "learning_rate", rate, "a number above 0, up to 2")?;
        require((2..=MOST_LEAVES).contains(&num_leaves), "num_leaves", num_leaves as f64, "2 to 256")?;
        require((1..=1 << 30).contains(&rows), "min_data_in_leaf", rows as f64, "1 to 2^30")?;
        require((4..=MOST_BINS).contains(&max_bin), "max_bin", max_bin as f64, "4 to 255")?;
        require((0.0..=1e9).contains(&lambda_l2), "lambda_l2", lambda_l2, "0 to 1e9")?;
        require(gain >= 0.0 && gain.is_finite(), "min_gain_to_split", gain, "0 or more")
    }
}
