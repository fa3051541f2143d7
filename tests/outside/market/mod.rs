//! Track B's data stages on the real files.

mod downloads;
#[path = "../../e2e/market/publishers.rs"]
mod publishers;
mod real_files;
mod signals;
