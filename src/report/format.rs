//! How a number is printed.

use serde::Deserialize;

use crate::trace::words::grouped;

/// The filters that print a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// As it is, or to four significant digits if that is shorter.
    #[default]
    Cite,
    /// To two decimals, with commas between thousands.
    Num,
    /// A whole number, with commas between thousands.
    Count,
    /// A decimal as a percentage, to one decimal.
    Pct,
    /// `YYYYMM` in words.
    Month,
}

/// A style with its options.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Format {
    #[serde(skip)]
    pub style: Style,
    pub digits: Option<u8>,
    /// Whether a positive number gets a plus sign.
    pub signed: bool,
}

impl Format {
    pub fn print(self, value: f64) -> String {
        let fixed =
            |value: f64, default: u8| grouped(&format!("{value:.*}", self.digits.unwrap_or(default).into()));
        let size = value.abs();
        let unsigned = match self.style {
            Style::Cite if self.digits.is_none() => natural(size),
            Style::Cite | Style::Num => fixed(size, 2),
            Style::Count => fixed(size, 0),
            Style::Pct => fixed(size * 100.0, 1) + "%",
            Style::Month => month(size).unwrap_or_else(|| natural(size)),
        };
        let is_zero = !unsigned.contains(|c| matches!(c, '1'..='9'));
        let sign = match () {
            () if is_zero => "",
            () if value < 0.0 => "-",
            () if self.signed => "+",
            () => "",
        };
        format!("{sign}{unsigned}")
    }
}

fn natural(size: f64) -> String {
    if size.fract() == 0.0 && size < 1e16 {
        return format!("{size:.0}");
    }
    if !(1e-5..1e16).contains(&size) {
        return format!("{size:.3e}");
    }
    let digits = (3.0 - size.log10().floor()).max(0.0) as usize;
    let (rounded, exact) = (format!("{size:.digits$}"), size.to_string());
    if exact.len() <= rounded.len() { exact } else { rounded }
}

fn month(yyyymm: f64) -> Option<String> {
    let day = jiff::civil::Date::new((yyyymm / 100.0) as i16, (yyyymm % 100.0) as i8, 1).ok()?;
    Some(day.strftime("%B %Y").to_string())
}
