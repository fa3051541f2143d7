//! Cumulative histograms of the gradient, and the strength of each feature's best split in them.
//!
//! Only the smaller child of a split is built from rows; the larger is its parent less the smaller.
//! Not even the root is built from rows: a tree moves every gradient in a leaf by the same amount, so
//! the next root is this one plus each leaf's value times its counts.

use std::ops::{AddAssign, Range};

use rayon::prelude::*;

use crate::models::booster::accumulate::{CELLS, accumulate};
use crate::models::booster::binned::{Binned, Column};
use crate::models::booster::simd::{
    Gauge, Ints, LANES, Lanes, NO_SPLIT, PACKED_LANE, Packed, Simd, dispatch,
};

/// With fewer columns or values than this for each thread, handing work over costs more than it saves.
const LEAST_SHARD_COLUMNS: usize = 16;
const LEAST_SHARD_VALUES: usize = 400_000;

/// Plain histograms of one block of columns, small enough for the first-level cache. Zero between uses.
#[repr(align(64))]
struct Scratch {
    packed: [[i64; CELLS]; LANES],
    floats: [[f64; CELLS]; LANES],
}

/// For each column and bin, the gradient sum (in the tree's units) and the rows, up to that bin.
#[derive(Clone, Default)]
struct Cumulative {
    sums: Vec<Ints>,
    counts: Vec<Ints>,
}

/// One column of a cumulative histogram.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub sums: &'a [Ints],
    pub counts: &'a [Ints],
}

/// How the gradients have moved since the last root.
#[derive(Default)]
pub struct Movement {
    /// Forget the last root: the rows below give every gradient in full.
    pub from_nothing: bool,
    /// All the rows that a slot counts have moved by this much.
    pub slots: Vec<(usize, f64)>,
    /// And these rows have moved by these amounts.
    pub rows: Vec<u32>,
    pub amounts: Vec<f64>,
}

/// A split to carry out on the histograms.
pub struct Division<'a> {
    /// The smaller child's rows, and their gradients packed above a count of one.
    pub rows: &'a [u32],
    pub packed: &'a [i64],
    pub count_mask: i32,
    /// The parent's slot, which becomes the larger child's.
    pub large: (usize, Gauge),
    /// A free slot for the smaller child, unless that will never be split.
    pub small: Option<(usize, Gauge)>,
}

/// The histograms of a tree's leaves, in numbered slots. The root's is slot 0.
pub struct Histograms<'a> {
    simd: Simd,
    shard_columns: usize,
    shards: Vec<Shard<'a>>,
}

/// The columns that one thread works on.
struct Shard<'a> {
    columns: &'a [Column],
    blocks: &'a [Vec<[u8; LANES]>],
    /// Where each column's steps lie.
    places: Vec<Range<usize>>,
    scratch: Box<Scratch>,
    root_sums: Vec<[f64; LANES]>,
    root_counts: Vec<Ints>,
    slots: Vec<Cumulative>,
    /// Each column's strength in the larger child (or the root), and in the smaller.
    strengths: [Vec<f32>; 2],
}

impl<'a> Histograms<'a> {
    pub fn new(binned: &'a Binned, simd: Simd) -> Self {
        let columns = binned.columns.len();
        let worthwhile = (columns / LEAST_SHARD_COLUMNS).min(columns * binned.rows / LEAST_SHARD_VALUES);
        let shard_blocks =
            binned.blocks.len().div_ceil(rayon::current_num_threads().min(worthwhile).max(1)).max(1);
        let shard_columns = shard_blocks * LANES;
        let parts = binned.columns.chunks(shard_columns).zip(binned.blocks.chunks(shard_blocks));
        Self {
            simd,
            shard_columns,
            shards: parts.map(|(columns, blocks)| Shard::new(columns, blocks)).collect(),
        }
    }

    /// Makes the root of a new tree, with `scale` units to a gradient of 1.
    pub fn start(&mut self, movement: &Movement, scale: f64, gauge: &Gauge) {
        let simd = self.simd;
        self.each_shard(|shard| dispatch!(simd, |lanes| shard.start(lanes, movement, scale, gauge)));
    }

    pub fn divide(&mut self, division: &Division) {
        let simd = self.simd;
        self.each_shard(|shard| dispatch!(simd, |lanes| shard.divide(lanes, division)));
    }

    /// Each column's strength in the root or the larger child just made, or else in the smaller.
    pub fn strengths(&self, smaller: bool) -> Vec<f32> {
        let mut all = Vec::with_capacity(self.shards.len() * self.shard_columns);
        for shard in &self.shards {
            all.extend_from_slice(&shard.strengths[usize::from(smaller)]);
        }
        all
    }

