//! The two experiments on a stage's inputs: cutting them off at a day, and rescaling adjusted closes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jiff::civil::Date;
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::dating::{Dates, Dating, applies};
use crate::error::{At, Error, Result};
use crate::finance::calendar::{formation_day, month_of};
use crate::record::{Blob, Blobs, Data, Digest, Dir, File, Json, Origin, TableRef};
use crate::sources::public::packed::{repack, unpack};
use crate::sources::public::{companyfacts, french, global_q, prices};
use crate::sources::tabular::{Dialect, Source, cut_off};
use crate::spec::{Binding, COMMAND_RULE, Stage};
use crate::table::{Cell, Table};

/// The column of back-adjusted closes in a table of returns.
pub const ADJUSTED_CLOSE: &str = "adj_close";

#[derive(Clone, Copy)]
pub enum Experiment {
    /// Every dated input ends on this day.
    CutOff(Date),
    /// Each stock's adjusted closes are multiplied by a power of two, as a later split would do.
    /// That leaves every ratio of two closes exactly as it was.
    Rescale,
}

/// Changes the inputs of one build. The changed files last as long as it does.
pub struct Cutter<'a> {
    experiment: Experiment,
    dates: &'a Dates,
    blobs: &'a dyn Blobs,
    folder: tempfile::TempDir,
    /// What each file became, by its content and dating.
    done: Mutex<HashMap<Digest, Vec<(Blob, PathBuf)>>>,
}

impl<'a> Cutter<'a> {
    pub fn new(
        experiment: Experiment,
        dates: &'a Dates,
        blobs: &'a dyn Blobs,
        scratch: &Path,
    ) -> Result<Self> {
        let folder = fs::create_dir_all(scratch).and_then(|()| tempfile::tempdir_in(scratch)).at(scratch)?;
        Ok(Self { experiment, dates, blobs, folder, done: Mutex::default() })
    }

    /// What a stage is handed in place of `data`.
    pub fn intercept(&self, reader: &Stage, port: &str, binding: &Binding, data: Data) -> Result<Data> {
        if matches!(self.experiment, Experiment::Rescale) && reader.rule.name() != COMMAND_RULE {
            return Ok(data);
        }
        self.data(self.dates.declared(reader, port, binding, &data).as_ref(), data)
    }

    fn data(&self, declared: Option<&Dating>, data: Data) -> Result<Data> {
        Ok(match data {
            Data::Table(table) => Data::Table(self.table(declared, table)?),
            Data::File(file) => match <[File; 1]>::try_from(self.file(declared, &file, true)?) {
                Ok([only]) => Data::File(only),
                Err(members) => Data::Dir(Arc::new(Dir::new(members))),
            },
            Data::Dir(dir) => {
                let files: Vec<_> =
                    dir.files.par_iter().map(|file| self.file(declared, file, false)).collect();
                let files = files.into_iter().collect::<Result<Vec<_>>>()?.concat();
                Data::Dir(Arc::new(Dir { path: dir.path.clone(), glob: dir.glob, ..Dir::new(files) }))
            }
            Data::Many(members) => {
                let member = |(label, member)| Ok((label, self.data(declared, member)?));
                Data::Many(members.into_iter().map(member).collect::<Result<_>>()?)
            }
            Data::Absent(_) => data,
        })
    }

    fn table(&self, declared: Option<&Dating>, table: TableRef) -> Result<TableRef> {
        let has = |name: &str| table.schema.iter().any(|field| field.name == name);
        let changed = match (self.experiment, declared) {
            (Experiment::CutOff(day), Some(Dating::Spells)) => spells_by(self.blobs.table(&table)?, day)?,
            (Experiment::CutOff(day), Some(Dating::Rows(_, columns))) => {
                known_by(&self.blobs.table(&table)?, columns[0].as_deref().unwrap_or_default(), day)?
            }
            (Experiment::Rescale, _) if has(ADJUSTED_CLOSE) && has("id") => {
                let rows = self.blobs.table(&table)?;
                let closes = rows.ids("id")?.into_iter().zip(rows.floats(ADJUSTED_CLOSE)?);
                let closes: Vec<f64> = closes.map(|(id, close)| close * scale_of(&id.to_string())).collect();
                rows.with(ADJUSTED_CLOSE, closes)
            }
            _ => return Ok(table),
        };
        if table.years().is_empty() {
            self.blobs.put_whole_table(&changed)
        } else {
            self.blobs.put_table(&changed)
        }
    }

