//! Track B's data: its readers, its signals, the simulated market and the downloads.

mod accounts;
mod cutting;
mod damaged;
mod downloads;
mod factors;
mod fixture;
mod large_downloads;
mod live_profiles;
mod prices;
mod publishers;
mod simulated;
