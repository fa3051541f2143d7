//! Views of the records, for reviewers. Nothing here runs a rule or changes a project.

mod drivers;
pub mod explanation;
pub mod lines;
pub mod printed;
mod rows;
pub mod study;
pub mod tracer;
pub mod walk;
pub mod words;
