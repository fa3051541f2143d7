//! Growing one tree, best leaf first.

use std::ops::Range;

use crate::models::booster::accumulate::gather;
use crate::models::booster::binned::Binned;
use crate::models::booster::histogram::{Division, Histograms, Movement, nearest};
use crate::models::booster::model::{Missing, Split, Tree};
use crate::models::booster::partition::Partition;
use crate::models::booster::search::{Choice, Prospect, Search, Stage, Totals, Units, leaf_score};
use crate::models::booster::settings::Settings;
use crate::models::booster::simd::{NO_SPLIT, Simd, dispatch};

/// The gradients' magnitudes add up to this many units, so that any sum of them fits an `i32`.
const TOTAL_UNITS: f64 = 2e9;

struct Leaf {
    rows: usize,
    depth: usize,
    counted: Counted,
}

/// Where a leaf's rows are found when its value is carried into the next root.
enum Counted {
    InSlot(usize),
    /// In this range of the movement's rows, and also in the slot of the leaf `within`.
    Listed {
        range: Range<usize>,
        within: Option<usize>,
    },
}

pub struct Grower<'a> {
    binned: &'a Binned,
    settings: Settings,
    simd: Simd,
    pub partition: Partition,
    histograms: Histograms<'a>,
    /// Each row's score less its label, not yet rounded to `f32`.
    gradients: Vec<f64>,
    units: Units,
    movement: Movement,
    /// A bound on the rounding error that the root has gathered from tree to tree.
    drift: f64,
    leaves: Vec<Leaf>,
    prospects: Vec<Prospect>,
    slots_used: usize,
    small_rows: Vec<u32>,
    packed: Vec<i64>,
}

impl<'a> Grower<'a> {
    pub fn new(binned: &'a Binned, settings: Settings, simd: Simd) -> Self {
        Self {
            binned,
            settings,
            simd,
            partition: Partition::new(binned.rows, simd),
            histograms: Histograms::new(binned, simd),
            gradients: vec![0.0; binned.rows],
            units: Units { scale: 1.0, noise: 0.0, exact_scale: 1.0 },
            movement: Movement::default(),
            drift: f64::INFINITY,
            leaves: Vec::new(),
            prospects: Vec::new(),
            slots_used: 0,
            small_rows: Vec::new(),
            packed: Vec::new(),
        }
    }

    /// Grows the next tree and adds it to `scores`, unless no split gains. Nothing else may change the
    /// scores between calls. No label is larger than `largest_label` in magnitude.
    pub fn grow(&mut self, scores: &mut [f64], labels: &[f32], largest_label: f64) -> Option<Tree> {
        let magnitude = self.start(scores, labels)?;
        let mut splits = Vec::with_capacity(self.settings.num_leaves - 1);
        while self.leaves.len() < self.settings.num_leaves {
            let Some((prospect, choice)) = self.take_best() else { break };
            splits.push(self.describe(&prospect, choice));
            self.split(prospect, choice);
        }
        if splits.is_empty() {
            self.drift = f64::INFINITY;
            return None;
        }
        let tree = self.finish(splits);
        self.partition.add_values(&tree.values, scores);
        self.record_movement(&tree.values, magnitude, largest_label);
        Some(tree)
    }

    /// Makes the root, and returns the sum of the gradients' magnitudes if the root can be split.
    fn start(&mut self, scores: &[f64], labels: &[f32]) -> Option<f64> {
        let rows = self.binned.rows;
        let [sum, magnitude, squares] = renew_gradients(&mut self.gradients, scores, labels, self.simd);
        if magnitude == 0.0 || !(magnitude as f32).is_finite() || !self.may_split(rows, 0) {
            return None;
        }
        let scale = TOTAL_UNITS / magnitude;
        let noise = (f64::from(f32::EPSILON) * squares.sqrt() + f64::from(f32::MIN_POSITIVE)) * scale;
        let exact_scale = f64::from_bits((2_f64.powi(62) / magnitude).to_bits() & f64::INFINITY.to_bits());
        self.units = Units { scale, noise, exact_scale };

        let fresh_drift = (rows + 256) as f64 * f64::EPSILON * magnitude;
        if self.drift > 2.0 * fresh_drift + 1.0 / scale {
            let (rows, amounts) = ((0..rows as u32).collect(), self.gradients.clone());
            self.movement = Movement { from_nothing: true, slots: Vec::new(), rows, amounts };
            self.drift = fresh_drift;
        }
        let totals = Totals { rows, sum: sum * scale, error: 1.0 + self.drift * scale };
        self.histograms.start(&self.movement, scale, &totals.gauge(&self.settings));
        self.movement.rows.clear();

        self.partition.reset();
        self.leaves = vec![Leaf { rows, depth: 0, counted: Counted::InSlot(0) }];
        self.slots_used = 1;
        self.prospects.clear();
        let root = self.search().prospect(0, 0, totals, self.histograms.strengths(false));
        self.prospects.extend(root);
        Some(magnitude)
    }

