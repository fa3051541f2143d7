//! Days, months and years as people write them.

use jiff::civil::{Date, date};

use super::dialect::DateOrder;
use super::number::digits;
use crate::finance::calendar::month_of;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Spreadsheet serial numbers of 1970 to 2064. Smaller ones could as well be the days of SAS, Stata or R.
const CLEARLY_SERIAL: std::ops::Range<i64> = 25_569..60_000;

/// A time, as exactly as a file gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Year(i32),
    /// `YYYYMM`.
    Month(i64),
    Day(Date),
}

impl When {
    /// The month as `YYYYMM`, unless only the year is known.
    pub fn month(self) -> Option<i64> {
        match self {
            Self::Year(_) => None,
            Self::Month(month) => Some(month),
            Self::Day(day) => Some(month_of(day)),
        }
    }

    pub fn year(self) -> i32 {
        match self {
            Self::Year(year) => year,
            Self::Month(month) => (month / 100) as i32,
            Self::Day(day) => day.year().into(),
        }
    }
}

/// What one cell says of a time.
#[derive(Clone, Copy, Debug)]
pub enum Spelling {
    Clear(When),
    Figures(Figures),
    /// A count of days from an unknown start.
    Serial(i64),
}

/// Three numbers whose order only the rest of the file can tell.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    parts: [Number; 3],
    pub dotted: bool,
}

impl Figures {
    pub fn read(self, order: DateOrder) -> Option<When> {
        let [first, second, third] = self.parts;
        match order {
            DateOrder::DayFirst => day(third.year()?, second.value, first.value),
            DateOrder::MonthFirst => day(third.year()?, first.value, second.value),
            DateOrder::YearFirst => day(first.year()?, second.value, third.value),
            DateOrder::Spreadsheet => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Number {
    value: i64,
    width: usize,
}

impl Number {
    /// Two digits are read as spreadsheets read them: 1930 to 2029.
    fn year(self) -> Option<i64> {
        match self.width {
            4 => Some(self.value),
            2 => Some(self.value + if self.value < 30 { 2000 } else { 1900 }),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
enum Token {
    Number(Number),
    Month(i64),
}

/// Reads a cell of text. A time of day and its zone are ignored.
#[inline]
pub fn parse(text: &[u8]) -> Option<Spelling> {
    if let [_, _, _, _, b'-', _, _, b'-', _, _] = text
        && let (Some(y), Some(m), Some(d)) = (digits(&text[..4]), digits(&text[5..7]), digits(&text[8..]))
    {
        return day(y, m, d).map(Spelling::Clear);
    }
    digits(text.strip_suffix(b".0").unwrap_or(text)).map_or_else(|| parse_words(text), from_number)
}

/// Reads `YYYY`, `YYYYMM`, `YYYYMMDD` or a serial number.
pub fn from_number(number: i64) -> Option<Spelling> {
    let when = match number {
        1_700..2_300 => Some(When::Year(number as i32)),
        _ if CLEARLY_SERIAL.contains(&number) => from_serial(number),
        1..100_000 => return Some(Spelling::Serial(number)),
        170_000..230_000 => month(number / 100, number % 100),
        _ => day(number / 10_000, number / 100 % 100, number % 100),
    };
    when.map(Spelling::Clear)
}

/// The day that a spreadsheet means by a number.
pub fn from_serial(serial: i64) -> Option<When> {
    days_after(date(1899, 12, 30), serial).map(When::Day)
}

pub fn days_after(start: Date, days: i64) -> Option<Date> {
    start.checked_add(jiff::Span::new().try_days(days).ok()?).ok()
}

/// The number of the month that an English name or its abbreviation stands for.
pub fn month_named(word: &[u8]) -> Option<i64> {
    let starts =
        |name: &&str| name.as_bytes().get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    MONTHS.iter().position(starts).filter(|_| word.len() >= 3).map(|index| index as i64 + 1)
}

fn parse_words(text: &[u8]) -> Option<Spelling> {
    let text = match memchr::memchr(b':', text) {
        Some(colon) => &text[..text[..colon].iter().rposition(|byte| !byte.is_ascii_digit())?],
        None => text,
    };
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let mut tokens = Vec::with_capacity(3);
    for run in text.chunk_by(|a, b| class(a) == class(b)) {
        match class(&run[0]) {
            (true, _) => tokens.push(Token::Number(Number { value: digits(run)?, width: run.len() })),
            // Stata writes June 2020 as 2020m6.
            (_, true) if run.eq_ignore_ascii_case(b"m") => {}
            (_, true) => tokens.push(Token::Month(month_named(run)?)),
            _ if run.iter().all(|byte| b" -/.,_".contains(byte)) => {}
            _ => return None,
        }
    }
    let when = match tokens[..] {
        [Token::Number(only)] if only.width == 8 => return from_number(only.value),
        // As a number, 2020.1 may be January or October.
        [Token::Number(_), Token::Number(m)] if m.width == 1 && text.contains(&b'.') => None,
        [Token::Number(y), Token::Number(m)] if y.width == 4 => month(y.value, m.value),
        [Token::Number(m), Token::Number(y)] if y.width == 4 => month(y.value, m.value),
        [Token::Month(m), Token::Number(y)] => month(y.year()?, m),
        [Token::Number(y), Token::Month(m)] if y.width == 4 => month(y.value, m),
        [Token::Number(y), Token::Month(m), Token::Number(d)] if y.width == 4 => day(y.value, m, d.value),
        [Token::Number(d), Token::Month(m), Token::Number(y)]
        | [Token::Month(m), Token::Number(d), Token::Number(y)] => day(y.year()?, m, d.value),
        [Token::Number(y), Token::Number(m), Token::Number(d)] if y.width == 4 => {
            day(y.value, m.value, d.value)
        }
        [Token::Number(a), Token::Number(b), Token::Number(c)] => {
            return Some(Spelling::Figures(Figures { parts: [a, b, c], dotted: text.contains(&b'.') }));
        }
        _ => None,
    };
    when.map(Spelling::Clear)
}

fn month(year: i64, month: i64) -> Option<When> {
    ((1_700..2_300).contains(&year) && (1..=12).contains(&month)).then(|| When::Month(year * 100 + month))
}

#[inline]
fn day(year: i64, month: i64, day: i64) -> Option<When> {
    let year = i16::try_from(year).ok().filter(|year| *year >= 1_000)?;
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok().map(When::Day)
}
