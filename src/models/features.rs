//! How models read their rows: a column of one part at a time, so that no caller must hold the matrix.

/// Why a model could not be fitted, read or applied.
#[derive(Debug, thiserror::Error)]
#[error("{cause}; {remedy}")]
pub struct ModelError {
    pub cause: String,
    pub remedy: String,
}

impl ModelError {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }
}

pub type Result<T> = std::result::Result<T, ModelError>;

/// Named numeric columns, whose rows come in consecutive parts (in a panel, years). NaN is missing.
pub trait Features: Sync {
    fn names(&self) -> &[String];

    /// The number of rows in each part.
    fn parts(&self) -> Vec<usize>;

    /// Appends one feature's values in one part to `out`.
    fn read(&self, part: usize, feature: usize, out: &mut Vec<f64>) -> Result<()>;

    fn rows(&self) -> usize {
        self.parts().iter().sum()
    }

    /// One feature's values in every row.
    fn column(&self, feature: usize) -> Result<Vec<f64>> {
        let mut values = Vec::with_capacity(self.rows());
        for part in 0..self.parts().len() {
            self.read(part, feature, &mut values)?;
        }
        Ok(values)
    }

    /// Like [`Features::read`], for models that cannot take a missing or infinite value.
    fn read_finite(&self, part: usize, feature: usize, out: &mut Vec<f64>) -> Result<()> {
        let start = out.len();
        self.read(part, feature, out)?;
        if out[start..].iter().all(|value| value.is_finite()) {
            return Ok(());
        }
        Err(ModelError::new(
            format!(
                "`{}` has missing or infinite values, which only boosted trees can take",
                self.names()[feature]
            ),
            "fill them or drop their rows, as `ranks.missing` does with `zero` or `drop_row`",
        ))
    }
}

/// Refuses labels that no model can be fitted to.
pub fn check_labels(labels: &[f64], rows: usize) -> Result<()> {
    if rows == 0 || labels.len() != rows {
        return Err(ModelError::new(
            format!("cannot fit {rows} rows to {} targets", labels.len()),
            "give at least one row, and a target for each",
        ));
    }
    match labels.iter().find(|&&label| !(label as f32).is_finite()) {
        Some(label) => {
            Err(ModelError::new(format!("a target is {label:e}"), "targets must be finite and under 3e38"))
        }
        None => Ok(()),
    }
}

/// Refuses to apply a model of `expected` features to other columns.
pub fn check_width(given: usize, expected: usize) -> Result<()> {
    match given == expected {
        true => Ok(()),
        false => Err(ModelError::new(
            format!("the model was fitted to {expected} features, but is given {given}"),
            "give it the features that it was fitted to",
        )),
    }
}

pub fn mean_squared_error(predictions: &[f64], labels: &[f64]) -> f64 {
    let squares = predictions.iter().zip(labels).map(|(p, y)| (p - y) * (p - y));
    squares.sum::<f64>() / labels.len() as f64
}
