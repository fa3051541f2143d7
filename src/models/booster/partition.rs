//! Which leaf each row is in: a byte a row, which vector instructions relabel 32 rows at a time.

use crate::models::booster::simd::{Lanes, Simd, dispatch};

/// A split on binned values. Bin 0 is the missing values' if there are any.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub column: usize,
    /// The last bin that goes left.
    pub bin: u8,
    pub missing_right: bool,
}

pub struct Partition {
    simd: Simd,
    leaves: Vec<u8>,
}

impl Partition {
    pub fn new(rows: usize, simd: Simd) -> Self {
        Self { simd, leaves: vec![0; rows] }
    }

    pub fn reset(&mut self) {
        self.leaves.fill(0);
    }

    /// Moves the rows of leaf `from` that `cut` sends right to leaf `to`. `bins` is the cut's column.
    pub fn split(&mut self, bins: &[u8], cut: Cut, from: u8, to: u8) {
        // Subtracting 1 wraps bin 0 round to the top.
        let shift = u8::from(cut.missing_right);
        let last = cut.bin - shift;
        let (groups, rest) = self.leaves.as_chunks_mut();
        let (bin_groups, rest_bins) = bins.as_chunks();
        dispatch!(self.simd, |lanes| {
            for (labels, bins) in groups.iter_mut().zip(bin_groups) {
                lanes.relabel(labels, bins, shift, last, from, to);
            }
        });
        for (label, bin) in rest.iter_mut().zip(rest_bins) {
            *label = if (*label == from) & (bin.wrapping_sub(shift) > last) { to } else { *label };
        }
    }

    /// Sets `rows` to the `count` rows of a leaf, rising.
    pub fn list(&self, leaf: u8, count: usize, rows: &mut Vec<u32>) {
        const BATCH: usize = 64;
        const BURST: usize = 4;
        rows.resize(count + BURST, 0);
        let out = rows.as_mut_slice();
        let (groups, rest) = self.leaves.as_chunks::<64>();
        let mut listed = 0;
        // Both loops write first and advance afterwards, by as much as was wanted: in sparse leaves,
        // branches on the data would cost more than all the rest.
        dispatch!(self.simd, |lanes| {
            let mut found = [(0, 0); BATCH];
            for (batch, groups) in groups.chunks(BATCH).enumerate() {
                let mut count = 0;
                for (first, group) in (batch as u32 * 64 * BATCH as u32..).step_by(64).zip(groups) {
                    let halves = group.as_chunks().0;
                    let bits = u64::from(lanes.matching(&halves[0], leaf))
                        | u64::from(lanes.matching(&halves[1], leaf)) << 32;
                    found[count % BATCH] = (first, bits);
                    count += usize::from(bits != 0);
                }
                for &(first, mut bits) in &found[..count] {
                    let mut at = listed;
                    listed += bits.count_ones() as usize;
                    while bits != 0 {
                        for row in &mut out[at..at + BURST] {
                            *row = first + bits.trailing_zeros();
                            bits &= bits.wrapping_sub(1);
                        }
                        at += BURST;
                    }
                }
            }
        });
        for (row, &label) in (groups.len() as u32 * 64..).zip(rest) {
            out[listed] = row;
            listed += usize::from(label == leaf);
        }
        rows.truncate(count);
    }

    /// Adds each leaf's value to its rows' scores.
    pub fn add_values(&self, values: &[f64], scores: &mut [f64]) {
        let mut table = [0.0; 256];
        table[..values.len()].copy_from_slice(values);
        let (score_groups, rest) = scores.as_chunks_mut::<8>();
        let (leaf_groups, rest_leaves) = self.leaves.as_chunks::<8>();
        for (scores, leaves) in score_groups.iter_mut().zip(leaf_groups) {
            let added = leaves.map(|leaf| table[usize::from(leaf)]);
            *scores = std::array::from_fn(|i| scores[i] + added[i]);
        }
        for (score, &leaf) in rest.iter_mut().zip(rest_leaves) {
            *score += table[usize::from(leaf)];
        }
    }

    /// Each leaf's sum of its rows' values, once those are rounded to `f32`.
    pub fn single_precision_sums(&self, values: &[f64], leaves: usize) -> Vec<f64> {
        // Several totals for each leaf, or every addition would wait for the one before.
        let mut partial = [[0.0; 8]; 256];
        let ((groups, rest), (leaf_groups, rest_leaves)) =
            (values.as_chunks::<8>(), self.leaves.as_chunks::<8>());
        for (values, leaves) in groups.iter().zip(leaf_groups) {
            for (lane, value) in values.map(|value| f64::from(value as f32)).into_iter().enumerate() {
                partial[usize::from(leaves[lane])][lane] += value;
            }
        }
        for (&value, &leaf) in rest.iter().zip(rest_leaves) {
            partial[usize::from(leaf)][0] += f64::from(value as f32);
        }
        partial[..leaves].iter().map(|sums| sums.iter().sum()).collect()
    }
}
