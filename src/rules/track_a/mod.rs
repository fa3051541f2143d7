//! Track A: published signals by permno, priced from CRSP or through a bridge to tickers.

mod bridge;
mod crsp;
mod feed;
mod macro_states;
mod measured;
mod osap;
mod priced;
mod sample;
mod simulated;
mod spreads;
mod stocks;

use crate::record::Catalog;

pub fn register(catalog: &mut Catalog) {
    catalog.add(simulated::academic::SimulatedAcademic);
    catalog.add(simulated::panel::SimulatedPanel);
    catalog.add(osap::OsapSignals);
    catalog.add(crsp::CrspMonthly);
    catalog.add(bridge::TickerBridge);
    catalog.add(feed::BridgedStocks);
    catalog.add(priced::Priced);
    catalog.add(sample::OsapSample);
    catalog.add(spreads::EffectiveSpreads);
    catalog.add(macro_states::MacroStates);
    catalog.add(measured::Measured);
}
