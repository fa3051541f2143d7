//! A fitted ensemble of trees.

use crate::models::booster::bins::flush_to_zero;
use crate::models::booster::simd::Simd;
use crate::models::booster::{compact, contributions, score, text};
use crate::models::features::{Features, Result};

/// A prediction is the sum of one leaf value from each tree. The first tree includes the mean label.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(super) names: Vec<String>,
    pub(super) trees: Vec<Tree>,
}

/// A tree as it grew: split `i` keeps its left rows in their leaf, and moves the others to leaf `i + 1`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tree {
    pub splits: Vec<Split>,
    pub values: Vec<f64>,
    /// The training rows in each leaf.
    pub rows: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Split {
    pub leaf: u8,
    pub feature: usize,
    /// The largest value that goes left.
    pub threshold: f64,
    pub missing: Missing,
    pub gain: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Missing {
    /// Training had no missing value in this feature.
    AsZero,
    Left,
    Right,
}

/// A place in a tree, with its training rows and their mean value.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub place: Place,
    pub rows: f64,
    pub value: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Split(usize),
    Leaf(usize),
}

/// A tree seen from the top down.
pub(super) struct Links {
    pub root: Node,
    /// Each split's left and right child.
    pub children: Vec<[Node; 2]>,
}

impl Model {
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn trees(&self) -> usize {
        self.trees.len()
    }

    /// Keeps the first trees: the model that a shorter fit would have given.
    pub fn truncate(&mut self, trees: usize) {
        self.trees.truncate(trees.max(1));
    }

    pub fn predict(&self, features: &dyn Features) -> Result<Vec<f64>> {
        Ok(Self::predict_prefixes(std::slice::from_ref(self), features, &[self.trees()], Simd::detect())?
            .remove(0))
    }

    /// For each model and then each of `counts`, the predictions of its first so many trees.
    pub fn predict_prefixes(
        models: &[Self],
        features: &dyn Features,
        counts: &[usize],
        simd: Simd,
    ) -> Result<Vec<Vec<f64>>> {
        score::predict_prefixes(models, features, counts, simd)
    }

    /// Each feature's total gain over the splits on it.
    pub fn gains(&self) -> Vec<f64> {
        let mut gains = vec![0.0; self.names.len()];
        for split in self.trees.iter().flat_map(|tree| &tree.splits) {
            gains[split.feature] += f64::from(split.gain);
        }
        gains
    }

    /// The mean training prediction, and each feature's Shapley share of the way from there to the
    /// prediction for `row`. These are LightGBM's `pred_contrib`.
    pub fn contributions(&self, row: &[f64]) -> Result<(f64, Vec<f64>)> {
        contributions::explain(self, row)
    }

    /// The model in LightGBM's text format.
    pub fn to_text(&self) -> String {
        text::write(self)
    }

    pub fn from_text(text: &str) -> Result<Self> {
        text::read(text)
    }

    /// The trees in a third of the text's size, and much quicker to write and read.
    pub fn to_bytes(&self) -> Vec<u8> {
        compact::write(self)
    }

    /// The model that [`Self::to_bytes`] wrote, if these are its bytes and its features' names.
    pub fn from_bytes(bytes: &[u8], names: &[String]) -> Option<Self> {
        compact::read(bytes, names)
    }
}

impl Split {
    pub fn goes_right(&self, value: f64) -> bool {
        match self.missing {
            _ if !value.is_nan() => flush_to_zero(value) > self.threshold,
            Missing::AsZero => self.threshold < 0.0,
            Missing::Left => false,
            Missing::Right => true,
        }
    }
}

impl Tree {
    pub fn links(&self) -> Links {
        // Undoing the splits, last first, merges each pair of leaves into their parent.
        let leaf = |(leaf, (&rows, &value))| Node { place: Place::Leaf(leaf), rows: f64::from(rows), value };
        let mut tops: Vec<Node> = self.rows.iter().zip(&self.values).enumerate().map(leaf).collect();
        let mut children = Vec::with_capacity(self.splits.len());
        for (index, split) in self.splits.iter().enumerate().rev() {
            let [left, right] = [tops[usize::from(split.leaf)], tops[index + 1]];
            let rows = left.rows + right.rows;
            let value = (left.value * left.rows + right.value * right.rows) / rows;
            tops[usize::from(split.leaf)] = Node { place: Place::Split(index), rows, value };
            children.push([left, right]);
        }
        children.reverse();
        Links { root: tops[0], children }
    }
}
