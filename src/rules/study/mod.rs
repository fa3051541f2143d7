//! The study, from the panel to its statistics.

use crate::record::Catalog;

pub fn register(_catalog: &mut Catalog) {}
