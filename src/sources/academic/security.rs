//! What CRSP's files say a security is, in the legacy codes or in those of the CIZ format.

use crate::error::Result;
use crate::sources::tabular::{Reading, Row, Sheet, Wanted};

pub const PERMNO: Wanted = Wanted::new("permno", Reading::Int).or(&["id", "lpermno"]).filled();

/// The values of CIZ's columns that together make a share code of 10 or 11.
const CIZ_COMMON: [(&str, &[&str]); 5] = [
    ("sharetype", &["NS"]),
    ("securitytype", &["EQTY"]),
    ("securitysubtype", &["COM"]),
    ("usincflg", &["Y"]),
    ("issuertype", &["ACOR", "CORP"]),
];

/// A security at one time. What a file does not say is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Security {
    pub is_common: Option<bool>,
    pub sic: Option<i64>,
}

/// Where a file describes its securities.
pub struct SecurityColumns {
    share_code: Option<usize>,
    ciz: Vec<(usize, &'static [&'static str])>,
    sic: Option<usize>,
}

impl SecurityColumns {
    pub fn of(sheet: &Sheet) -> Self {
        Self {
            share_code: sheet.named("shrcd"),
            ciz: CIZ_COMMON.iter().filter_map(|&(name, values)| Some((sheet.named(name)?, values))).collect(),
            sic: sheet.named("siccd").or(sheet.named("sic")),
        }
    }

    pub fn read(&self, row: &Row) -> Result<Security> {
        let mut is_common = coded(row, self.share_code)?.map(|code| code == 10.0 || code == 11.0);
        for &(column, values) in &self.ciz {
            let text = row.text(column)?;
            if !text.is_empty() {
                is_common = Some(
                    is_common != Some(false) && values.iter().any(|value| value.eq_ignore_ascii_case(&text)),
                );
            }
        }
        Ok(Security { is_common, sic: coded(row, self.sic)?.filter(|&sic| sic > 0.0).map(|sic| sic as i64) })
    }
}

/// A row's permno, which it must have.
pub fn permno(row: &Row, column: usize) -> Result<i64> {
    row.whole(column)?.ok_or_else(|| row.unfilled(column))
}

/// A finite number. CRSP's exports write a single letter for each reason why there is none.
pub fn coded(row: &Row, column: Option<usize>) -> Result<Option<f64>> {
    let Some(column) = column else { return Ok(None) };
    if matches!(row.text(column)?.as_bytes(), [letter] if letter.is_ascii_alphabetic()) {
        return Ok(None);
    }
    Ok(Some(row.number(column)?).filter(|value| value.is_finite()))
}
