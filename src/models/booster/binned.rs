//! A training set as one byte a value, made once and shared by every fit on those rows.

use rayon::prelude::*;

use crate::models::booster::bins::Bins;
use crate::models::booster::settings::Settings;
use crate::models::booster::simd::{LANES, PACKED_LANE};
use crate::models::features::{Features, ModelError, Result};

/// Row counts must be exact in an `f32`.
pub const MOST_ROWS: usize = 1 << 24;

pub struct Binned {
    pub(super) names: Vec<String>,
    pub(super) rows: usize,
    pub(super) max_bin: usize,
    /// The features that have more than one bin, in their given order.
    pub(super) columns: Vec<Column>,
    /// For each block of [`LANES`] columns, each row's histogram cells.
    pub(super) blocks: Vec<Vec<[u8; LANES]>>,
}

/// One feature. Its histogram is cut into [`LANES`] consecutive stretches of `steps` bins, which lie
/// side by side, so that one vector instruction advances a running sum in all of them.
pub(super) struct Column {
    pub feature: usize,
    pub bins: Bins,
    pub steps: usize,
    /// Each row's bin.
    pub rows: Vec<u8>,
    /// The number of rows up to each bin of the histogram.
    pub rows_up_to: Vec<i32>,
}

impl Column {
    fn new(feature: usize, values: &[f64], max_bin: usize) -> Self {
        let bins = Bins::new(values, max_bin);
        let (steps, rows) = (bins.len().div_ceil(LANES), bins.assign(values));
        let mut rows_up_to = vec![0; steps * LANES];
        for &bin in &rows {
            rows_up_to[usize::from(bin)] += 1;
        }
        for bin in 1..rows_up_to.len() {
            rows_up_to[bin] += rows_up_to[bin - 1];
        }
        Self { feature, bins, steps, rows, rows_up_to }
    }
}

impl Binned {
    /// Reads each feature once, holding only one per thread as floats.
    pub fn new(features: &dyn Features, settings: &Settings) -> Result<Self> {
        settings.check()?;
        let (rows, max_bin) = (features.rows(), settings.max_bin);
        if rows > MOST_ROWS {
            return Err(ModelError::new(
                format!("{rows} rows are more than the {MOST_ROWS} that the built-in engine takes"),
                "use `engine: lightgbm`",
            ));
        }
        let bin = |feature| Ok(Column::new(feature, &features.column(feature)?, max_bin));
        let columns: Vec<Result<Column>> = (0..features.names().len()).into_par_iter().map(bin).collect();
        let mut columns = columns.into_iter().collect::<Result<Vec<_>>>()?;
        columns.retain(|column| column.bins.len() > 1);
        let blocks = columns.par_chunks(LANES).map(|block| interleave(block, rows)).collect();
        Ok(Self { names: features.names().to_vec(), rows, max_bin, columns, blocks })
    }
}

fn interleave(columns: &[Column], rows: usize) -> Vec<[u8; LANES]> {
    let mut block = vec![[0; LANES]; rows];
    for (position, column) in columns.iter().enumerate() {
        let mut cell_of = [0; 256];
        for (bin, cell) in cell_of.iter_mut().enumerate().take(column.bins.len()) {
            *cell = (bin % column.steps * LANES + PACKED_LANE[bin / column.steps]) as u8;
        }
        for (cells, &bin) in block.iter_mut().zip(&column.rows) {
            cells[position] = cell_of[usize::from(bin)];
        }
    }
    block
}
