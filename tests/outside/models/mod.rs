//! The booster, judged by LightGBM.

#[cfg(feature = "lightgbm")]
#[path = "../../e2e/models/panels.rs"]
mod panels;
#[cfg(feature = "lightgbm")]
mod parity;
