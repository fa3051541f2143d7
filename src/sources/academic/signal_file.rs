//! One file of firm-level signals: wide or long, and yearly or monthly, of which June's rows are read.

use itertools::Itertools;

use super::spill::{Run, Runs, Spill};
use crate::error::{Error, Result, suggest};
use crate::sources::tabular::{Dialect, Ids, Period, Reading, Row, SIMULATED, Sheet, Source, Wanted};
use crate::table::{Id, Table};

/// The most signals in a panel. The literature's largest has 18,113.
const MOST_SIGNALS: usize = 50_000;

const ID_NAMES: [&str; 7] = ["cik", "permno", "gvkey", "ticker", "symbol", "cusip", "isin"];
pub const ID: Wanted = Wanted::new("id", Reading::Id).or(&ID_NAMES);
const SIGNAL: Wanted =
    Wanted::new("signal", Reading::Text).or(&["signal_name", "variable", "characteristic"]);
const VALUE: Wanted = Wanted::new("value", Reading::Float).or(&["val", "signal_value"]);

/// The keys that the setting `columns` may have.
pub const COLUMNS: [&str; 5] = ["id", "year", "month", "signal", "value"];

/// Finds the header of a file of signals, whose identifiers are in the column `id`.
pub fn open(source: Source, dialect: &Dialect, id: Wanted) -> Result<Sheet> {
    Sheet::open_any(source, dialect, &[&[id, Period::YEAR], &[id, Period::MONTH]]).and_then(|sheet| {
        // A name that the user gave must be there.
        let mapped =
            [Period::MONTH, SIGNAL, VALUE].into_iter().filter(|w| dialect.columns.contains_key(w.name));
        mapped.map(|wanted| sheet.column(&wanted)).collect::<Result<Vec<_>>>().map(|_| sheet)
    })
}

/// A file that has been read, and whose values wait on disk.
pub struct SignalFile<'a> {
    pub sheet: Sheet,
    /// By number. None for a column that turned out to hold no signal.
    pub signals: Vec<Option<String>>,
    /// What every value is multiplied by.
    pub sign: f64,
    /// The latest month of any row, if the file is monthly.
    pub last_month: Option<i64>,
    pub warnings: Vec<String>,
    pub(super) is_long: bool,
    /// By number.
    pub(super) ids: Vec<Id>,
    pub(super) runs: Runs<'a>,
}

impl<'a> SignalFile<'a> {
    /// Reads a file, without the columns or signals named in `ignore`.
    pub fn read(sheet: Sheet, id: Wanted, ignore: &[String], spill: &'a Spill) -> Result<Self> {
        let (id, period) = (sheet.column(&id)?, Period::of(&sheet)?);
        let mut shape = Shape::of(&sheet, [vec![id], period.columns(&sheet)].concat(), ignore)?;
        let (mut ids, mut runs, mut values) = (Ids::default(), Runs::new(spill), Vec::new());
        let (mut has_june, mut last_month, mut infinite) = (Vec::new(), None, 0);
        sheet.for_each(&mut |row| {
            let (id, when) = (ids.read(row, id)?, period.read(row)?);
            has_june.resize(has_june.len().max(id as usize + 1), false);
            last_month = last_month.max(when.month());
            if when.month().is_some_and(|month| month % 100 != 6) {
                return Ok(());
            }
            has_june[id as usize] = true;
            values.clear();
            let first = shape.read(row, &mut values)?;
            for value in values.iter_mut().filter(|value| value.is_infinite()) {
                (*value, infinite) = (f64::NAN, infinite + 1);
            }
            runs.push(when.year(), &Run { line: row.line, id, first, values: &values })
        })?;
        runs.close()?;
        check_junes(&sheet, &has_june)?;

        let is_long = matches!(shape, Shape::Long { .. });
        let (signals, mut warnings) = shape.finish(&sheet, ignore)?;
        if infinite > 0 {
            warnings
                .push(format!("{}: infinite values are read as missing ({infinite} of them)", sheet.name()));
        }
        let ids = Table::new().with("id", ids.finish(&sheet)?).ids("id")?;
        Ok(Self { sheet, signals, sign: 1.0, last_month, warnings, is_long, ids, runs })
    }
}

/// Rows dated by fiscal year end look monthly, and reading June's alone would lose most companies unnoticed.
fn check_junes(sheet: &Sheet, has_june: &[bool]) -> Result<()> {
    let with_june = has_june.iter().filter(|&&has| has).count();
    if has_june.is_empty() {
        return Err(sheet.no_rows());
    }
    if 2 * with_june >= has_june.len() {
        return Ok(());
    }
    let cause = format!(
        "only June's rows of a monthly file are read, and {with_june} of its {} companies have one",
        has_june.len()
    );
    let remedy = "if the file is yearly, give each row the first year by whose 30 June its values were public, \
                  and name that column with the setting `columns: {year: NAME}`";
    Err(sheet.header_error(cause, remedy))
}

enum Shape {
    Wide(Vec<WideColumn>),
    Long { signal: usize, value: usize, names: Ids },
}

