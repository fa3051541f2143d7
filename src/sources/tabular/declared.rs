//! Reads a whole table, of which some columns have been declared.

use super::dialect::Dialect;
use super::header::Wanted;
use super::number::is_missing;
use super::record::Value;
use super::row::Row;
use super::sheet::Sheet;
use super::source::Source;
use crate::error::Result;
use crate::table::{Field, Kind, Table};

/// Every named column of a file, in its order. Declared columns must be there, and are read as their kinds
/// and under their declared names; the others are of the kind that all their values fit. There need be no rows.
pub fn read_declared(source: Source, declared: &[Field]) -> Result<Table> {
    let wanted: Vec<Wanted> =
        declared.iter().map(|field| Wanted::new(&field.name, field.kind.into())).collect();
    read_whole(&Sheet::open(source, &Dialect::default(), &wanted)?, &wanted, &mut |_| Ok(true))
}

pub fn read_whole(
    sheet: &Sheet,
    declared: &[Wanted],
    keep: &mut dyn FnMut(&Row) -> Result<bool>,
) -> Result<Table> {
    let taken = declared.iter().map(|wanted| sheet.column(wanted)).collect::<Result<Vec<_>>>()?;
    let others = sheet.other_columns(&taken)?;
    let mut kinds = vec![None; others.len()];
    if !others.is_empty() {
        sheet.for_each(&mut |row| {
            for (kind, &column) in kinds.iter_mut().zip(&others) {
                *kind = match (*kind, kind_of(row.record.get(column))) {
                    (Some(Kind::Int), Some(Kind::Float)) | (Some(Kind::Float), Some(Kind::Int)) => {
                        Some(Kind::Float)
                    }
                    (Some(earlier), Some(this)) if earlier != this => Some(Kind::Text),
                    (earlier, this) => earlier.or(this),
                };
            }
            Ok(())
        })?;
    }
    let inferred = others.iter().zip(kinds).map(|(&column, kind)| {
        (column, Wanted::new(&sheet.names()[column], kind.unwrap_or(Kind::Float).into()))
    });
    let mut columns: Vec<(usize, Wanted)> =
        taken.into_iter().zip(declared.iter().copied()).chain(inferred).collect();
    columns.sort_by_key(|&(column, _)| column);
    let wanted: Vec<Wanted> = columns.into_iter().map(|(_, wanted)| wanted).collect();
    Ok(sheet.read_where(&wanted, keep)?.table)
}

/// The narrowest kind that holds a value exactly as it is written; none if the value is missing.
fn kind_of(value: Value) -> Option<Kind> {
    let text = match value {
        Value::Empty => return None,
        Value::Int(_) => return Some(Kind::Int),
        Value::Float(_) => return Some(Kind::Float),
        Value::Date(_) => return Some(Kind::Date),
        Value::Text(_) => value.shown(),
    };
    Some(match text.as_bytes() {
        [b'0', b'0'..=b'9', ..] => Kind::Text,
        _ if text.parse::<i64>().is_ok() => Kind::Int,
        _ if is_missing(&text) => return None,
        bytes if fast_float2::parse::<f64, _>(bytes).is_ok() => Kind::Float,
        [_, _, _, _, b'-', _, _, b'-', _, _] if text.parse::<jiff::civil::Date>().is_ok() => Kind::Date,
        _ => Kind::Text,
    })
}
