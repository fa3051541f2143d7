//! The study's arithmetic, from ranks to statistics.

pub mod bootstrap;
pub mod holding;
pub mod portfolio;
pub mod ranks;
pub mod regression;
pub mod statistics;
