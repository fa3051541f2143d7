//! Track B's data.

mod accounts;
mod company_files;
mod factors;
mod prices;
mod signal_tables;
pub mod simulated;
mod universe;

use crate::record::Catalog;

pub fn register(catalog: &mut Catalog) {
    catalog.add(simulated::SimulatedMarket);
    catalog.add(universe::Universe);
    catalog.add(prices::DailyPrices);
    catalog.add(accounts::SecAccounts);
    catalog.add(factors::Factors);
}
