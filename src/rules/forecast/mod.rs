//! The walk-forward harness: each year is forecast by a model chosen and fitted on earlier years alone.

mod command;
mod grid;
mod guard;
mod inputs;
mod learner;
mod library;
mod nodes;
mod rule;
mod sample;
mod settings;
mod smooth;
mod trees;
mod windows;

use crate::record::Catalog;

pub fn register(catalog: &mut Catalog) {
    catalog.add(rule::Forecast);
}