    pub fn view(&self, slot: usize, column: usize) -> View<'_> {
        let shard = &self.shards[column / self.shard_columns];
        shard.slots[slot].view(shard.places[column % self.shard_columns].clone())
    }

    fn each_shard(&mut self, work: impl Fn(&mut Shard) + Sync) {
        match self.shards.as_mut_slice() {
            [only] => work(only),
            shards => shards.par_iter_mut().for_each(&work),
        }
    }
}

impl<'a> Shard<'a> {
    fn new(columns: &'a [Column], blocks: &'a [Vec<[u8; LANES]>]) -> Self {
        let mut places = Vec::new();
        let mut root_counts = Vec::new();
        for column in columns {
            let start = root_counts.len();
            places.push(start..start + column.steps);
            root_counts.resize(start + column.steps, Ints::default());
            for (bin, &rows) in column.rows_up_to.iter().enumerate() {
                root_counts[start + bin % column.steps].0[bin / column.steps] = rows;
            }
        }
        Self {
            columns,
            blocks,
            places,
            scratch: Box::new(Scratch { packed: [[0; CELLS]; LANES], floats: [[0.0; CELLS]; LANES] }),
            root_sums: vec![[0.0; LANES]; root_counts.len()],
            slots: vec![Cumulative::zero(root_counts.len())],
            root_counts,
            strengths: [vec![NO_SPLIT; columns.len()], vec![NO_SPLIT; columns.len()]],
        }
    }

    #[inline(always)]
    fn start(&mut self, lanes: impl Lanes, movement: &Movement, scale: f64, gauge: &Gauge) {
        if movement.from_nothing {
            self.root_sums.fill([0.0; LANES]);
        }
        for (block, places) in self.places.chunks(LANES).enumerate() {
            let place = places[0].start..places[places.len() - 1].end;
            for group in movement.slots.chunks(4) {
                let term = |i: usize| group.get(i).copied().unwrap_or((0, 0.0));
                let terms =
                    [0, 1, 2, 3].map(term).map(|(slot, by)| (&self.slots[slot].counts[place.clone()], by));
                for (step, sums) in self.root_sums[place.clone()].iter_mut().enumerate() {
                    let mut moved = *sums;
                    for (counts, by) in terms {
                        moved = lanes.add_multiple(moved, counts[step], by);
                    }
                    *sums = moved;
                }
            }

            let cells = &mut self.scratch.floats;
            accumulate(cells, places.len(), &self.blocks[block..], &movement.rows, &movement.amounts);
            for (position, place) in places.iter().enumerate() {
                let (column, root) = (block * LANES + position, &mut self.slots[0]);
                let sums = &mut self.root_sums[place.clone()];
                drain_into(cells[position].as_chunks_mut().0, sums);
                for (units, sums) in root.sums[place.clone()].iter_mut().zip(sums) {
                    for (units, sum) in units.0.iter_mut().zip(sums) {
                        *units = nearest(*sum * scale) as i32;
                    }
                }
                root.counts[place.clone()].copy_from_slice(&self.root_counts[place.clone()]);
                let has_missing = self.columns[column].bins.has_missing;
                self.strengths[0][column] = root.view(place.clone()).strength(lanes, has_missing, gauge);
            }
        }
    }

    #[inline(always)]
    fn divide(&mut self, lanes: impl Lanes, division: &Division) {
        let (large_slot, large_gauge) = division.large;
        let mut small = division.small.map(|(slot, gauge)| {
            if slot == self.slots.len() {
                self.slots.push(Cumulative::zero(self.root_counts.len()));
            }
            (std::mem::take(&mut self.slots[slot]), gauge)
        });
        let large = &mut self.slots[large_slot];
        let [large_strengths, small_strengths] = &mut self.strengths;

        for (block, places) in self.places.chunks(LANES).enumerate() {
            let cells = &mut self.scratch.packed;
            accumulate(cells, places.len(), &self.blocks[block..], division.rows, division.packed);
            let mut starts = [[0; LANES]; LANES];
            for (position, place) in places.iter().enumerate() {
                starts[position] = stretch_starts(lanes, &cells[position].as_chunks().0[..place.len()]);
            }
            for (position, place) in places.iter().enumerate() {
                let column = block * LANES + position;
                let cells = &mut cells[position].as_chunks_mut().0[..place.len()];
                let steps = cells
                    .iter_mut()
                    .zip(&mut large.sums[place.clone()])
                    .zip(&mut large.counts[place.clone()]);
                let mut running = starts[position];
                let mask = division.count_mask;
                let smaller = steps.map(
                    #[inline(always)]
                    |((cells, sums), counts)| {
                        running = lanes.add(running, std::mem::take(cells));
                        let (sum, count) = lanes.unpack(running, mask);
                        (*sums, *counts) = (lanes.subtract(*sums, sum), lanes.subtract(*counts, count));
                        (sum, count)
                    },
                );
                if let Some((small, _)) = &mut small {
                    for (step, (sums, counts)) in smaller
                        .zip(small.sums[place.clone()].iter_mut().zip(&mut small.counts[place.clone()]))
                    {
                        (*sums, *counts) = step;
                    }
                } else {
                    for _ in smaller {}
                }
                let has_missing = self.columns[column].bins.has_missing;
                large_strengths[column] =
                    large.view(place.clone()).strength(lanes, has_missing, &large_gauge);
                if let Some((small, gauge)) = &small {
                    small_strengths[column] = small.view(place.clone()).strength(lanes, has_missing, gauge);
                }
            }
        }
        if let (Some((slot, _)), Some((small, _))) = (division.small, small) {
            self.slots[slot] = small;
        }
    }
}

