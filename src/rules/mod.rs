//! The built-in rules: thin adapters that see only the inputs handed to them.

pub mod command;
pub mod forecast;
pub mod market;
pub mod own_data;
pub mod report;
pub mod study;
pub mod track_a;

use crate::record::Catalog;

/// Every built-in rule.
pub fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    command::register(&mut catalog);
    market::register(&mut catalog);
    own_data::register(&mut catalog);
    track_a::register(&mut catalog);
    study::register(&mut catalog);
    forecast::register(&mut catalog);
    report::register(&mut catalog);
    catalog
}
