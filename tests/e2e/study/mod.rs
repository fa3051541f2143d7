mod ablations;
mod arithmetic;
mod diagnostics;
mod fixture;
mod panel;
mod portfolios;
mod track_b;
