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

    pub fn leaves(&self) -> &[u8] {
        &self.leaves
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
        // Rows are written four at a time whether or not there are four, which spares most branches.
        const BURST: usize = 4;
        rows.resize(count + BURST, 0);
        let (groups, rest) = self.leaves.as_chunks::<64>();
        let mut last = [!leaf; 64];
        last[..rest.len()].copy_from_slice(rest);
        let out = rows.as_mut_slice();
        dispatch!(self.simd, |lanes| {
            let mut listed = 0;
            for index in 0..=groups.len() {
                let halves = groups.get(index).unwrap_or(&last).as_chunks().0;
                let mut bits = u64::from(lanes.matching(&halves[0], leaf))
                    | u64::from(lanes.matching(&halves[1], leaf)) << 32;
                let mut at = listed;
                listed += bits.count_ones() as usize;
                loop {
                    for row in &mut out[at..at + BURST] {
                        *row = index as u32 * 64 + bits.trailing_zeros();
                        bits &= bits.wrapping_sub(1);
                    }
                    at += BURST;
                    if bits == 0 {
                        break;
                    }
                }
            }
        });
        rows.truncate(count);
    }

    /// Adds each leaf's value to its rows' scores.
    pub fn add_values(&self, values: &[f64], scores: &mut [f64]) {
        let mut table = [0.0; 256];
        table[..values.len()].copy_from_slice(values);
        for (score, &leaf) in scores.iter_mut().zip(&self.leaves) {
            *score += table[usize::from(leaf)];
        }
    }
}
