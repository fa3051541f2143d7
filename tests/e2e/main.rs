//! The first tier of tests, which needs only Rust, a C compiler and a shell.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod docs;
mod engine;
mod files;
mod forecast;
mod market;
mod models;
mod remote;
mod report;
mod study;
mod trace;
mod track_a;
