//! One row of a file as it is stored, before anything is made of it.

use std::borrow::Cow;
use std::ops::ControlFlow;

use csv::ByteRecord;
use jiff::civil::Date;

use crate::error::Result;

/// Is handed each record with its line, counted from 1.
pub type Visit<'a> = &'a mut dyn FnMut(u64, Record) -> Result<ControlFlow<()>>;

/// A cell of a format that has types.
#[derive(Clone, Debug, Default)]
pub enum Stored {
    #[default]
    Empty,
    Text(Box<[u8]>),
    Int(i64),
    Float(f64),
    Date(Date),
}

/// A cell of any format. Text is trimmed, and never empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Empty,
    Text(&'a [u8]),
    Int(i64),
    Float(f64),
    Date(Date),
}

impl<'a> Value<'a> {
    #[inline]
    fn text(bytes: &'a [u8]) -> Self {
        match bytes {
            [] => Self::Empty,
            [b'#'..=b'~', .., b'#'..=b'~'] | [b'#'..=b'~'] => Self::Text(bytes),
            _ => Self::padded(bytes),
        }
    }

    fn padded(bytes: &'a [u8]) -> Self {
        let padding = |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}' | '\u{1a}');
        let trimmed = str::from_utf8(bytes).map_or(bytes.trim_ascii(), |text| {
            // Quotes that follow a space reach here as part of the field.
            let bare = text.trim_matches(padding);
            let inside = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            inside.filter(|_| text.starts_with(' ')).unwrap_or(bare).as_bytes()
        });
        if trimmed.is_empty() { Self::Empty } else { Self::Text(trimmed) }
    }

    /// The value as it would be typed.
    pub fn shown(self) -> Cow<'a, str> {
        match self {
            Self::Empty => "".into(),
            Self::Text(bytes) => String::from_utf8_lossy(bytes),
            Self::Int(value) => value.to_string().into(),
            Self::Float(value) => value.to_string().into(),
            Self::Date(value) => value.to_string().into(),
        }
    }
}

/// A row of text fields or of typed cells.
#[derive(Clone, Copy)]
pub enum Record<'a> {
    Fields(&'a ByteRecord),
    Cells(&'a [Stored]),
}

impl<'a> Record<'a> {
    pub fn width(self) -> usize {
        match self {
            Self::Fields(fields) => fields.len(),
            Self::Cells(cells) => cells.len(),
        }
    }

    #[inline]
    pub fn get(self, column: usize) -> Value<'a> {
        match self {
            Self::Fields(fields) => Value::text(fields.get(column).unwrap_or_default()),
            Self::Cells(cells) => match cells.get(column) {
                None | Some(Stored::Empty) => Value::Empty,
                Some(Stored::Text(bytes)) => Value::text(bytes),
                Some(&Stored::Int(value)) => Value::Int(value),
                Some(&Stored::Float(value)) => Value::Float(value),
                Some(&Stored::Date(value)) => Value::Date(value),
            },
        }
    }

    pub fn values(self) -> impl Iterator<Item = Value<'a>> {
        (0..self.width()).map(move |column| self.get(column))
    }

    /// Whether nothing is written in this column or after it.
    pub fn is_blank_from(self, first: usize) -> bool {
        (first..self.width()).all(|column| self.get(column) == Value::Empty)
    }
}

/// Text from a file, made short and safe to print.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut short: String =
        text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(LONGEST).is_some() {
        short.push_str("...");
    }
    short
}
