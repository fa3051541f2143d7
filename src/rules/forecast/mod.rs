//! The walk-forward harness.

use crate::record::Catalog;

pub fn register(_catalog: &mut Catalog) {}
