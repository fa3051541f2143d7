//! The publishers' files and replies that are read whole: the SEC's, prices, factors, and Google Drive's pages.

pub mod companies;
pub mod companyfacts;
pub mod drive_page;
pub mod french;
pub mod global_q;
pub mod json;
pub mod monthly;
pub mod packed;
pub mod prices;
pub mod sec;
