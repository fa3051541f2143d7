//! Turns outside files into tables: those of each publisher, and users' own.

pub mod academic;
pub mod public;
pub mod tabular;
