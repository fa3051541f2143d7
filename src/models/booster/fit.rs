//! Boosting: adding one tree after another, from nothing or from a shorter fit.

use crate::models::booster::binned::Binned;
use crate::models::booster::grow::Grower;
use crate::models::booster::model::{Missing, Model, Split, Tree};
use crate::models::booster::partition::Cut;
use crate::models::booster::settings::Settings;
use crate::models::booster::simd::Simd;
use crate::models::features::{ModelError, Result, check_labels};

/// A fit in progress. A shorter fit is, bit for bit, the start of a longer one.
pub struct Fit<'a> {
    binned: &'a Binned,
    grower: Grower<'a>,
    labels: Vec<f32>,
    largest_label: f64,
    mean: f64,
    scores: Vec<f64>,
    trees: Vec<Tree>,
}

impl<'a> Fit<'a> {
    pub fn new(binned: &'a Binned, labels: &[f64], settings: &Settings, simd: Simd) -> Result<Self> {
        settings.check()?;
        check_labels(labels, binned.rows)?;
        if settings.max_bin != binned.max_bin {
            return Err(ModelError::new("the rows were binned with another `max_bin`", "bin them again"));
        }
        let labels: Vec<f32> = labels.iter().map(|&label| label as f32).collect();
        let mean = labels.iter().map(|&label| f64::from(label)).sum::<f64>() / labels.len() as f64;
        Ok(Self {
            binned,
            grower: Grower::new(binned, *settings, simd),
            largest_label: labels.iter().map(|&label| f64::from(label.abs())).fold(0.0, f64::max),
            scores: vec![mean; labels.len()],
            labels,
            mean,
            trees: Vec::new(),
        })
    }

    /// Carries on from a model that was fitted to the same rows with the same settings.
    pub fn resume(
        binned: &'a Binned,
        labels: &[f64],
        settings: &Settings,
        simd: Simd,
        model: Model,
    ) -> Result<Self> {
        let mut fit = Self::new(binned, labels, settings, simd)?;
        fit.scores.fill(0.0);
        for tree in &model.trees {
            fit.grower.partition.reset();
            for (index, split) in tree.splits.iter().enumerate() {
                let cut = fit.cut_of(split).ok_or_else(|| {
                    ModelError::new("the model was fitted to other rows", "start a new fit")
                })?;
                fit.grower.partition.split(
                    &binned.columns[cut.column].rows,
                    cut,
                    split.leaf,
                    index as u8 + 1,
                );
            }
            fit.grower.partition.add_values(&tree.values, &mut fit.scores);
        }
        fit.trees = model.trees;
        Ok(fit)
    }

    fn cut_of(&self, split: &Split) -> Option<Cut> {
        let column =
            self.binned.columns.binary_search_by_key(&split.feature, |column| column.feature).ok()?;
        let bins = &self.binned.columns[column].bins;
        let missing_right = bins.has_missing && split.missing == Missing::Right;
        Some(Cut { column, bin: bins.ending_at(split.threshold)?, missing_right })
    }

    pub fn trees(&self) -> usize {
        self.trees.len()
    }

    /// Adds a tree. Returns false, and adds none, once no split gains anything.
    pub fn grow(&mut self) -> bool {
        let Some(mut tree) = self.grower.grow(&mut self.scores, &self.labels, self.largest_label) else {
            return false;
        };
        if self.trees.is_empty() {
            tree.values.iter_mut().for_each(|value| *value += self.mean);
        }
        self.trees.push(tree);
        true
    }

    /// Adds trees until there are `trees`, or no split gains anything.
    pub fn grow_to(mut self, trees: usize) -> Model {
        while self.trees() < trees && self.grow() {}
        self.into_model()
    }

    pub fn into_model(mut self) -> Model {
        if self.trees.is_empty() {
            self.trees.push(Tree {
                splits: Vec::new(),
                values: vec![self.mean],
                rows: vec![self.binned.rows as u32],
            });
        }
        Model { names: self.binned.names.clone(), trees: self.trees }
    }
}
