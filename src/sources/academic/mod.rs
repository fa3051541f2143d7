//! The files of academic asset pricing: firm-level signals, returns, memberships, CRSP, spreads and macroeconomic states.

pub mod crsp;
pub mod macro_states;
pub mod membership;
pub mod returns;
pub mod security;
pub mod share_counts;
pub mod signal_doc;
pub mod signal_file;
pub mod signal_panel;
pub mod spill;
pub mod spreads;
pub mod stocknames;
