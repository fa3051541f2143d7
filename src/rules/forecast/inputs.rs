//! What a window's node reads from its inputs.

use super::grid::Point;
use super::sample::{Sample, Thinning};
use crate::error::{Error, Result};
use crate::record::Context;

/// The node's rows that have targets, in the years that pass `keep`.
pub fn labelled(node: &Context, keep: &dyn Fn(i32) -> bool, thinning: Option<Thinning>) -> Result<Sample> {
    let features = node.input("features")?.as_table()?.only(keep);
    let sample = Sample::open(node.blobs(), &features, Some(node.input("targets")?.as_table()?), thinning)?;
    if sample.labels.is_empty() {
        return Err(Error::failed(
            format!("no row of the years {:?} has both features and a target", sample.years()),
            "check that the two tables use the same ids, of the same type",
        ));
    }
    Ok(sample)
}

/// The grid point that the window chose.
pub fn chosen(node: &Context) -> Result<Point> {
    serde_json::from_slice(&node.blobs().read(node.file("choice")?)?).map_err(Error::internal)
}
