//! The trace of every number on a page, packed so that what traces share is stored once.

use serde_json::json;

use super::Subject;
use super::draft::{Draft, Piece};
use crate::error::Result;
use crate::record::{Json, Metric, Target};

pub fn of(draft: &Draft, subject: &Subject, quoted: &[Metric]) -> Result<Json> {
    let (mut lines, mut numbers) = (Vec::new(), serde_json::Map::new());
    for number in draft.pieces().flat_map(Piece::citations) {
        let address: crate::record::Address = number.address.parse()?;
        let formula =
            match quoted.iter().find(|quote| address.stage == subject.stage && quote.name == address.name) {
                Some(quote) => quote.formula.clone(),
                None => match subject.resolver.resolve(&address)? {
                    Target::Metric { metric, .. } => metric.formula,
                    _ => format!("from stage {}", address.stage),
                },
            };
        lines.push(json!([formula]));
        numbers.insert(number.address.clone(), json!([number.value, lines.len() - 1]));
    }
    Ok(json!({"lines": lines, "numbers": numbers}))
}
