//! Numbers as people write them, and the markers that stand for none.

use super::dialect::DecimalMark;

const MISSING: [&str; 23] = [
    "NA", "N/A", "N.A.", "NaN", "NaT", "<NA>", "null", "None", "missing", "\\N", ".", "..", "-", "--",
    "\u{2013}", "\u{2014}", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!",
];

/// Whether text in a column of numbers or dates stands for no value.
pub fn is_missing(text: &str) -> bool {
    // Stata and SAS number their missing values `.a` to `.z`.
    matches!(text.as_bytes(), [b'.', letter] if letter.is_ascii_alphabetic())
        || MISSING.iter().any(|marker| marker.eq_ignore_ascii_case(text))
}

/// Whether a plain number such as `1.234` could be a whole one with a point after its thousands.
#[inline]
pub fn may_be_grouped(text: &[u8]) -> bool {
    let text = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    matches!(text, [b'1'..=b'9', rest @ .., b'.', _, _, _] if rest.len() <= 2)
}

/// The number that `text` spells with this decimal mark, allowing for grouped thousands, a currency or percent
/// sign, and an accountant's minus.
pub fn parse(text: &str, mark: DecimalMark) -> Option<f64> {
    let bare = |text: &'_ str| text.trim_matches(|c: char| c.is_whitespace() || "$€£".contains(c)).to_owned();
    let text = bare(&text.replace(['\u{2212}', '\u{2013}'], "-"));
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negated = bracketed.or(text.strip_prefix('-')).or(text.strip_suffix('-'));
    let unsigned = bare(negated.or(text.strip_prefix('+')).unwrap_or(&text));
    let (figures, exponent) = match (unsigned.strip_suffix('%'), unsigned.split_once(['e', 'E'])) {
        (Some(percent), _) => (percent.trim_end(), "-2"),
        (None, Some(parts)) => parts,
        (None, None) => (unsigned.as_str(), "0"),
    };
    let (point, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (units, fraction) = figures.split_once(point).unwrap_or((figures, ""));
    let groups: Vec<&str> = units.split([other, ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}']).collect();
    let well_grouped = groups.len() == 1
        || ((1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3));
    let units = groups.concat();
    if !well_grouped || !units.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let size: f64 = fast_float2::parse(format!("{units}.{fraction}e{exponent}")).ok()?;
    Some(if negated.is_some() { -size } else { size })
}

/// The only decimal mark with which `text` is a number, if there is just one.
pub fn only_mark(text: &str) -> Option<DecimalMark> {
    if !text.contains(['.', ',']) {
        return None;
    }
    match (parse(text, DecimalMark::Point), parse(text, DecimalMark::Comma)) {
        (Some(_), None) => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// The whole number that an identifier spells, as programs that took it for a quantity write it: `0007`, `7.0`,
/// `10,001` or R's `1e+05`. A CUSIP such as `12345E10` spells none.
pub fn identifier(text: &str, mark: DecimalMark) -> Option<i64> {
    /// From here on a spreadsheet's exponent form has lost digits.
    const EXACT_BELOW: i64 = 1_000_000_000;
    digits(text.strip_suffix(".0").unwrap_or(text).as_bytes()).or_else(|| {
        let is_figure = |c: Option<char>| c.is_some_and(|c| c.is_ascii_digit());
        let is_bare = is_figure(text.chars().next()) && is_figure(text.chars().last());
        let is_code = text.chars().all(char::is_alphanumeric);
        parse(text, mark).filter(|_| is_bare && !is_code).and_then(whole).filter(|&id| id < EXACT_BELOW)
    })
}

/// The value of nothing but digits.
#[inline]
pub fn digits(text: &[u8]) -> Option<i64> {
    let add = |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
    if (1..=18).contains(&text.len()) { text.iter().try_fold(0, add) } else { None }
}

/// A float that is exactly a whole number, as one.
pub fn whole(value: f64) -> Option<i64> {
    (value.fract() == 0.0 && value.abs() <= (1_u64 << 53) as f64).then_some(value as i64)
}