    /// What a file becomes: itself, another, none, or the members of an archive. One that `is_alone` stays.
    fn file(&self, declared: Option<&Dating>, file: &File, is_alone: bool) -> Result<Vec<File>> {
        let is_cut =
            |dating: &&Dating| !matches!(dating, Dating::Spells | Dating::Hindsight(_) | Dating::Code);
        let Some(dating) = self.dates.of_file(declared, file).filter(is_cut) else {
            return Ok(vec![file.clone()]);
        };
        if declared.is_some() && !applies(dating, file) {
            return Ok(Vec::new());
        }
        let key = Digest::of_json(&(file.blob.digest, &file.name, dating, is_alone));
        let known = self.done.lock().map_err(Error::internal)?.get(&key).cloned();
        let changed = match known {
            Some(changed) => changed,
            None => {
                let paths = self.write(dating, file, is_alone, &self.folder.path().join(key.to_string()))?;
                let hashed = |path: PathBuf| {
                    Digest::of_file(&path).at(&path).map(|(digest, size)| (Blob { digest, size }, path))
                };
                let changed = paths.into_iter().map(hashed).collect::<Result<Vec<_>>>()?;
                self.done.lock().map_err(Error::internal)?.insert(key, changed.clone());
                changed
            }
        };
        let is_archive = changed.len() > 1;
        let as_file = |(index, (blob, disk))| {
            let origin = Origin { shown: file.shown().to_owned(), disk: Some(disk), stamp: None };
            let name = if is_archive { format!("{}.{index}", file.name) } else { file.name.clone() };
            File { name, blob, origin: Some(Arc::new(origin)), ..file.clone() }
        };
        Ok(changed.into_iter().enumerate().map(as_file).collect())
    }

    fn write(&self, dating: &Dating, file: &File, is_alone: bool, to: &Path) -> Result<Vec<PathBuf>> {
        let (shown, bytes) = (file.shown(), || self.blobs.read(file));
        let changed = match (self.experiment, dating) {
            (Experiment::Rescale, Dating::Prices(_)) => rescaled(shown, bytes()?)?,
            (Experiment::CutOff(day), Dating::Prices(layout)) => {
                match prices::file::cut(shown, &bytes()?, &settings(layout)?, day) {
                    Ok(Some(cut)) => cut,
                    _ if is_alone => prices::file::cut_all(shown, &bytes()?, &settings(layout)?, day)?,
                    // The stock was not yet listed or, since the whole build passed, no stage reads this file.
                    Ok(None) | Err(Error::Input { .. }) => return Ok(Vec::new()),
                    Err(error) => return Err(error),
                }
            }
            (Experiment::CutOff(day), Dating::AllPrices(layout)) => {
                prices::file::cut_all(shown, &bytes()?, &settings(layout)?, day)?
            }
            (Experiment::CutOff(day), Dating::Filings) => match companyfacts::cut(shown, &bytes()?, day) {
                // A company that no stage reads is still counted by its file's name.
                Err(Error::Input { .. }) => Vec::new(),
                cut => cut?,
            },
            (Experiment::CutOff(day), Dating::French) => french::cut(shown, &bytes()?, day)?,
            (Experiment::CutOff(day), Dating::GlobalQ) => global_q::cut(shown, &bytes()?, day)?,
            (Experiment::CutOff(day), Dating::Rows(dialect, columns)) => {
                return cut_tables(
                    &Source::path(shown, self.blobs.path(file)?),
                    &settings(dialect)?,
                    columns,
                    day,
                    to,
                );
            }
            _ => bytes()?,
        };
        fs::write(to, changed).at(to).map(|()| vec![to.to_owned()])
    }
}

fn settings<S: DeserializeOwned>(json: &Json) -> Result<S> {
    let none = Json::Object(serde_json::Map::new());
    Deserialize::deserialize(if json.is_null() { &none } else { json }).map_err(Error::internal)
}

