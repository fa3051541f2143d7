//! Seeded stand-ins for the inputs of Track A and of a user's own panel.
//!
//! Every file says in its own content that it is simulated, so a copy cannot pass for real data.

pub mod academic;
mod crsp_files;
mod macro_files;
pub mod panel;
mod world;
