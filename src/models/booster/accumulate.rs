//! The innermost loop: adding rows to the histograms of a block of columns.

use std::ops::AddAssign;

use crate::models::booster::simd::LANES;

/// One more line than 256 cells need, so that the same bin of each column falls in another cache set.
pub const CELLS: usize = 256 + LANES;
/// How many rows ahead of their use values are asked for.
const AHEAD: usize = 48;

/// Adds each row's amount to its cell in the first `width` columns of the first of `blocks`.
pub fn accumulate<T: Copy + AddAssign>(
    cells: &mut [[T; CELLS]; LANES],
    width: usize,
    blocks: &[Vec<[u8; LANES]>],
    rows: &[u32],
    amounts: &[T],
) {
    let add_rows = [
        add_rows::<T, 1>,
        add_rows::<T, 2>,
        add_rows::<T, 3>,
        add_rows::<T, 4>,
        add_rows::<T, 5>,
        add_rows::<T, 6>,
        add_rows::<T, 7>,
        add_rows::<T, 8>,
    ];
    add_rows[width - 1](cells, &blocks[0], blocks.get(1).unwrap_or(&blocks[0]), rows, amounts);
}

fn add_rows<T: Copy + AddAssign, const WIDTH: usize>(
    cells: &mut [[T; CELLS]; LANES],
    block: &[[u8; LANES]],
    next_block: &[[u8; LANES]],
    rows: &[u32],
    amounts: &[T],
) {
    let mut add = |row: u32, amount: T| {
        let places = u64::from_le_bytes(block[row as usize]);
        for (position, cells) in cells[..WIDTH].iter_mut().enumerate() {
            cells[usize::from((places >> (8 * position)) as u8)] += amount;
        }
    };
    let (first_rows, later_rows) = rows.split_at(AHEAD.min(rows.len()));
    for ((&row, &amount), &later) in rows.iter().zip(amounts).zip(later_rows) {
        prefetch(block, later);
        add(row, amount);
    }
    let last = later_rows.len()..;
    for ((&row, &amount), &first) in rows[last.clone()].iter().zip(&amounts[last]).zip(first_rows) {
        prefetch(next_block, first);
        add(row, amount);
    }
}

/// Sets `out` to `convert` of each row's value.
pub fn gather(values: &[f64], rows: &[u32], convert: impl Fn(f64) -> i64, out: &mut Vec<i64>) {
    out.clear();
    out.extend(rows.iter().enumerate().map(|(index, &row)| {
        prefetch(values, rows.get(index + AHEAD).copied().unwrap_or(row));
        convert(values[row as usize])
    }));
}

/// A leaf's rows are scattered, so without this over half of the loop's time is spent waiting for them.
#[inline(always)]
fn prefetch<T>(values: &[T], row: u32) {
    let address = values.as_ptr().wrapping_add(row as usize);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
