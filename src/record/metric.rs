//! A named number that knows its formula and the inputs behind it.

use super::Use;
use crate::error::{Error, Result};
use crate::table::Table;

/// One row of a `metrics` output. Its address is `STAGE.NAME`.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub name: String,
    /// NaN when undefined.
    pub value: f64,
    /// How it was computed, with the values put in: `mean 0.0133 / sd 0.0397 x sqrt(12)`.
    pub formula: String,
    /// Empty if it used every input of its node.
    pub uses: Vec<Use>,
}

impl Metric {
    pub fn new(name: impl Into<String>, value: f64, formula: impl Into<String>, uses: Vec<Use>) -> Self {
        Self { name: name.into(), value, formula: formula.into(), uses }
    }

    /// Metrics in their stored shape.
    pub fn to_table(metrics: &[Self]) -> Table {
        let uses = |metric: &Self| serde_json::to_string(&metric.uses).expect("uses are plain data");
        Table::new()
            .with("name", metrics.iter().map(|metric| metric.name.as_str()).collect::<Vec<_>>())
            .with("value", metrics.iter().map(|metric| metric.value).collect::<Vec<_>>())
            .with("formula", metrics.iter().map(|metric| metric.formula.as_str()).collect::<Vec<_>>())
            .with("uses", metrics.iter().map(uses).collect::<Vec<_>>())
    }

    /// The metrics that [`Self::to_table`] stored.
    pub fn from_table(table: &Table) -> Result<Vec<Self>> {
        let (names, values) = (table.texts("name")?, table.floats("value")?);
        let (formulas, uses) = (table.texts("formula")?, table.texts("uses")?);
        let metric = |row: usize| {
            let uses = serde_json::from_str(&uses[row]).map_err(Error::internal)?;
            Ok(Self::new(&*names[row], values[row], &*formulas[row], uses))
        };
        (0..table.rows()).map(metric).collect()
    }
}
