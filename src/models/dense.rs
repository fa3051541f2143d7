//! Dense arithmetic in one fixed order. Libraries choose theirs by processor, which changes the last bits.

/// An inner product, in an order that vector instructions can follow.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

pub fn add_multiple(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// A matrix stored row after row, `width` values each, with its rows and columns exchanged.
pub fn transposed(values: &[f64], width: usize) -> Vec<f64> {
    let mut exchanged = Vec::with_capacity(values.len());
    for column in 0..width {
        exchanged.extend(values.chunks_exact(width).map(|row| row[column]));
    }
    exchanged
}

/// Adds `aᵀ b` to `out`. `a` and `b` have `depth` rows each; all three are stored row after row.
/// Every entry adds its products in the order of those rows, so the vector width cannot change it.
pub fn add_product(out: &mut [f64], a: &[f64], b: &[f64], depth: usize) {
    multiply(out, a, b, depth, false);
}

/// As [`add_product`] of `a` with itself, but entries below the diagonal may be left out.
pub fn add_upper_product(out: &mut [f64], a: &[f64], depth: usize) {
    multiply(out, a, a, depth, true);
}

fn multiply(out: &mut [f64], a: &[f64], b: &[f64], depth: usize, is_upper: bool) {
    if a.is_empty() || b.is_empty() {
        return;
    }
    let product = Product { a, b, height: a.len() / depth, width: b.len() / depth, is_upper };
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            let tiled = product.height / 4 * 4;
            for row in (0..tiled).step_by(4) {
                product.add_rows::<4>(out, row);
            }
            for row in tiled..product.height {
                product.add_rows::<1>(out, row);
            }
        },
    );
}

struct Product<'a> {
    a: &'a [f64],
    b: &'a [f64],
    height: usize,
    width: usize,
    is_upper: bool,
}

impl Product<'_> {
    #[inline(always)]
    fn add_rows<const ROWS: usize>(&self, out: &mut [f64], row: usize) {
        let tiled = self.width / 8 * 8;
        let first = if self.is_upper { row / 8 * 8 } else { 0 };
        for column in (first..tiled).step_by(8) {
            self.add_tile::<ROWS, 8>(out, row, column);
        }
        for column in tiled..self.width {
            self.add_tile::<ROWS, 1>(out, row, column);
        }
    }

    /// A tile's sums stay in registers while the rows of `a` and `b` go by.
    #[inline(always)]
    fn add_tile<const ROWS: usize, const COLUMNS: usize>(&self, out: &mut [f64], row: usize, column: usize) {
        let mut sums = [[0.0; COLUMNS]; ROWS];
        for (a, b) in self.a.chunks_exact(self.height).zip(self.b.chunks_exact(self.width)) {
            let (a, b) = (&a[row..row + ROWS], &b[column..column + COLUMNS]);
            for (sums, a) in sums.iter_mut().zip(a) {
                for (sum, b) in sums.iter_mut().zip(b) {
                    *sum += a * b;
                }
            }
        }
        for (offset, sums) in sums.iter().enumerate() {
            let start = (row + offset) * self.width + column;
            for (out, sum) in out[start..start + COLUMNS].iter_mut().zip(sums) {
                *out += sum;
            }
        }
    }
}
