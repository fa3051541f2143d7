//! Stored features joined to their targets, as rows that a model reads a column at a time.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::models::features::{self, Features, ModelError};
use crate::record::{Blobs, ColumnReader, Digest, TableRef};
use crate::table::{Column, Id, Table, YEAR};

/// A seeded share of each year's rows to leave out. A year loses the same rows in every window.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Thinning {
    pub share: f64,
    pub seed: u64,
    pub draw: u64,
}

/// Rows in order of year and id, with signals in order of name.
pub struct Sample {
    names: Vec<String>,
    years: Vec<Year>,
    pub ids: Vec<Id>,
    /// Empty for rows that are to be forecast.
    pub labels: Vec<f64>,
    /// Equal for samples with the same rows, whichever window they are for.
    pub digest: Digest,
}

struct Year {
    year: i32,
    reader: ColumnReader,
    /// Which of the stored rows are used.
    rows: Vec<usize>,
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::failed(error.cause, error.remedy)
    }
}

pub fn signal_names(features: &TableRef) -> Vec<String> {
    let names = features.schema.iter().map(|field| field.name.clone());
    let mut names: Vec<String> = names.filter(|name| name != "id" && name != YEAR).collect();
    names.sort();
    names
}

impl Sample {
    /// With `targets`, the rows that have one, less those that `thinning` leaves out. Without, all rows.
    pub fn open(
        blobs: &dyn Blobs,
        features: &TableRef,
        targets: Option<&TableRef>,
        thinning: Option<Thinning>,
    ) -> Result<Self> {
        let targets = targets.map(|targets| targets.only(|year| features.years().contains(&year)));
        let digest = Digest::of_json(&(features, &targets, thinning));
        let mut sample = Self {
            names: signal_names(features),
            years: Vec::new(),
            ids: Vec::new(),
            labels: Vec::new(),
            digest,
        };
        for year in features.years() {
            let reader = blobs.columns(&features.only(|other| other == year))?;
            let keys = Table::new().with("id", reader.column("id")?).with(YEAR, reader.column(YEAR)?);
            let mut rows = in_id_order(&keys, year, "features")?;
            if let Some(targets) = &targets {
                let table = blobs.table(&targets.only(|other| other == year))?;
                let (labelled, values) = (in_id_order(&table, year, "targets")?, table.floats("target")?);
                let label = |id: &Id| {
                    let found = labelled.binary_search_by(|(other, _)| other.cmp(id)).ok()?;
                    Some(values[labelled[found].1]).filter(|value| !value.is_nan())
                };
                rows.retain(|(id, _)| label(id).is_some());
                if let Some(thinning) = thinning {
                    thinning.apply(year, &mut rows);
                }
                sample.labels.extend(rows.iter().filter_map(|(id, _)| label(id)));
            }
            let (ids, rows): (Vec<Id>, Vec<usize>) = rows.into_iter().unzip();
            sample.ids.extend(ids);
            sample.years.push(Year { year, reader, rows });
        }
        Ok(sample)
    }

    pub fn years(&self) -> Vec<i32> {
        self.years.iter().map(|year| year.year).collect()
    }

    /// The rows' keys with a prediction for each.
    pub fn with_predictions(&self, predictions: Vec<f64>) -> Table {
        self.keys().with("prediction", predictions)
    }

    pub fn keys(&self) -> Table {
        Table::new().with("id", self.ids.clone()).with(YEAR, self.row_years())
    }

    /// The year of each row.
    pub fn row_years(&self) -> Vec<i32> {
        self.years.iter().flat_map(|year| std::iter::repeat_n(year.year, year.rows.len())).collect()
    }
}

/// Each id of one year's table with its row.
fn in_id_order(table: &Table, year: i32, port: &str) -> Result<Vec<(Id, usize)>> {
    if let Some(other) = table.ints(YEAR)?.iter().find(|&&other| other != i64::from(year)) {
        return Err(Error::internal(format!("a row of {other} is stored among the `{port}` of {year}")));
    }
    let mut rows: Vec<(Id, usize)> = table.ids("id")?.into_iter().zip(0..).collect();
    rows.sort();
    match rows.array_windows().find(|[first, second]| first.0 == second.0) {
        Some([(id, _), _]) => Err(Error::failed(
            format!("`{port}` has two rows for {id} in {year}"),
            "keep one row for each id and year",
        )),
        None => Ok(rows),
    }
}

impl Thinning {
    fn apply<T>(self, year: i32, rows: &mut Vec<T>) {
        let mut random = ChaCha8Rng::from_seed(Digest::of_json(&(self.seed, self.draw, year)).0);
        let count = ((self.share * rows.len() as f64).round() as usize).min(rows.len().saturating_sub(1));
        let mut kept = vec![true; rows.len()];
        for row in rand::seq::index::sample(&mut random, rows.len(), count) {
            kept[row] = false;
        }
        let mut kept = kept.into_iter();
        rows.retain(|_| kept.next() == Some(true));
    }
}

impl Features for Sample {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn parts(&self) -> Vec<usize> {
        self.years.iter().map(|year| year.rows.len()).collect()
    }

    fn read(&self, part: usize, feature: usize, out: &mut Vec<f64>) -> features::Result<()> {
        let (year, name) = (&self.years[part], &self.names[feature]);
        match year.reader.column(name).map_err(|error| ModelError::new(error.to_string(), "build again"))? {
            Column::Float(values) => out.extend(year.rows.iter().map(|&row| values[row])),
            whole @ Column::Int(_) => {
                out.extend(year.rows.iter().map(|&row| whole.cell(row).number().unwrap_or(f64::NAN)))
            }
            other => {
                let cause = format!("the signal `{name}` is of type {}", other.kind());
                return Err(ModelError::new(cause, "every column but `id` and `year` must hold numbers"));
            }
        }
        Ok(())
    }
}