    fn search(&self) -> Search<'_> {
        Search {
            binned: self.binned,
            settings: &self.settings,
            simd: self.simd,
            units: self.units,
            gradients: &self.gradients,
            histograms: &self.histograms,
            partition: &self.partition,
        }
    }

    fn may_split(&self, rows: usize, depth: usize) -> bool {
        rows >= 2 * self.settings.min_data_in_leaf && self.settings.max_depth.is_none_or(|most| depth < most)
    }

    /// Refines the searches until one leaf is certain to gain the most, and hands it over.
    fn take_best(&mut self) -> Option<(Prospect, Choice)> {
        loop {
            let ahead = |a: &Prospect, b: &Prospect| a.high.total_cmp(&b.high).then(b.leaf.cmp(&a.leaf));
            let (index, best) = self.prospects.iter().enumerate().max_by(|a, b| ahead(a.1, b.1))?;
            if best.high <= 0.0 {
                return None;
            }
            let mut vaguest = index;
            if let Some(choice) = best.choice {
                let mut certain = best.low > 0.0;
                for (other, rival) in self.prospects.iter().enumerate() {
                    if rival.high >= best.low && other != index {
                        certain = false;
                        if rival.stage < self.prospects[vaguest].stage {
                            vaguest = other;
                        }
                    }
                }
                if certain || self.prospects[vaguest].stage == Stage::Settled {
                    return Some((self.prospects.swap_remove(index), choice));
                }
            }
            let mut prospect = self.prospects.swap_remove(vaguest);
            self.search().refine(&mut prospect);
            self.prospects.push(prospect);
        }
    }

    fn describe(&self, prospect: &Prospect, Choice { cut, .. }: Choice) -> Split {
        let column = &self.binned.columns[cut.column];
        let missing = match (column.bins.has_missing, cut.missing_right) {
            (false, _) => Missing::AsZero,
            (true, false) => Missing::Left,
            (true, true) => Missing::Right,
        };
        let threshold = column.bins.limit(cut.bin);
        Split { leaf: prospect.leaf, feature: column.feature, threshold, missing, gain: 0.0 }
    }

    fn split(&mut self, mut parent: Prospect, Choice { cut, left_rows }: Choice) {
        let (left, right) = (usize::from(parent.leaf), self.leaves.len());
        let right_rows = parent.totals.rows - left_rows;
        let depth = self.leaves[left].depth + 1;
        let ((small, small_rows), (large, large_rows)) = match left_rows < right_rows {
            true => ((left, left_rows), (right, right_rows)),
            false => ((right, right_rows), (left, left_rows)),
        };
        let large_open = right + 1 < self.settings.num_leaves && self.may_split(large_rows, depth);
        let small_open = large_open && self.may_split(small_rows, depth);
        if large_open {
            self.search().retire_columns(&mut parent);
        }
        self.partition.split(&self.binned.columns[cut.column].rows, cut, left as u8, right as u8);
        self.partition.list(small as u8, small_rows, &mut self.small_rows);

        let small_slot = small_open.then_some(self.slots_used);
        self.slots_used += usize::from(small_open);
        let counted = small_slot.map(Counted::InSlot).unwrap_or_else(|| {
            let start = self.movement.rows.len();
            self.movement.rows.extend_from_slice(&self.small_rows);
            Counted::Listed { range: start..start + small_rows, within: (!large_open).then_some(large) }
        });
        self.leaves.push(Leaf { rows: small_rows, depth, counted });
        self.leaves[left] = Leaf { rows: large_rows, depth, counted: Counted::InSlot(parent.slot) };
        if small == left {
            self.leaves.swap(left, right);
        }
        if large_open {
            self.search_children(&parent, large as u8, small_slot.map(|slot| (small as u8, slot)));
        }
    }

    /// Makes the children's histograms and prospects; the smaller's only if it has a slot.
    fn search_children(&mut self, parent: &Prospect, large: u8, small: Option<(u8, usize)>) {
        // The 32 bits of a cell below a unit hold the count, and as much of a fraction as then fits.
        let rows = self.small_rows.len();
        let count_bits = (rows.ilog2() + 1).max(13);
        let fraction = (1_u64 << (32 - count_bits)) as f64;
        let fine_scale = self.units.scale * fraction;
        let pack = |gradient: f64| (nearest(gradient * fine_scale) << count_bits) + 1;
        gather(&self.gradients, &self.small_rows, pack, &mut self.packed);

        let sum = (self.packed.iter().sum::<i64>() >> count_bits) as f64 / fraction;
        let small_totals = Totals { rows, sum, error: 1.0 + rows as f64 / fraction };
        let whole = parent.totals;
        let large_totals =
            Totals { rows: whole.rows - rows, sum: whole.sum - sum, error: whole.error + small_totals.error };
        self.histograms.divide(&Division {
            rows: &self.small_rows,
            packed: &self.packed,
            count_mask: (1 << count_bits) - 1,
            large: (parent.slot, large_totals.gauge(&self.settings)),
            small: small.map(|(_, slot)| (slot, small_totals.gauge(&self.settings))),
        });

        let small = small.map(|(leaf, slot)| (leaf, slot, small_totals));
        for (leaf, slot, totals) in [(large, parent.slot, large_totals)].into_iter().chain(small) {
            let mut strengths = self.histograms.strengths(leaf != large);
            for (strength, &inherited) in strengths.iter_mut().zip(&parent.strengths) {
                *strength = if inherited == NO_SPLIT { NO_SPLIT } else { *strength };
            }
            let prospect = self.search().prospect(leaf, slot, totals, strengths);
            self.prospects.extend(prospect);
        }
    }

    /// Gives the leaves their values and the splits their gains, from the rows themselves.
    fn finish(&self, mut splits: Vec<Split>) -> Tree {
        let sums = self.partition.single_precision_sums(&self.gradients, self.leaves.len());
        let Settings { learning_rate, lambda_l2, .. } = self.settings;
        let mut nodes: Vec<(f64, usize)> =
            sums.into_iter().zip(self.leaves.iter().map(|leaf| leaf.rows)).collect();
        let values =
            nodes.iter().map(|&(sum, rows)| -sum / (rows as f64 + lambda_l2) * learning_rate).collect();
        let rows = self.leaves.iter().map(|leaf| leaf.rows as u32).collect();

        let score = |(sum, rows)| leaf_score(sum, rows, lambda_l2);
        for (index, split) in splits.iter_mut().enumerate().rev() {
            let (left, right) = (nodes[usize::from(split.leaf)], nodes[index + 1]);
            let parent = (left.0 + right.0, left.1 + right.1);
            split.gain = (score(left) + score(right) - score(parent)) as f32;
            nodes[usize::from(split.leaf)] = parent;
        }
        Tree { splits, values, rows }
    }

    fn record_movement(&mut self, values: &[f64], magnitude: f64, largest_label: f64) {
        let movement = &mut self.movement;
        movement.from_nothing = false;
        movement.slots.clear();
        movement.amounts.resize(movement.rows.len(), 0.0);
        let mut moved = 0.0;
        for (leaf, &value) in self.leaves.iter().zip(values) {
            moved += 2.0 * value.abs() * leaf.rows as f64;
            match &leaf.counted {
                Counted::InSlot(slot) => movement.slots.push((*slot, value)),
                Counted::Listed { range, within } => {
                    movement.amounts[range.clone()].fill(value - within.map_or(0.0, |other| values[other]));
                }
            }
        }
        // Rounding in the listed rows' sums, in each addition to the root, and in the scores themselves.
        let additions =
            (movement.rows.len() + 256) as f64 * moved + (values.len() + 4) as f64 * (magnitude + moved);
        self.drift += f64::EPSILON * (additions + self.binned.rows as f64 * largest_label);
    }
}

/// Returns the new gradients' sum, sum of magnitudes and sum of squares.
fn renew_gradients(gradients: &mut [f64], scores: &[f64], labels: &[f32], simd: Simd) -> [f64; 3] {
    dispatch!(simd, |_| {
        for ((gradient, score), &label) in gradients.iter_mut().zip(scores).zip(labels) {
            *gradient = score - f64::from(label);
        }
        [
            total(gradients, |gradient| gradient),
            total(gradients, f64::abs),
            total(gradients, |gradient| gradient * gradient),
        ]
    })
}

/// A sum in a fixed order that vector instructions can follow.
#[inline(always)]
fn total(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (groups, rest) = values.as_chunks::<16>();
    let mut sums = [0.0; 16];
    for group in groups {
        for (sum, &value) in sums.iter_mut().zip(group) {
            *sum += term(value);
        }
    }
    sums.into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}
