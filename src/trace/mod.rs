//! Views of the records, for reviewers. Nothing here runs a rule or changes a project.

pub mod bundle;
pub mod changes;
pub mod diff;
pub mod explanation;
pub mod lines;
pub mod printed;
mod ro_crate;
pub mod rows;
pub mod sources;
pub mod study;
pub mod tracer;
pub mod walk;
pub mod words;
