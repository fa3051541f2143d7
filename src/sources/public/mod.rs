//! The public sources of Track B.

pub mod companies;
pub mod companyfacts;
pub mod french;
pub mod global_q;
pub mod json;
pub mod monthly;
pub mod packed;
pub mod prices;
pub mod sec;
