//! The innermost loop: adding rows to the histograms of a block of columns.

use std::ops::AddAssign;

use crate::models::booster::simd::LANES;

/// One more line than 256 cells need, so that the same bin of each column falls in another cache set.
pub const CELLS: usize = 256 + LANES;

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
    for (&row, &amount) in rows.iter().zip(amounts) {
        prefetch(next_block.as_ptr().wrapping_add(row as usize));
        let places = u64::from_le_bytes(block[row as usize]);
        for (position, cells) in cells[..WIDTH].iter_mut().enumerate() {
            cells[usize::from((places >> (8 * position)) as u8)] += amount;
        }
    }
}

/// A leaf's rows are scattered, so without this over half of the loop's time is spent waiting for them.
#[inline(always)]
fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
