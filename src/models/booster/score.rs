//! Predicting many rows: values become bytes by the models' own thresholds, and splits relabel rows in bulk.

use std::ops::Range;

use rayon::prelude::*;

use crate::models::booster::bins::locate;
use crate::models::booster::model::{Model, Split, Tree};
use crate::models::booster::partition::{Cut, Partition};
use crate::models::booster::simd::Simd;
use crate::models::features::{Features, Result, check_width};

/// The thresholds that one byte tells apart, beside missing. A feature with more takes several columns.
const COLUMN_THRESHOLDS: usize = 254;
/// The rows that go through all the trees together, few enough to stay in the processor's cache.
const TILE: usize = 4096;

/// One feature's values as bytes.
struct Coded {
    /// Those that any model uses, rising.
    thresholds: Vec<f64>,
    columns: Vec<Vec<u8>>,
}

pub fn predict_prefixes(
    models: &[Model],
    features: &dyn Features,
    counts: &[usize],
    simd: Simd,
) -> Result<Vec<Vec<f64>>> {
    let mut thresholds = vec![Vec::new(); features.names().len()];
    for model in models {
        check_width(thresholds.len(), model.names.len())?;
        for split in model.trees.iter().flat_map(|tree| &tree.splits) {
            thresholds[split.feature].push(split.threshold);
        }
    }
    let encode = |(feature, mut thresholds): (usize, Vec<f64>)| {
        thresholds.sort_unstable_by(f64::total_cmp);
        thresholds.dedup();
        let values = if thresholds.is_empty() { Vec::new() } else { features.column(feature)? };
        let columns = thresholds.chunks(COLUMN_THRESHOLDS).map(|limits| locate(limits, 1, &values)).collect();
        Ok(Coded { thresholds, columns })
    };
    let coded: Vec<Result<Coded>> = thresholds.into_par_iter().enumerate().map(encode).collect();
    let coded = coded.into_iter().collect::<Result<Vec<_>>>()?;

    let rows = features.rows();
    let predict = |model: &Model| {
        let cuts = |tree: &Tree| tree.splits.iter().map(|split| coded[split.feature].cut(split)).collect();
        let cuts: Vec<Vec<Cut>> = model.trees.iter().map(cuts).collect();
        let tile =
            |start: usize| score_tile(model, &cuts, &coded, start..rows.min(start + TILE), counts, simd);
        let tiles: Vec<Vec<Vec<f64>>> = (0..rows).into_par_iter().step_by(TILE).map(tile).collect();
        (0..counts.len()).map(move |prefix| tiles.iter().flat_map(|tile| &tile[prefix]).copied().collect())
    };
    Ok(models.par_iter().flat_map_iter(predict).collect())
}

impl Coded {
    fn cut(&self, split: &Split) -> Cut {
        let position = self.thresholds.partition_point(|&other| other < split.threshold);
        let bin = (position % COLUMN_THRESHOLDS + 1) as u8;
        Cut { column: position / COLUMN_THRESHOLDS, bin, missing_right: split.goes_right(f64::NAN) }
    }
}

fn score_tile(
    model: &Model,
    cuts: &[Vec<Cut>],
    coded: &[Coded],
    tile: Range<usize>,
    counts: &[usize],
    simd: Simd,
) -> Vec<Vec<f64>> {
    let mut partition = Partition::new(tile.len(), simd);
    let mut scores = vec![0.0; tile.len()];
    let mut prefixes = vec![scores.clone(); counts.len()];
    for (done, (tree, cuts)) in (1..).zip(model.trees.iter().zip(cuts)) {
        partition.reset();
        for (index, (split, &cut)) in tree.splits.iter().zip(cuts).enumerate() {
            let bins = &coded[split.feature].columns[cut.column][tile.clone()];
            partition.split(bins, cut, split.leaf, index as u8 + 1);
        }
        partition.add_values(&tree.values, &mut scores);
        for (prefix, _) in
            prefixes.iter_mut().zip(counts).filter(|&(_, &count)| count.min(model.trees()) == done)
        {
            prefix.copy_from_slice(&scores);
        }
    }
    prefixes
}
