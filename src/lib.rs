//! A declarative build system for research. `docs/architecture.md` maps the modules.

pub mod audit;
pub mod cli;
pub mod engine;
pub mod error;
pub mod fetch;
pub mod finance;
pub mod models;
pub mod record;
pub mod report;
pub mod rules;
pub mod sandbox;
pub mod sources;
pub mod spec;
pub mod store;
pub mod table;
pub mod trace;
pub mod validate;
