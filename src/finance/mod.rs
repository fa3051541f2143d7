//! The study's arithmetic. Pure: no files, clock or threads of its own choosing.

pub mod calendar;
pub mod signals;
pub mod study;
