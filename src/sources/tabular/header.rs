//! Finds the row that names the wanted columns, whatever is written above it and however it is separated.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use itertools::Itertools;

use super::dialect::Dialect;
use super::record::{Visit, excerpt};
use super::source::{Format, Source};
use super::{columnar, delimited, workbook};
use crate::error::{Error, Result, nearest, suggest};
use crate::table::Kind;

/// How many rows with something in them are searched for the header.
const ROWS_SEARCHED: usize = 100;
const MOST_COLUMNS: usize = 200_000;

/// What is made of a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Int,
    Float,
    /// As written: `NA` is text like any other.
    Text,
    Date,
    /// A month or a day in it, as the whole number `YYYYMM`.
    Month,
    /// Whole numbers if all of them are, else text. Never missing.
    Id,
}

impl From<Kind> for Reading {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Float => Self::Float,
            Kind::Text => Self::Text,
            Kind::Date => Self::Date,
        }
    }
}

/// A column to look for. Names match without regard to letter case, spaces and punctuation.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// Its name in the table that is read, and in the setting `columns`.
    pub name: &'a str,
    pub reading: Reading,
    aliases: &'a [&'a str],
    pub(super) optional: bool,
    pub(super) filled: bool,
}

impl<'a> Wanted<'a> {
    pub const fn new(name: &'a str, reading: Reading) -> Self {
        Self { name, reading, aliases: &[], optional: false, filled: false }
    }

    /// Other names that it goes by, best first. An empty one stands for a first column without a name.
    #[must_use]
    pub const fn or(self, aliases: &'a [&'a str]) -> Self {
        Self { aliases, ..self }
    }

    /// A column that the file need not have. The table that is read then lacks it too.
    #[must_use]
    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// A column that must have a value in every row.
    #[must_use]
    pub const fn filled(self) -> Self {
        Self { filled: true, ..self }
    }

    /// The names to look for: the user's alone, if given.
    fn spellings(&self, dialect: &'a Dialect) -> Vec<&'a str> {
        match dialect.columns.get(self.name) {
            Some(mapped) => vec![mapped],
            None => std::iter::once(self.name).chain(self.aliases.iter().copied()).collect(),
        }
    }
}

/// A name without its letter case, spaces and punctuation.
pub fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// One way to take records from a source.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Separated(u8),
    Worksheet(String),
    Parquet,
}

impl Part {
    pub fn scan(&self, source: &Source, visit: Visit) -> Result<()> {
        match self {
            Self::Separated(separator) => delimited::scan(source, *separator, visit),
            Self::Worksheet(name) => workbook::scan(source, name, visit),
            Self::Parquet => columnar::scan(source, visit),
        }
    }

    /// A place in the source, for messages.
    pub fn place(&self, source: &Source, line: u64) -> String {
        match self {
            Self::Separated(_) => format!("{}:{line}", source.name),
            Self::Worksheet(sheet) => format!("{}, sheet `{sheet}`, row {line}", source.name),
            Self::Parquet if line == 0 => source.name.clone(),
            Self::Parquet => format!("{}, row {line}", source.name),
        }
    }
}

/// A row taken as the names of the columns.
#[derive(Clone, Debug)]
pub struct Header {
    pub part: Part,
    pub line: u64,
    /// Up to the last column that has a name.
    pub names: Vec<String>,
    folded: Vec<String>,
}

impl Header {
    fn new(part: &Part, line: u64, mut names: Vec<String>) -> Self {
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        Self { part: part.clone(), line, folded: names.iter().map(|name| fold(name)).collect(), names }
    }

    /// The columns that have the best of a wanted column's names. An exact spelling beats a loose one.
    pub fn matches(&self, wanted: &Wanted, dialect: &Dialect) -> Vec<usize> {
        let named = |spelling: &str| -> Vec<usize> {
            if spelling.is_empty() {
                return self.names.iter().take(1).positions(String::is_empty).collect();
            }
            let exact: Vec<usize> = self.names.iter().positions(|name| name == spelling).collect();
            let folded = fold(spelling);
            if exact.is_empty() && !folded.is_empty() {
                self.folded.iter().positions(|name| *name == folded).collect()
            } else {
                exact
            }
        };
        wanted.spellings(dialect).into_iter().map(named).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The error for a column that is not here.
    pub fn no_column(&self, source: &Source, wanted: &Wanted, dialect: &Dialect) -> Error {
        let spellings = wanted.spellings(dialect);
        let named =
            spellings.iter().filter(|name| !name.is_empty()).map(|name| format!("`{name}`")).join(" or ");
        let cause =
            format!("no column is named {named}; the header reads `{}`", excerpt(&self.names.join(",")));
        let guess = spellings.iter().find_map(|spelling| nearest(spelling, &self.names));
        let remedy = format!(
            "rename the column, or give its name with the setting `columns: {{{}: {}}}`",
            wanted.name,
            guess.map_or("NAME".to_owned(), |name| excerpt(name))
        );
        Error::input(self.part.place(source, self.line), cause, remedy)
    }

    /// The columns of a layout that must be here and are not.
    fn lacks<'w>(&self, layout: &'w [Wanted], dialect: &Dialect) -> Vec<&'w Wanted<'w>> {
        let needed = |wanted: &&Wanted| !wanted.optional || dialect.columns.contains_key(wanted.name);
        layout.iter().filter(needed).filter(|wanted| self.matches(wanted, dialect).is_empty()).collect()
    }
}

