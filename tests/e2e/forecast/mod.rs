//! The walk-forward harness, through the real binary.

mod incremental;
mod leaks;
mod models;
mod own_model;
mod study;
mod windows;
