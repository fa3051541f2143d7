//! The study, from the panel to its statistics.

pub mod ablations;
pub mod costs;
pub mod decay;
pub mod evaluate;
pub mod holding_year;
pub mod ids;
pub mod noise;
pub mod panel;
pub mod portfolios;
pub mod ranks;
pub mod resampling;
pub mod spread;
pub mod subperiods;
pub mod targets;
pub mod years;

use crate::record::Catalog;

pub fn register(catalog: &mut Catalog) {
    catalog.add(panel::Panel);
    catalog.add(targets::Targets);
    catalog.add(ranks::Ranks);
    catalog.add(portfolios::Portfolios);
    catalog.add(evaluate::Evaluate);
    catalog.add(noise::Noise);
    catalog.add(ablations::Ablations);
    catalog.add(costs::Costs);
    catalog.add(subperiods::Subperiods);
    catalog.add(decay::Decay);
}
