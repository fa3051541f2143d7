//! The one reader of tables as people save them: CSV, TSV, Parquet and xlsx, plain, gzipped or zipped.
//!
//! Name the [`Wanted`] columns, [`Sheet::open`] a [`Source`] to find their header, and then take them as a
//! table with [`Sheet::read`] or row by row with [`Sheet::for_each`]. Formats are told by content, not by name.

mod collect;
mod columnar;
mod cut;
mod date;
mod declared;
mod delimited;
mod dialect;
mod header;
mod number;
mod period;
mod record;
mod row;
mod sheet;
mod source;
mod workbook;

pub use collect::{Duplicates, Ids, Rows, check_size};
pub use cut::cut_off;
pub use date::When;
pub use declared::read_declared;
pub use dialect::{DateOrder, DecimalMark, Dialect, IdKind};
pub use header::{Reading, Wanted, fold};
pub use period::Period;
pub use row::Row;
pub use sheet::{SIMULATED, Sheet};
pub use source::Source;