struct WideColumn {
    index: usize,
    has_numbers: bool,
    /// The error for its first word or date, which stands if the column has numbers too.
    first_word: Option<Error>,
}

impl Shape {
    fn of(sheet: &Sheet, mut taken: Vec<usize>, ignore: &[String]) -> Result<Self> {
        if let (Some(signal), Some(value)) = (sheet.find(&SIGNAL)?, sheet.find(&VALUE)?) {
            return Ok(Self::Long { signal, value, names: Ids::default() });
        }
        // A number that names a company is no signal.
        for name in ID_NAMES.iter().chain(&["id", "permco", SIMULATED]) {
            taken.extend(sheet.named(name));
        }
        for name in ignore {
            taken.push(sheet.named(name).ok_or_else(|| nothing_to_ignore(sheet, name, sheet.names()))?);
        }
        let columns = sheet.other_columns(&taken)?;
        if columns.len() > MOST_SIGNALS {
            return Err(too_many_signals(sheet));
        }
        Ok(Self::Wide(
            columns
                .into_iter()
                .map(|index| WideColumn { index, has_numbers: false, first_word: None })
                .collect(),
        ))
    }

    /// Adds a row's values, and gives the number of the first one's signal.
    fn read(&mut self, row: &Row, values: &mut Vec<f64>) -> Result<u32> {
        match self {
            Self::Long { signal, value, names } => {
                values.push(row.number(*value)?);
                names.read(row, *signal)
            }
            Self::Wide(columns) => {
                for column in columns {
                    values.push(column.read(row)?);
                }
                Ok(0)
            }
        }
    }

    /// Each signal's name, and warnings about what was passed over.
    fn finish(self, sheet: &Sheet, ignore: &[String]) -> Result<(Vec<Option<String>>, Vec<String>)> {
        let mut warnings = Vec::new();
        let signals: Vec<Option<String>> = match self {
            Self::Long { names, .. } => {
                names.check_letter_case(sheet, "signal", "spell it one way")?;
                let mut signals: Vec<_> = names.texts().iter().map(|name| Some(name.to_string())).collect();
                for name in ignore.iter().unique_by(|name| name.to_lowercase()) {
                    let is_named = |signal: &&mut Option<String>| {
                        signal.as_ref().is_some_and(|signal| signal.eq_ignore_ascii_case(name))
                    };
                    let unknown = || nothing_to_ignore(sheet, name, &names.texts());
                    *signals.iter_mut().find(is_named).ok_or_else(unknown)? = None;
                }
                signals
            }
            Self::Wide(columns) => {
                let name = |column: &WideColumn| sheet.names()[column.index].clone();
                let texts =
                    columns.iter().filter(|column| column.first_word.is_some()).map(name).join("`, `");
                if !texts.is_empty() {
                    warnings.push(format!(
                        "{}: these columns hold no numbers and are left out: `{texts}`",
                        sheet.name()
                    ));
                }
                columns.iter().map(|column| column.first_word.is_none().then(|| name(column))).collect()
            }
        };
        if signals.len() > MOST_SIGNALS {
            return Err(too_many_signals(sheet));
        }
        if let Some(key) = signals.iter().flatten().find(|name| ["id", "year"].contains(&name.as_str())) {
            return Err(sheet.header_error(format!("a signal is named `{key}`"), "rename it"));
        }
        if signals.iter().all(Option::is_none) {
            let remedy = "give a column of numbers for each signal, or the two columns `signal` and `value`";
            return Err(sheet.header_error("the file holds no signal", remedy));
        }
        Ok((signals, warnings))
    }
}

impl WideColumn {
    #[inline]
    fn read(&mut self, row: &Row) -> Result<f64> {
        let value = match row.number(self.index) {
            Ok(value) => value,
            Err(error) if self.has_numbers || !is_word_or_date(row, self.index) => return Err(error),
            Err(error) => {
                self.first_word.get_or_insert(error);
                f64::NAN
            }
        };
        // The tickers TRUE and INF do not make a column one of numbers.
        self.has_numbers =
            self.has_numbers || !(value.is_nan() || row.text(self.index)?.chars().all(char::is_alphabetic));
        if self.has_numbers
            && let Some(error) = self.first_word.take()
        {
            return Err(error);
        }
        Ok(value)
    }
}

fn is_word_or_date(row: &Row, column: usize) -> bool {
    row.text(column).map_or(true, |text| text.contains(char::is_alphabetic)) || row.date(column).is_ok()
}

/// A misspelled name would leave in a column that may know the future.
fn nothing_to_ignore(sheet: &Sheet, name: &str, present: &[impl AsRef<str>]) -> Error {
    sheet.header_error(format!("there is no `{name}` to ignore"), suggest(name, present))
}

fn too_many_signals(sheet: &Sheet) -> Error {
    let remedy = "leave some out, or name the column that holds their names with `columns: {signal: NAME}`";
    sheet.header_error(format!("the file has more than {MOST_SIGNALS} signals"), remedy)
}
