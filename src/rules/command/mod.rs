//! Users' own commands.

pub mod metrics;
pub mod output;
pub mod rule;
pub mod split;
pub mod written;

use crate::record::Catalog;

pub fn register(catalog: &mut Catalog) {
    catalog.add(rule::Command);
}
