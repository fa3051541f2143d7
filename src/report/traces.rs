//! The trace of every number on a page, packed so that what traces share is stored once.

use itertools::Itertools;
use serde_json::json;

use super::Subject;
use super::draft::{Draft, Piece};
use crate::error::Result;
use crate::record::{Address, Json, Metric};
use crate::trace::lines::Line;
use crate::trace::tracer::Tracer;

/// The traces in the shape that `panel.js` reads.
pub fn of(draft: &Draft, subject: &Subject, quoted: &[Metric]) -> Result<Json> {
    let (mut tracer, mut numbers) = (Tracer::new(subject.resolver), serde_json::Map::new());
    for number in draft.pieces().flat_map(Piece::citations).unique_by(|number| &number.address) {
        let address: Address = number.address.parse()?;
        let top =
            match quoted.iter().find(|quote| address.stage == subject.stage && quote.name == address.name) {
                Some(quote) => vec![tracer.lines.leaf(&quote.formula)],
                None => tracer.trace(&address)?.top,
            };
        numbers.insert(number.address.clone(), json!([number.value, top]));
    }
    let line =
        |Line { text, below }: &Line| if below.is_empty() { json!([text]) } else { json!([text, below]) };
    Ok(json!({"lines": tracer.lines.iter().map(line).collect_vec(), "numbers": numbers}))
}
