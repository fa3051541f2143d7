//! Stores files of signals as one table, holding a year of it at a time.

use crate::error::{Error, Result};
use crate::record::{Context, Data, Metric, TableRef};
use crate::sources::academic::signal_file::SignalFile;
use crate::sources::academic::signal_panel;
use crate::sources::academic::spill::Spill;

/// Room on the store's file system for the rows that are read.
pub fn spill(node: &Context) -> Result<Spill> {
    let path = node.host.scratch_path();
    Spill::new(path.parent().unwrap_or(&path))
}

/// Gives the output `signals`, and returns the metrics that describe it.
pub fn put_signals(node: &mut Context, files: &[SignalFile]) -> Result<Vec<Metric>> {
    let mut whole = TableRef { schema: [].into(), parts: Vec::new() };
    signal_panel::by_year(files, &mut |table| {
        if node.host.stopping() {
            return Err(Error::Interrupted);
        }
        let year = node.blobs().put_table(&table)?;
        whole.schema = year.schema;
        whole.parts.extend(year.parts);
        Ok(())
    })?;
    for file in files {
        file.warnings.iter().for_each(|warning| node.warn(warning));
        if file.sheet.is_simulated() {
            node.mark_simulated();
        }
    }
    let years = whole.years();
    let year = |year: Option<&i32>| year.map_or(f64::NAN, |&year| year.into());
    let metrics = vec![
        Metric::new("firm_years", whole.rows() as f64, "the rows for a year, or for its June", Vec::new()),
        Metric::new("count", (whole.schema.len() - 2) as f64, "the signals that were read", Vec::new()),
        Metric::new("first_year", year(years.first()), "the first year with a row", Vec::new()),
        Metric::new("last_year", year(years.last()), "the last year with a row", Vec::new()),
    ];
    node.put("signals", Data::Table(whole));
    Ok(metrics)
}
