//! Gradient-boosted trees for squared loss: the trees that LightGBM grows, found with less work.
//!
//! A split is *defined* by exact sums of the rows' gradients ([`search`]). It is *found* in approximate
//! histograms ([`histogram`]) whose error is bounded, and the rows are consulted only when the bounds
//! leave the choice open. So no shortcut, instruction set or thread count can change a model.

mod accumulate;
pub mod binned;
mod bins;
mod compact;
mod contributions;
pub mod fit;
mod grow;
mod histogram;
pub mod model;
mod partition;
mod score;
mod search;
pub mod settings;
pub mod simd;
pub(super) mod text;
