//! A table whose header has been found, and the conventions that its own values show.

use std::cell::OnceCell;
use std::fmt::Display;
use std::ops::ControlFlow;

use itertools::Itertools;

use super::date::{self, Spelling};
use super::dialect::{DateOrder, DecimalMark, Dialect};
use super::header::{self, Header, Part, Reading, Wanted};
use super::number;
use super::record::{Record, Value, Visit, excerpt};
use super::row::Row;
use super::source::Source;
use crate::error::{Error, Result};

/// The column by which a table says that it is made up.
pub const SIMULATED: &str = "simulated";

/// An open table. Each pass over it reads the file again, in bounded memory.
pub struct Sheet {
    pub(super) source: Source,
    pub(super) dialect: Dialect,
    pub(super) header: Header,
    layout: usize,
    /// Looked for only once a number needs it.
    pub(super) decimal: OnceCell<Option<DecimalMark>>,
    /// Looked for only once a date needs them.
    orders: OnceCell<Vec<DateOrder>>,
}

impl Sheet {
    /// Finds the header that names these columns.
    pub fn open(source: Source, dialect: &Dialect, wanted: &[Wanted]) -> Result<Self> {
        Self::open_any(source, dialect, &[wanted])
    }

    /// Finds a header that names the columns of one of these layouts, which are tried in order on each row.
    pub fn open_any(source: Source, dialect: &Dialect, layouts: &[&[Wanted]]) -> Result<Self> {
        let (source, format) = source.unpack(dialect.sheet.as_deref())?;
        let (header, layout) = header::find(&source, format, dialect, layouts)?;
        let decimal = dialect.decimal.map_or_else(OnceCell::new, |mark| Some(mark).into());
        Ok(Self { source, dialect: dialect.clone(), header, layout, decimal, orders: OnceCell::new() })
    }

    /// What the file is called in messages.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// The columns' names as the file has them. One without a name is empty.
    pub fn names(&self) -> &[String] {
        &self.header.names
    }

    /// The line that holds the names.
    pub fn header_line(&self) -> u64 {
        self.header.line
    }

    /// Whether the table says that it is made up, by having a column named `simulated`.
    pub fn is_simulated(&self) -> bool {
        self.named(SIMULATED).is_some()
    }

    /// Which of the layouts given to [`Self::open_any`] was found.
    pub fn layout(&self) -> usize {
        self.layout
    }

    /// Where a column is, if the file has it.
    pub fn find(&self, wanted: &Wanted) -> Result<Option<usize>> {
        match self.header.matches(wanted, &self.dialect)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, second, ..] => Err(self.repeated_name(first, second)),
        }
    }

    /// The first column of this name, whatever the setting `columns` says.
    pub fn named(&self, name: &str) -> Option<usize> {
        self.header.matches(&Wanted::new(name, Reading::Text), &Dialect::default()).first().copied()
    }

    /// Where a column is that the file must have.
    pub fn column(&self, wanted: &Wanted) -> Result<usize> {
        self.find(wanted)?.ok_or_else(|| self.header.no_column(&self.source, wanted, &self.dialect))
    }

    /// The columns that have a name and are not among `taken`. No two of them may have the same.
    pub fn other_columns(&self, taken: &[usize]) -> Result<Vec<usize>> {
        let names = self.names();
        // pandas calls its own row numbers `Unnamed: 0` once it has read them back.
        let named = |&column: &usize| !names[column].is_empty() && !names[column].starts_with("Unnamed: ");
        let others: Vec<usize> = (0..names.len()).filter(named).filter(|c| !taken.contains(c)).collect();
        let by_name = others.iter().copied().sorted_by_key(|&column| &names[column]);
        match by_name.tuple_windows().find(|&(a, b)| names[a] == names[b]) {
            Some((first, second)) => Err(self.repeated_name(first, second)),
            None => Ok(others),
        }
    }

    /// Hands each row that has something in it to `visit`.
    pub fn for_each(&self, visit: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()> {
        let width = self.names().len();
        self.scan(&mut |line, record| {
            let fits = match record {
                Record::Fields(fields) => fields.len() >= width && record.is_blank_from(width),
                Record::Cells(_) => true,
            };
            if !fits {
                return Err(self.misshapen(line, record));
            }
            visit(&Row { sheet: self, record, line }).map(ControlFlow::Continue)
        })
    }

    /// A fault at a line of the file.
    pub fn error(&self, line: u64, cause: impl Display, remedy: impl Display) -> Error {
        Error::input(self.header.part.place(&self.source, line), cause, remedy)
    }

    /// A fault in the header.
    pub fn header_error(&self, cause: impl Display, remedy: impl Display) -> Error {
        self.error(self.header.line, cause, remedy)
    }

    /// The error for a file with nothing below its header.
    pub fn no_rows(&self) -> Error {
        self.header_error("there are no rows below the header", "download or save the file again")
    }

    /// The decimal mark of the first row whose numbers show one.
    pub(super) fn decimal_mark(&self) -> Result<Option<DecimalMark>> {
        if let Some(&mark) = self.decimal.get() {
            return Ok(mark);
        }
        let mut mark = None;
        self.scan(&mut |_, record| {
            let texts = record.values().filter(|value| matches!(value, Value::Text(_)));
            mark = texts.filter_map(|value| number::only_mark(&value.shown())).all_equal_value().ok();
            Ok(if mark.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(*self.decimal.get_or_init(|| mark))
    }

    /// The orders of day, month and year that the file's dates leave open.
    pub(super) fn date_orders(&self) -> Result<&[DateOrder]> {
        if let Some(orders) = self.orders.get() {
            return Ok(orders);
        }
        let mut orders = vec![DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
        self.scan(&mut |_, record| {
            for value in record.values() {
                if let Value::Text(text) = value
                    && let Some(Spelling::Figures(figures)) = date::parse(text)
                    && orders.iter().any(|&order| figures.read(order).is_some())
                {
                    orders.retain(|&order| figures.read(order).is_some());
                }
            }
            Ok(if orders.len() == 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(self.orders.get_or_init(|| orders))
    }

    fn scan(&self, visit: Visit) -> Result<()> {
        self.header.part.scan(&self.source, &mut |line, record| {
            let skipped = line <= self.header.line || record.is_blank_from(0);
            if skipped { Ok(ControlFlow::Continue(())) } else { visit(line, record) }
        })
    }

    fn repeated_name(&self, first: usize, second: usize) -> Error {
        let name = excerpt(&self.names()[second]);
        let cause = format!("columns {} and {} are both named `{name}`", first + 1, second + 1);
        self.header_error(cause, "rename or remove one of them")
    }

    fn misshapen(&self, line: u64, record: Record) -> Error {
        let (found, wanted) = (record.width(), self.names().len());
        let start = excerpt(&record.values().map(Value::shown).join(","));
        let remedy = match self.header.part {
            _ if found < wanted => {
                "complete the row or remove it; if it is the last, the file may be cut short"
            }
            Part::Separated(b',') => {
                "name every column, and put quotes around a value that has a comma in it"
            }
            _ => "name every column, and put quotes around a value that has the separator in it",
        };
        let fields = crate::error::counted(found, "field");
        self.error(line, format!("the row `{start}` has {fields}, but the header has {wanted}"), remedy)
    }
}
