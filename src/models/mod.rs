//! Regression models. They are pure, and give the same bits on any thread count and processor.

pub mod booster;
mod dense;
pub mod elastic_net;
pub mod features;
#[cfg(feature = "lightgbm")]
pub mod lightgbm;
pub mod linear;
pub mod moments;
pub mod net;
