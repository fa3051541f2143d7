//! Where one feature's bins begin and end.

use std::hint::select_unpredictable;

/// A value no larger than this in magnitude is zero.
pub const ZERO: f64 = 1e-35_f32 as f64;
const LEAST_ROWS: usize = 3;

/// A feature's bins. Missing values, if training had any, are bin 0; the others follow in rising order.
pub struct Bins {
    /// The largest value of each bin of numbers. The last is infinite.
    limits: Vec<f64>,
    pub has_missing: bool,
}

/// A distinct value, and how many rows have it.
#[derive(Clone, Copy)]
struct Run {
    value: f64,
    rows: usize,
}

impl Bins {
    pub fn new(values: &[f64], max_bin: usize) -> Self {
        let has_missing = values.iter().any(|value| value.is_nan());
        let runs = nonzero_runs(values);
        let (negative, positive) = runs.split_at(runs.partition_point(|run| run.value < 0.0));
        let budget = max_bin - 1 - usize::from(has_missing);

        let mut limits = Vec::new();
        if !negative.is_empty() {
            let share = rows_in(negative) as f64 / rows_in(&runs) as f64;
            limits = boundaries(negative, ((share * budget as f64) as usize).max(1));
            limits.push(-ZERO);
        }
        let left_over = budget - limits.len();
        if !positive.is_empty() && left_over > 0 {
            limits.push(ZERO);
            limits.extend(boundaries(positive, left_over));
        }
        limits.push(f64::INFINITY);
        Self { limits, has_missing }
    }

    pub fn len(&self) -> usize {
        self.limits.len() + usize::from(self.has_missing)
    }

    pub fn assign(&self, values: &[f64]) -> Vec<u8> {
        locate(&self.limits[..self.limits.len() - 1], u8::from(self.has_missing), values)
    }

    /// The largest value in a bin of numbers.
    pub fn limit(&self, bin: u8) -> f64 {
        self.limits[usize::from(bin) - usize::from(self.has_missing)]
    }

    /// The bin that ends exactly at `limit`.
    pub fn ending_at(&self, limit: f64) -> Option<u8> {
        let position = self.limits.binary_search_by(|other| other.total_cmp(&limit)).ok()?;
        Some(position as u8 + u8::from(self.has_missing))
    }
}

/// The number that trees compare with their thresholds.
#[inline]
pub fn flush_to_zero(value: f64) -> f64 {
    if value.abs() <= ZERO { 0.0 } else { value }
}

/// For each value, `first` plus the number of `limits` below it; 0 for a missing value.
pub fn locate(limits: &[f64], first: u8, values: &[f64]) -> Vec<u8> {
    const TOGETHER: usize = 8;
    let mut padded = [f64::INFINITY; 256];
    padded[..limits.len()].copy_from_slice(limits);
    let widest = (limits.len() + 1).next_power_of_two() / 2;

    // Several bisections advance in step, so that the processor overlaps their loads.
    let (groups, rest) = values.as_chunks::<TOGETHER>();
    let mut last = [0.0; TOGETHER];
    last[..rest.len()].copy_from_slice(rest);
    let mut bins = vec![[0; TOGETHER]; groups.len() + 1];
    for (bins, group) in bins.iter_mut().zip(groups.iter().chain([&last])) {
        let group = group.map(flush_to_zero);
        let mut below = [0; TOGETHER];
        let mut stride = widest;
        while stride > 0 {
            for (below, value) in below.iter_mut().zip(group) {
                let passed = padded[(*below + stride - 1) % 256] < value;
                *below = select_unpredictable(passed, *below + stride, *below);
            }
            stride /= 2;
        }
        *bins = std::array::from_fn(|i| select_unpredictable(group[i].is_nan(), 0, first + below[i] as u8));
    }
    let mut bins = bins.into_flattened();
    bins.truncate(values.len());
    bins
}

/// The distinct values other than zero, rising. Neighbouring floats count as the larger one.
fn nonzero_runs(values: &[f64]) -> Vec<Run> {
    // This maps floats to integers of the same order, which sort faster, and is its own inverse.
    let reorder = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
    let nonzero = values.iter().filter(|value| value.abs() > ZERO);
    let mut keys: Vec<i64> = nonzero.map(|value| reorder(value.to_bits() as i64)).collect();
    keys.sort_unstable();
    keys.chunk_by(|low, high| high.abs_diff(*low) <= 1)
        .map(|run| Run { value: f64::from_bits(reorder(run[run.len() - 1]) as u64), rows: run.len() })
        .collect()
}

fn rows_in(runs: &[Run]) -> usize {
    runs.iter().map(|run| run.rows).sum()
}

/// The inner boundaries of at most `budget` bins over the values on one side of zero.
fn boundaries(runs: &[Run], budget: usize) -> Vec<f64> {
    let ends = if runs.len() <= budget { ends_of_few(runs) } else { ends_by_quota(runs, budget) };
    let mut limits: Vec<f64> =
        ends.into_iter().map(|end| ((runs[end].value + runs[end + 1].value) / 2.0).next_up()).collect();
    limits.dedup_by(|later, earlier| *later <= earlier.next_up());
    limits.retain(|limit| limit.is_finite());
    limits
}

/// The runs that close a bin, when each could have its own.
fn ends_of_few(runs: &[Run]) -> Vec<usize> {
    let mut held = 0;
    let closes = |&index: &usize| {
        held += runs[index].rows;
        let full = held >= LEAST_ROWS;
        if full {
            held = 0;
        }
        full
    };
    (0..runs.len() - 1).filter(closes).collect()
}

/// The runs that close a bin, when heavy values get their own and light ones share the rest evenly.
fn ends_by_quota(runs: &[Run], budget: usize) -> Vec<usize> {
    let rows = rows_in(runs);
    let budget = budget.min(rows / LEAST_ROWS).max(1);
    let heavy_from = rows as f64 / budget as f64;
    let is_heavy = |run: &Run| run.rows as f64 >= heavy_from;
    let mut light_rows: usize = runs.iter().filter(|run| !is_heavy(run)).map(|run| run.rows).sum();
    let mut light_bins = (budget - runs.iter().filter(|run| is_heavy(run)).count()) as f64;
    let mut quota = light_rows as f64 / light_bins;

    let mut ends = Vec::new();
    let mut held = 0.0;
    for (index, [run, next]) in runs.array_windows().enumerate() {
        if ends.len() + 1 == budget {
            break;
        }
        held += run.rows as f64;
        if !is_heavy(run) {
            light_rows -= run.rows;
        }
        if is_heavy(run) || held >= quota || (is_heavy(next) && held >= quota / 2.0) {
            ends.push(index);
            held = 0.0;
            if !is_heavy(run) {
                light_bins -= 1.0;
                quota = light_rows as f64 / light_bins;
            }
        }
    }
    ends
}