/// Cuts a table or, if it is an archive of several and none is named, each of them.
fn cut_tables(
    source: &Source,
    dialect: &Dialect,
    columns: &[Option<String>],
    day: Date,
    to: &Path,
) -> Result<Vec<PathBuf>> {
    let cut = |source: &Source, to: PathBuf| {
        let attempt = |column: &Option<String>| cut_off(source.clone(), dialect, column.as_deref(), day, &to);
        let outcome = columns[1..]
            .iter()
            .fold(attempt(&columns[0]), |outcome, next| outcome.or_else(|_| attempt(next)));
        outcome.map(|_| to)
    };
    match (cut(source, to.to_owned()), source.members()?) {
        (Err(_), members) if members.len() > 1 => members
            .par_iter()
            .enumerate()
            .map(|(index, member)| cut(member, to.with_extension(index.to_string())))
            .collect(),
        (whole, _) => Ok(vec![whole?]),
    }
}

/// The spells as they stood on a day: later ones are unknown, and so is the end of one that was still running.
fn spells_by(spells: Table, day: Date) -> Result<Table> {
    let ends: Vec<Option<Date>> = spells.dates("to")?.iter().map(|to| to.filter(|&to| to <= day)).collect();
    let starts = spells.dates("from")?.to_vec();
    Ok(spells.with("to", ends).filter(|row| starts[row].is_none_or(|from| from <= day)))
}

/// The rows whose `column` is no later than a day. A month counts once it is over, and a year from its 30 June.
fn known_by(table: &Table, column: &str, day: Date) -> Result<Table> {
    let is_known = |cell: Cell| match cell {
        Cell::Date(known) => Some(known <= day),
        Cell::Int(year @ 1000..=9999) => Some(formation_day(year as i32) <= day),
        Cell::Int(month @ 100_001..=999_912) => Some(month <= month_of(day)),
        Cell::Int(known @ 10_000_101..=99_991_231) => {
            Some(known <= month_of(day) * 100 + i64::from(day.day()))
        }
        Cell::Text(text) => text.parse::<Date>().ok().map(|known| known <= day),
        Cell::Missing => Some(false),
        Cell::Int(_) | Cell::Float(_) => None,
    };
    let cells = table.column(column)?;
    let known = (0..table.rows()).map(|row| {
        is_known(cells.cell(row)).ok_or_else(|| {
            let cause =
                format!("`known_at` names the column `{column}`, but `{}` there is no date", cells.cell(row));
            Error::failed(cause, format!("declare it as `{column}: date`, or write it as YYYYMM or YYYY"))
        })
    });
    let known = known.collect::<Result<Vec<bool>>>()?;
    Ok(table.filter(|row| known[row]))
}

/// A power of two from 2 to 256, which differs from stock to stock.
fn scale_of(stock: &str) -> f64 {
    f64::from(2_u16 << (Digest::of(stock.as_bytes()).0[0] % 8))
}

/// One stock's CSV with its adjusted prices rescaled. A file of any other layout comes back as it is.
fn rescaled(shown: &str, bytes: Vec<u8>) -> Result<Vec<u8>> {
    let rewrite = |content: &[u8]| -> Option<Vec<u8>> {
        let (mut reader, mut out) = (csv::Reader::from_reader(content), csv::Writer::from_writer(Vec::new()));
        let header = reader.headers().ok()?.clone();
        let is_adjusted: Vec<bool> =
            header.iter().map(|name| name.to_lowercase().starts_with("adj")).collect();
        out.write_record(&header).ok().filter(|()| is_adjusted.contains(&true))?;
        for record in reader.records() {
            let field = |(text, &is_adjusted): (&str, &bool)| match text.parse::<f64>() {
                Ok(price) if is_adjusted => (price * scale_of(shown)).to_string(),
                _ => text.to_owned(),
            };
            out.write_record(record.ok()?.iter().zip(&is_adjusted).map(field)).ok()?;
        }
        out.into_inner().ok()
    };
    match rewrite(&unpack(shown, &bytes)?) {
        Some(content) => repack(shown, &bytes, content),
        None => Ok(bytes),
    }
}
