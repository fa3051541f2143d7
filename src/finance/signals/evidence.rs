//! A signal's value, together with the observations that it was computed from.

use jiff::civil::Date;

/// A signal's name, and how it is computed in terms of the roles of its evidence.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub name: &'static str,
    pub formula: &'static str,
}

/// The filing in which a figure was reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Filing<'a> {
    pub filed: Date,
    pub accn: &'a str,
    pub form: &'a str,
}

/// One observation behind a signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evidence<'a> {
    /// Its part in the formula.
    pub role: &'static str,
    /// What its source calls it.
    pub tag: &'static str,
    pub value: f64,
    pub start: Option<Date>,
    pub end: Date,
    /// None for what comes from prices.
    pub filing: Option<Filing<'a>>,
}

impl Evidence<'_> {
    /// Something observed in the market on one day.
    pub fn quoted(role: &'static str, tag: &'static str, value: f64, day: Date) -> Self {
        Self { role, tag, value, start: None, end: day, filing: None }
    }
}

/// A number and what is behind it.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure<'a> {
    pub value: f64,
    pub evidence: Vec<Evidence<'a>>,
}

impl<'a> From<Evidence<'a>> for Figure<'a> {
    fn from(evidence: Evidence<'a>) -> Self {
        Self { value: evidence.value, evidence: vec![evidence] }
    }
}

/// `combine` of two figures, unless either is missing or the result is not finite.
pub fn combined<'a>(
    left: &Option<Figure<'a>>,
    right: &Option<Figure<'a>>,
    combine: fn(f64, f64) -> f64,
) -> Option<Figure<'a>> {
    let (left, right) = (left.as_ref()?, right.as_ref()?);
    let value = combine(left.value, right.value);
    value.is_finite().then(|| Figure { value, evidence: [&left.evidence[..], &right.evidence].concat() })
}
