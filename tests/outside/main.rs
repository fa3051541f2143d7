//! The second tier of tests, which needs outside data, programs and servers. `.ci/run` provides them.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod docs;
mod files;
mod forecast;
mod market;
mod models;
mod remote;
mod report;
mod study;
mod trace;
mod track_a;