impl Cumulative {
    fn zero(steps: usize) -> Self {
        Self { sums: vec![Ints::default(); steps], counts: vec![Ints::default(); steps] }
    }

    #[inline(always)]
    fn view(&self, place: Range<usize>) -> View<'_> {
        View { sums: &self.sums[place.clone()], counts: &self.counts[place] }
    }
}

impl View<'_> {
    /// The rows in bin 0, which are the missing ones if the column has any.
    #[inline(always)]
    pub fn first_bin_rows(&self) -> i32 {
        self.counts[0].0[0]
    }

    /// The sums and counts on the left of one step's splits.
    #[inline(always)]
    pub fn left(&self, lanes: impl Lanes, step: usize, missing_right: bool) -> (Ints, Ints) {
        if !missing_right {
            return (self.sums[step], self.counts[step]);
        }
        let (sum, rows) = (Ints([self.sums[0].0[0]; LANES]), Ints([self.first_bin_rows(); LANES]));
        (lanes.subtract(self.sums[step], sum), lanes.subtract(self.counts[step], rows))
    }

    /// The strength of the column's best split.
    #[inline(always)]
    fn strength(&self, lanes: impl Lanes, has_missing: bool, gauge: &Gauge) -> f32 {
        let mut best = [NO_SPLIT; LANES];
        for (&sums, &counts) in self.sums.iter().zip(self.counts) {
            best = lanes.larger(lanes.strengths(sums, counts, gauge), best);
        }
        if has_missing && self.first_bin_rows() > 0 {
            for step in 0..self.sums.len() {
                let (sums, counts) = self.left(lanes, step, true);
                best = lanes.larger(lanes.strengths(sums, counts, gauge), best);
            }
        }
        lanes.largest(best)
    }
}

/// The nearest integer to a number under 2^51, by an addition that vectorizes where a cast does not.
#[inline(always)]
pub fn nearest(value: f64) -> i64 {
    const SHIFT: f64 = (3_u64 << 51) as f64;
    (value + SHIFT).to_bits() as i64 - SHIFT.to_bits() as i64
}

/// For each of a column's stretches of bins, the total of the stretches before it.
#[inline(always)]
fn stretch_starts(lanes: impl Lanes, cells: &[Packed]) -> Packed {
    let mut totals = [0; LANES];
    let (fours, rest) = cells.as_chunks();
    for &[a, b, c, d] in fours {
        totals = lanes.add(totals, lanes.add(lanes.add(a, b), lanes.add(c, d)));
    }
    for &step in rest {
        totals = lanes.add(totals, step);
    }
    totals_before(totals)
}

#[inline(always)]
fn totals_before<T: Copy + Default + AddAssign>(totals: [T; LANES]) -> [T; LANES] {
    let mut starts = [T::default(); LANES];
    let mut before = T::default();
    for lane in PACKED_LANE {
        starts[lane] = before;
        before += totals[lane];
    }
    starts
}

/// Adds the running totals of a column's `cells` to its cumulative `sums`, and clears the cells.
#[inline(always)]
fn drain_into(cells: &mut [[f64; LANES]], sums: &mut [[f64; LANES]]) {
    let add = |a: [f64; LANES], b: &[f64; LANES]| std::array::from_fn(|lane| a[lane] + b[lane]);
    let mut running = totals_before(cells[..sums.len()].iter().fold([0.0; LANES], add));
    for (cells, sums) in cells.iter_mut().zip(sums) {
        running = add(running, &std::mem::take(cells));
        *sums = add(PACKED_LANE.map(|lane| running[lane]), sums);
    }
}
