//! Track B's data.

use crate::record::Catalog;

pub fn register(_catalog: &mut Catalog) {}
