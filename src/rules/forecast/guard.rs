//! The two guards against look-ahead: no signal is the target in disguise, and no model has seen its test year.

use serde::{Deserialize, Serialize};

use super::sample::{Sample, signal_names};
use crate::error::{Error, Result};
use crate::models::features::Features;
use crate::record::{Context, Data, Status};

const TOLERANCE: f64 = 1e-12;
/// With fewer distinct targets than these, a signal may equal them, or share their order, by chance.
const LEAST_EQUAL: usize = 3;
const LEAST_ORDERED: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct GuardSettings {
    /// Whether a missing feature skips this window, and with it all the later ones.
    pub skip_if_missing: bool,
}

/// Compares each signal with the target, a year at a time, before and after ranking.
pub fn run(node: &mut Context) -> Result<()> {
    let GuardSettings { skip_if_missing } = node.settings()?;
    let targets = node.input("targets")?.as_table()?;
    // A signal that the model is not given cannot leak into it.
    let used = signal_names(node.input("features")?.as_table()?);
    for port in ["raw", "features"] {
        let Some(signals) = node.optional(port).map(Data::as_table).transpose()? else { continue };
        for year in signals.years() {
            let sample =
                Sample::open(node.blobs(), &signals.only(|other| other == year), Some(targets), None)?;
            let mut by_target: Vec<usize> = (0..sample.labels.len()).collect();
            by_target.sort_by(|&a, &b| sample.labels[a].total_cmp(&sample.labels[b]));
            for (feature, name) in
                sample.names().iter().enumerate().filter(|(_, name)| used.binary_search(name).is_ok())
            {
                let values = sample.column(feature)?;
                if skip_if_missing && port == "features" && values.iter().any(|value| value.is_nan()) {
                    node.set_status(Status::Skipped(format!(
                        "`{name}` has missing values, which only boosted trees can take; \
                         `ranks.missing` can fill them or drop their rows"
                    )));
                    return Ok(());
                }
                let pairs = by_target.iter().map(|&row| (values[row], sample.labels[row]));
                if let Some(likeness) = likeness(pairs.filter(|(value, _)| !value.is_nan())) {
                    return Err(Error::failed(
                        format!("look-ahead: in {year} the signal `{name}` {likeness}"),
                        "a signal may use only what was known on 30 June of its year; mend it or leave it out",
                    ));
                }
            }
        }
    }
    node.put_file("passed", "passed.txt", b"No signal repeats the target.\n")
}

/// How a signal gives the target away, if it does. `pairs` are (signal, target) in rising order of target.
fn likeness(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Option<&'static str> {
    let neighbours = || pairs.clone().zip(pairs.clone().skip(1));
    let rises = || neighbours().filter(|(low, high)| high.1 - low.1 > TOLERANCE);
    let has_distinct = |count: usize| rises().nth(count - 2).is_some();
    let ranks_alike = |sign: f64| {
        rises().all(|(low, high)| sign * high.0 > sign * low.0)
            && neighbours().all(|(low, high)| low.1 != high.1 || low.0 == high.0)
            && has_distinct(LEAST_ORDERED)
    };
    if pairs.clone().all(|(value, target)| (value - target).abs() <= TOLERANCE) && has_distinct(LEAST_EQUAL) {
        Some("equals the target")
    } else if ranks_alike(1.0) {
        Some("has the same ranks as the target")
    } else {
        ranks_alike(-1.0).then_some("has the target's ranks in reverse")
    }
}

/// Refuses a model that could reach a row of its test year, or of a later one.
pub fn all_before(seen: &[i32], test_year: i32) -> Result<()> {
    match seen.iter().find(|&&year| year >= test_year) {
        Some(year) => {
            Err(Error::internal(format!("look-ahead: the model for {test_year} can reach rows of {year}")))
        }
        None => Ok(()),
    }
}
