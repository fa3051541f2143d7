//! Users' own panels and returns.

use crate::record::Catalog;

pub fn register(_catalog: &mut Catalog) {}
