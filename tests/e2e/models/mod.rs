//! The models as a library.

mod booster;
mod linear;
mod net;
pub mod panels;
mod saved;
