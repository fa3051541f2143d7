//! Finding a leaf's best split, no more precisely than the choice needs.
//!
//! With `a` and `b` the two sides' rows plus the L2 penalty, a split's gain is `z² - p²`, where
//! `z = |left sum - sum * a / (a + b)| * sqrt((a + b) / (a * b))` and `p` depends on the leaf alone.
//! `z` is the gradient's inner product with a vector no longer than 1, so rounding the gradients moves it
//! by at most the length of their errors. That, and the histograms' own error, bounds every gain.

use crate::models::booster::binned::Binned;
use crate::models::booster::histogram::Histograms;
use crate::models::booster::partition::{Cut, Partition};
use crate::models::booster::settings::Settings;
use crate::models::booster::simd::{Gauge, Lanes, NO_SPLIT, Simd, dispatch};

/// A generous bound on the relative error of a few `f32` operations.
const SINGLE_ERROR: f64 = 4.0 * f32::EPSILON as f64;

/// And on that of a `z` whose strength came from an approximate reciprocal, which is good to 1.5 / 2^12.
const RECIPROCAL_ERROR: f64 = 1.0 / 4096.0;

/// The units of one tree's sums.
#[derive(Clone, Copy)]
pub struct Units {
    /// Histogram units to a gradient of 1.
    pub scale: f64,
    /// A bound, in those units, on the length of the errors from rounding the gradients to `f32`.
    pub noise: f64,
    /// The power of two that turns gradients into integers for exact sums.
    pub exact_scale: f64,
}

/// A leaf's rows and gradient sum, with a bound on the error of any sum in its histogram.
#[derive(Clone, Copy)]
pub struct Totals {
    pub rows: usize,
    pub sum: f64,
    pub error: f64,
}

impl Totals {
    pub fn gauge(&self, settings: &Settings) -> Gauge {
        let (rows, l2) = (self.rows as f64, settings.lambda_l2);
        let mean = self.sum / (rows + 2.0 * l2);
        Gauge {
            rows: rows as f32,
            least_rows: settings.min_data_in_leaf as f32,
            mean: mean as f32,
            offset: (mean * l2) as f32,
            padding: (l2 * (rows + l2)) as f32,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub cut: Cut,
    pub left_rows: usize,
}

/// How far a leaf's search has gone.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Stage {
    /// Each column's strength is known.
    Screened,
    /// The splits that may be the best are known.
    Shortlisted,
    /// The best split and its gain are known exactly.
    Settled,
}

/// What is known of the best split of a leaf that may have one.
pub struct Prospect {
    pub leaf: u8,
    pub slot: usize,
    pub totals: Totals,
    pub stage: Stage,
    /// Bounds on the gain beyond the least that a split must make.
    pub low: f64,
    pub high: f64,
    /// The best split, once no other can be.
    pub choice: Option<Choice>,
    pub strengths: Vec<f32>,
    strongest: f32,
    /// The columns that may hold the best split, once shortlisted and without a choice.
    rivals: Vec<usize>,
}

/// A split that passed the screen, with bounds on its `z`.
struct Candidate {
    choice: Choice,
    low: f64,
    high: f64,
}

/// The state of a growing tree, as a search sees it.
pub struct Search<'a> {
    pub binned: &'a Binned,
    pub settings: &'a Settings,
    pub simd: Simd,
    pub units: Units,
    pub gradients: &'a [f64],
    pub histograms: &'a Histograms<'a>,
    pub partition: &'a Partition,
}

