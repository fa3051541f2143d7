//! Users' own signals, returns and memberships.

pub mod inputs;
mod matched;
mod membership;
pub mod mixing;
mod returns;
mod signals;
pub mod yearly;

use crate::record::Catalog;

pub fn register(catalog: &mut Catalog) {
    catalog.add(signals::Signals);
    catalog.add(returns::Returns);
    catalog.add(membership::Membership);
    catalog.add(matched::Matched);
}
