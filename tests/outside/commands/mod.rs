//! Users' own stages with real tools, the examples, and a full disk.

mod editors;
mod examples;
mod full_disk;
mod tools;
