//! The files of academic asset pricing: firm-level signals, CRSP, spreads and macroeconomic states.

pub mod crsp;
pub mod macro_states;
pub mod security;
pub mod signal_doc;
pub mod signal_file;
pub mod signal_panel;
pub mod spill;
pub mod spreads;
pub mod stocknames;
