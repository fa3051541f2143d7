//! A declarative build system for research. `docs/architecture.md` maps the modules.

pub mod error;
pub mod finance;
pub mod models;
pub mod record;
pub mod report;
pub mod rules;
pub mod sandbox;
pub mod sources;
pub mod table;