/// The first row that holds one of the layouts, and which layout that is.
pub fn find(
    source: &Source,
    format: Format,
    dialect: &Dialect,
    layouts: &[&[Wanted]],
) -> Result<(Header, usize)> {
    let mut search = Search { source, dialect, layouts, closest: None };
    let (mut found, mut first_error) = (Vec::new(), None);
    let any_row_will_do = layouts.iter().all(|layout| layout.iter().all(|wanted| wanted.optional));
    for part in parts(source, format, dialect)? {
        match search.through(&part) {
            Ok(Some(header)) if format == Format::Text && !any_row_will_do => return Ok(header),
            Ok(header) => found.extend(header),
            // Under the wrong separator, sound quotes can look unclosed.
            Err(error) if format == Format::Text => first_error = first_error.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    if format == Format::Text {
        // With no name to go by, the separator is the one that gives the most columns.
        found = found.into_iter().min_by_key(|(header, _)| Reverse(header.names.len())).into_iter().collect();
    }
    if found.len() > 1 {
        let sheets = found.iter().map(|(header, _)| header.part.place(source, header.line)).join("; ");
        let cause = format!("more than one sheet holds such a table ({sheets})");
        return Err(Error::input(&source.name, cause, "name one with the setting `sheet`"));
    }
    found.pop().ok_or_else(|| first_error.unwrap_or_else(|| search.failure()))
}

fn parts(source: &Source, format: Format, dialect: &Dialect) -> Result<Vec<Part>> {
    let sheets = match format {
        Format::Text => return Ok(delimited::SEPARATORS.map(Part::Separated).to_vec()),
        Format::Parquet => return Ok(vec![Part::Parquet]),
        Format::Workbook => workbook::sheet_names(source)?,
    };
    let Some(chosen) = &dialect.sheet else { return Ok(sheets.into_iter().map(Part::Worksheet).collect()) };
    match sheets.iter().find(|sheet| sheet.eq_ignore_ascii_case(chosen)) {
        Some(sheet) => Ok(vec![Part::Worksheet(sheet.clone())]),
        None => {
            Err(Error::input(&source.name, format!("there is no sheet `{chosen}`"), suggest(chosen, &sheets)))
        }
    }
}

struct Search<'a> {
    source: &'a Source,
    dialect: &'a Dialect,
    layouts: &'a [&'a [Wanted<'a>]],
    /// The row most like a header so far, with its merit and the first column that it lacks.
    closest: Option<((isize, usize), Header, &'a Wanted<'a>)>,
}

impl Search<'_> {
    fn through(&mut self, part: &Part) -> Result<Option<(Header, usize)>> {
        let (source, mut found, mut seen) = (self.source, None, 0);
        let mut above = Vec::<Vec<String>>::new();
        part.scan(source, &mut |line, record| {
            if record.width() > MOST_COLUMNS {
                let cause = format!("the row has more than {MOST_COLUMNS} columns");
                return Err(Error::input(part.place(source, line), cause, "save the table in long form"));
            }
            if record.is_blank_from(0) {
                return Ok(ControlFlow::Continue(()));
            }
            let names: Vec<String> = record.values().map(|value| value.shown().into_owned()).collect();
            // Under a header of two levels, pandas names the first column in a row of its own.
            let levels = above.iter().filter(|_| above.len() == 2 && record.is_blank_from(1));
            let levels = levels.filter(|level| level.len() == names.len() && level.len() > 1);
            let mut rows = levels.map(|level| [&names[..1], &level[1..]].concat()).chain([names.clone()]);
            found = rows.find_map(|names| self.judge(Header::new(part, line, names)));
            above.drain(..above.len().saturating_sub(1));
            above.push(names);
            seen += 1;
            let done = found.is_some() || seen == ROWS_SEARCHED || *part == Part::Parquet;
            Ok(if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(found)
    }

    fn judge(&mut self, header: Header) -> Option<(Header, usize)> {
        for (index, layout) in self.layouts.iter().enumerate() {
            let lacking = header.lacks(layout, self.dialect);
            let Some(first) = lacking.first() else { return Some((header, index)) };
            let merit = (-(lacking.len() as isize), header.names.len());
            if self.closest.as_ref().is_none_or(|(best, ..)| merit > *best) {
                self.closest = Some((merit, header.clone(), first));
            }
        }
        None
    }

    fn failure(&self) -> Error {
        let Some((_, header, wanted)) = &self.closest else {
            return Error::input(&self.source.name, "the file is empty", "download or save it again");
        };
        header.no_column(self.source, wanted, self.dialect)
    }
}
