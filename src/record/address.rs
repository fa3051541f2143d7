//! The one address of anything that can be cited.
//!
//! | Address | Names |
//! | --- | --- |
//! | `params.seed` | a parameter |
//! | `forecast`, `fit[a]`, `forecast@grid_narrow` | a stage, a branch, a stage under a variant |
//! | `forecast.trees`, `forecast.trees.0` | a setting, or a part of one |
//! | `evaluate.ew.sharpe` | a metric |
//! | `portfolios.spread` | an output |
//! | `portfolios.spread[year=2021]`, `portfolios.spread.ew` | some rows, or a column |
//! | `portfolios.spread[month=202107].ew` | a cell |
//!
//! A name or a key that holds punctuation is written as a JSON string: `[signal="a,b"]`.

use std::fmt;
use std::str::FromStr;

use super::Json;
use crate::error::{Error, Result};

/// An address, taken apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    /// A [`Stage::name`], or `params`.
    pub stage: String,
    /// A setting, a metric or an output; empty for the stage itself.
    pub name: String,
    /// The column and value of each key that picks rows.
    pub keys: Vec<(String, String)>,
    /// The column after the keys.
    pub column: Option<String>,
}

impl Address {
    pub fn new(stage: &str, name: &str) -> Self {
        Self { stage: stage.to_owned(), name: name.to_owned(), ..Self::default() }
    }

    /// Only the rows that have `value` in `column`.
    #[must_use]
    pub fn key(mut self, column: &str, value: impl fmt::Display) -> Self {
        self.keys.push((column.to_owned(), value.to_string()));
        self
    }

    #[must_use]
    pub fn column(self, column: &str) -> Self {
        Self { column: Some(column.to_owned()), ..self }
    }

    fn parse(text: &str) -> Option<Self> {
        let mut depth = 0;
        let stage_end = text.find(|c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            c == '.' && depth == 0
        });
        let Some(stage_end) = stage_end else { return (!text.is_empty()).then(|| Self::new(text, "")) };
        let (name, mut rest) = word(&text[stage_end + 1..], &['['])?;
        let mut address = Self::new(&text[..stage_end], &name);
        if rest.starts_with('[') {
            while !rest.starts_with(']') {
                let (column, after) = word(rest.strip_prefix(['[', ','])?, &['=', ',', ']'])?;
                let (value, after) = word(after.strip_prefix('=')?, &[',', ']'])?;
                address.keys.push((column, value));
                rest = after;
            }
            rest = &rest[1..];
        }
        if !rest.is_empty() {
            address.column = Some(rest.strip_prefix('.')?.to_owned());
        }
        (!name.is_empty()).then_some(address)
    }
}

/// The bare or quoted word that `text` starts with, and the rest.
fn word<'t>(text: &'t str, stops: &[char]) -> Option<(String, &'t str)> {
    let text = text.trim_start();
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let word = strings.next()?.ok()?;
        return Some((word, text[strings.byte_offset()..].trim_start()));
    }
    let (word, rest) = text.split_at(text.find(stops).unwrap_or(text.len()));
    Some((word.trim_end().to_owned(), rest))
}

fn write_word(f: &mut fmt::Formatter, word: &str) -> fmt::Result {
    if word.contains(|c: char| "[]=,\"".contains(c) || c.is_control()) || word.trim() != word {
        write!(f, "{}", Json::from(word))
    } else {
        f.write_str(word)
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.trim_start()).ok_or_else(|| {
            Error::usage(
                format!("`{text}` is not an address"),
                "write STAGE.NAME for a setting, metric or output, or STAGE.OUTPUT[COLUMN=VALUE].COLUMN for a cell",
            )
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.stage)?;
        if !self.name.is_empty() {
            f.write_str(".")?;
            write_word(f, &self.name)?;
        }
        for (index, (column, value)) in self.keys.iter().enumerate() {
            f.write_str(if index == 0 { "[" } else { "," })?;
            write_word(f, column)?;
            f.write_str("=")?;
            write_word(f, value)?;
        }
        f.write_str(if self.keys.is_empty() { "" } else { "]" })?;
        self.column.iter().try_for_each(|column| write!(f, ".{column}"))
    }
}
