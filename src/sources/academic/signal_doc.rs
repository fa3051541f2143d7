//! `SignalDoc.csv`, in which Open Source Asset Pricing lists its signals.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::sources::tabular::{Dialect, Reading, Sheet, Source, Wanted};

const ACRONYM: Wanted = Wanted::new("acronym", Reading::Text).or(&["signalname"]).filled();
const CATEGORY: Wanted = Wanted::new("cat.signal", Reading::Text);
const SIGN: Wanted = Wanted::new("sign", Reading::Float);

/// Each predictor's sign: 1 if a higher value means a higher expected return, else -1. Placebos are left out.
pub fn predictor_signs(source: Source) -> Result<BTreeMap<String, f64>> {
    let sheet = Sheet::open(source, &Dialect::default(), &[ACRONYM, CATEGORY, SIGN])?;
    let (acronym, category, sign) = (sheet.column(&ACRONYM)?, sheet.column(&CATEGORY)?, sheet.column(&SIGN)?);
    let mut signs = BTreeMap::new();
    sheet.for_each(&mut |row| {
        if !row.text(category)?.eq_ignore_ascii_case("predictor") {
            return Ok(());
        }
        let value = row.number(sign)?;
        if value.abs() != 1.0 {
            return Err(row.error(sign, "is neither 1 nor -1", "give every predictor its sign"));
        }
        match signs.insert(row.text(acronym)?.into_owned(), value) {
            Some(_) => Err(row.error(acronym, "is listed twice", "keep one row for each signal")),
            None => Ok(()),
        }
    })?;
    if signs.is_empty() {
        return Err(sheet.header_error("no signal is listed as a predictor", "download the file again"));
    }
    Ok(signs)
}
