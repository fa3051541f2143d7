//! The report.

pub mod render;

use crate::record::Catalog;

pub fn register(catalog: &mut Catalog) {
    catalog.add(render::Report);
}
