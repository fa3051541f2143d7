//! The 17 signals of Track B.

pub mod accounts;
pub mod evidence;
pub mod facts;
pub mod prices;
pub mod shares;
