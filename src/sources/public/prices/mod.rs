//! Daily prices, in each vendor's layout.

pub mod file;
pub mod quotes;
pub mod stooq;
pub mod table;
pub mod tiingo;
pub mod traded;
pub mod vendor;
pub mod yahoo;
