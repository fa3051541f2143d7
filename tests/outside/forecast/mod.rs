//! The harness on real data, with LightGBM as its engine, and with scikit-learn as a user's model.

#[cfg(feature = "lightgbm")]
mod engine;
mod python;
mod real;
#[path = "../../e2e/forecast/study.rs"]
mod study;