impl Search<'_> {
    pub fn prospect(&self, leaf: u8, slot: usize, totals: Totals, strengths: Vec<f32>) -> Option<Prospect> {
        // Strengths other than `NO_SPLIT` are not negative, so they have the order of their bits.
        let strongest =
            f32::from_bits(strengths.iter().map(|strength| strength.to_bits() as i32).max()? as u32);
        if strongest == NO_SPLIT {
            return None;
        }
        let z = self.z_of(&totals, strongest);
        let error = self.screen_error(&totals, z);
        let (low, high) = self.gain_bounds(&totals, z - error, z + error);
        let (stage, rivals) = (Stage::Screened, Vec::new());
        Some(Prospect { leaf, slot, totals, stage, low, high, choice: None, strengths, strongest, rivals })
    }

    /// Takes a search to its next stage.
    pub fn refine(&self, prospect: &mut Prospect) {
        if prospect.stage == Stage::Screened {
            return self.shortlist(prospect);
        }
        if let Some(choice) = prospect.choice {
            prospect.rivals = vec![choice.cut.column];
        }
        let exact = self.exact_rows(prospect);
        let (mut gain, mut choice) = (0.0, None);
        for &column in &prospect.rivals {
            if let Some((other_gain, other)) = self.exact_best(&exact, column).filter(|best| best.0 > gain) {
                (gain, choice) = (other_gain, Some(other));
            }
        }
        (prospect.stage, prospect.low, prospect.high, prospect.choice) = (Stage::Settled, gain, gain, choice);
    }

    /// Sets to [`NO_SPLIT`] the columns without a gainful split, which LightGBM never tries below this leaf.
    pub fn retire_columns(&self, prospect: &mut Prospect) {
        let totals = prospect.totals;
        let (p_low, p_high) = self.penalty_bounds(&totals);
        let least = self.settings.min_gain_to_split * self.units.scale * self.units.scale;
        let (z_low, z_high) = ((least + p_low * p_low).sqrt(), (least + p_high * p_high).sqrt());
        let error = 2.0 * self.screen_error(&totals, z_high);
        let (hopeless, gainful) =
            (self.strength_of(&totals, z_low - error), self.strength_of(&totals, z_high + error));
        let mut exact = None;
        for column in 0..prospect.strengths.len() {
            let strength = prospect.strengths[column];
            if strength > gainful {
                continue;
            }
            if strength < hopeless
                || self.exact_best(exact.get_or_insert_with(|| self.exact_rows(prospect)), column).is_none()
            {
                prospect.strengths[column] = NO_SPLIT;
            }
        }
    }

    fn shortlist(&self, prospect: &mut Prospect) {
        let z = self.z_of(&prospect.totals, prospect.strongest);
        let floor = self.strength_of(&prospect.totals, z - 2.0 * self.screen_error(&prospect.totals, z));
        let mut candidates = Vec::new();
        for (column, _) in prospect.strengths.iter().enumerate().filter(|&(_, &strength)| strength >= floor) {
            dispatch!(self.simd, |lanes| self.screen(lanes, prospect, column, floor, &mut candidates));
        }
        let low = candidates.iter().map(|candidate| candidate.low).fold(f64::MIN, f64::max);
        let high = candidates.iter().map(|candidate| candidate.high).fold(0.0, f64::max);
        candidates.retain(|candidate| candidate.high >= low);
        (prospect.low, prospect.high) = self.gain_bounds(&prospect.totals, low, high);
        prospect.stage = Stage::Shortlisted;

        // Thresholds with only empty bins between them are one split.
        let split = |choice: Choice| (choice.cut.column, choice.cut.missing_right, choice.left_rows);
        let choices = candidates.iter().map(|candidate| candidate.choice);
        if choices.clone().all(|choice| split(choice) == split(candidates[0].choice)) {
            prospect.choice =
                choices.max_by_key(|Choice { cut, .. }| if cut.missing_right { !cut.bin } else { cut.bin });
        } else {
            prospect.rivals = choices.map(|choice| choice.cut.column).collect();
            prospect.rivals.dedup();
        }
    }

    /// Lists a column's splits whose strength reaches `floor`.
    #[inline(always)]
    fn screen(
        &self,
        lanes: impl Lanes,
        prospect: &Prospect,
        column: usize,
        floor: f32,
        out: &mut Vec<Candidate>,
    ) {
        let view = self.histograms.view(prospect.slot, column);
        let has_missing = self.binned.columns[column].bins.has_missing;
        let gauge = prospect.totals.gauge(self.settings);
        let sides: &[bool] = if has_missing && view.first_bin_rows() > 0 { &[false, true] } else { &[false] };
        for &missing_right in sides {
            for step in 0..view.sums.len() {
                let (sums, counts) = view.left(lanes, step, missing_right);
                let mut passed = lanes.reaching(lanes.strengths(sums, counts, &gauge), floor);
                while passed != 0 {
                    let lane = passed.trailing_zeros() as usize;
                    passed &= passed - 1;
                    let cut = Cut { column, bin: (lane * view.sums.len() + step) as u8, missing_right };
                    // The missing rows alone go right, never left.
                    if !has_missing || cut.bin > 0 {
                        let choice = Choice { cut, left_rows: counts.0[lane] as usize };
                        out.push(self.candidate(&prospect.totals, choice, f64::from(sums.0[lane])));
                    }
                }
            }
        }
    }

    fn candidate(&self, totals: &Totals, choice: Choice, left_sum: f64) -> Candidate {
        let left = choice.left_rows as f64 + self.settings.lambda_l2;
        let leverage = self.leverage(totals, choice.left_rows);
        let z = (left_sum - totals.sum * left / self.weight(totals)).abs() * leverage;
        let error = self.units.noise + 3.0 * totals.error * leverage;
        Candidate { choice, low: z - error, high: z + error }
    }

    fn weight(&self, totals: &Totals) -> f64 {
        totals.rows as f64 + 2.0 * self.settings.lambda_l2
    }

    /// How much `z` moves with the sum on the left.
    fn leverage(&self, totals: &Totals, left_rows: usize) -> f64 {
        let (weight, left) = (self.weight(totals), left_rows as f64 + self.settings.lambda_l2);
        (weight / (left * (weight - left))).sqrt()
    }

    fn z_of(&self, totals: &Totals, strength: f32) -> f64 {
        (f64::from(strength) * self.weight(totals)).sqrt()
    }

    fn strength_of(&self, totals: &Totals, z: f64) -> f32 {
        (z.max(0.0) * z.max(0.0) / self.weight(totals)) as f32
    }

    /// A bound on the error of any `z` up to this one that comes from a strength. Three sums enter it:
    /// the left side's, the missing rows' and the leaf's.
    fn screen_error(&self, totals: &Totals, z: f64) -> f64 {
        let sum_error = 3.0 * totals.error + SINGLE_ERROR * totals.sum.abs();
        self.units.noise
            + sum_error * self.leverage(totals, self.settings.min_data_in_leaf)
            + RECIPROCAL_ERROR * z
    }

    /// Bounds on `p`.
    fn penalty_bounds(&self, totals: &Totals) -> (f64, f64) {
        let (rows, l2) = (totals.rows as f64, self.settings.lambda_l2);
        if l2 == 0.0 {
            return (0.0, 0.0);
        }
        let factor = (l2 / ((rows + l2) * self.weight(totals))).sqrt();
        let error = self.units.noise * rows.sqrt() + totals.error;
        ((totals.sum.abs() - error).max(0.0) * factor, (totals.sum.abs() + error) * factor)
    }

    fn gain_bounds(&self, totals: &Totals, z_low: f64, z_high: f64) -> (f64, f64) {
        let (p_low, p_high) = self.penalty_bounds(totals);
        let gain = |z: f64, p: f64| {
            (z * z - p * p) / (self.units.scale * self.units.scale) - self.settings.min_gain_to_split
        };
        (gain(z_low.max(0.0), p_high), gain(z_high, p_low))
    }

    /// A leaf's rows with their gradients as LightGBM has them, as integers so that sums have no order.
    fn exact_rows(&self, prospect: &Prospect) -> Vec<(u32, i64)> {
        let mut rows = Vec::new();
        self.partition.list(prospect.leaf, prospect.totals.rows, &mut rows);
        let exact =
            |row: u32| (f64::from(self.gradients[row as usize] as f32) * self.units.exact_scale) as i64;
        rows.into_iter().map(|row| (row, exact(row))).collect()
    }

    /// A column's best split with its gain, if it has a gainful one. This defines the booster's trees.
    fn exact_best(&self, rows: &[(u32, i64)], column: usize) -> Option<(f64, Choice)> {
        let binned = &self.binned.columns[column];
        let mut up_to = [(0_i64, 0_usize); 256];
        for &(row, gradient) in rows {
            let cell = &mut up_to[usize::from(binned.rows[row as usize])];
            *cell = (cell.0 + gradient, cell.1 + 1);
        }
        let bins = binned.bins.len();
        for bin in 1..bins {
            up_to[bin] = (up_to[bin].0 + up_to[bin - 1].0, up_to[bin].1 + up_to[bin - 1].1);
        }

        let Settings { lambda_l2, min_data_in_leaf, min_gain_to_split, .. } = *self.settings;
        let score = |sum: i64, rows: usize| leaf_score(sum as f64 / self.units.exact_scale, rows, lambda_l2);
        let (sum, count) = up_to[bins - 1];
        let to_beat = score(sum, count) + min_gain_to_split;
        let missing = if binned.bins.has_missing { up_to[0] } else { (0, 0) };
        let numbers = usize::from(binned.bins.has_missing)..bins;
        let with_missing = numbers.clone().rev().map(|bin| (bin, false, up_to[bin]));
        let without = numbers.map(|bin| (bin, true, (up_to[bin].0 - missing.0, up_to[bin].1 - missing.1)));

        let (mut best_score, mut best) = (to_beat, None);
        for (bin, missing_right, (left_sum, left_rows)) in
            with_missing.chain(without.filter(|_| missing.1 > 0))
        {
            if left_rows.min(count - left_rows) >= min_data_in_leaf {
                let both = score(left_sum, left_rows) + score(sum - left_sum, count - left_rows);
                if both > best_score {
                    best_score = both;
                    best = Some(Choice { cut: Cut { column, bin: bin as u8, missing_right }, left_rows });
                }
            }
        }
        best.map(|choice| (best_score - to_beat, choice))
    }
}

/// A split's gain is its children's scores less their parent's.
pub fn leaf_score(sum: f64, rows: usize, lambda_l2: f64) -> f64 {
    sum * sum / (rows as f64 + lambda_l2)
}
