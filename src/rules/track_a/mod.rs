//! Track A's data and diagnostics.

use crate::record::Catalog;

pub fn register(_catalog: &mut Catalog) {}
