//! Cross-sectional ranks. NaN is a missing value.

/// One year of a signal as ranks from -1 to 1, with `missing` in place of each missing value.
/// Equal values share their average rank, and a lone value gets 0.
pub fn rank(values: &[f64], missing: f64) -> Vec<f64> {
    let mut ranks = vec![missing; values.len()];
    let order = ascending(values);
    let last = order.len().saturating_sub(1) as f64;
    let mut below = 0;
    for equal in order.chunk_by(|&a, &b| values[a as usize] == values[b as usize]) {
        let twice_average = (2 * below + equal.len() - 1) as f64;
        let scaled = if order.len() == 1 { 0.0 } else { twice_average / last - 1.0 };
        for &row in equal {
            ranks[row as usize] = scaled;
        }
        below += equal.len();
    }
    ranks
}

/// The rows of the smallest `share` of the values, rounded up. Among equal values earlier rows go first.
pub fn smallest(values: &[f64], share: f64) -> Vec<usize> {
    let order = ascending(values);
    // 0.1 x 310 is a hair over 31 in binary, and must not round up to 32.
    let count = (share * order.len() as f64 - 1e-9).ceil() as usize;
    order.into_iter().take(count).map(|row| row as usize).collect()
}

/// The rows that have a value, in order of value and then of row.
///
/// Sorting bare words is several times faster than sorting by a comparison of floats. So each word holds a
/// value's leading bits and its row, and only words whose leading bits agree are compared in full.
pub fn ascending(values: &[f64]) -> Vec<u64> {
    let row_bits = (values.len() as u64).next_power_of_two() - 1;
    let mut words = Vec::with_capacity(values.len());
    let present = values.iter().zip(0u64..).filter(|(value, _)| !value.is_nan());
    words.extend(present.map(|(&value, row)| sortable(value) & !row_bits | row));
    words.sort_unstable();
    for close in words.chunk_by_mut(|a, b| a ^ b <= row_bits).filter(|close| close.len() > 1) {
        close.sort_by_key(|word| sortable(values[(word & row_bits) as usize]));
    }
    for word in &mut words {
        *word &= row_bits;
    }
    words
}

/// A word that is ordered as the value is. Adding zero makes -0 equal to 0.
fn sortable(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}
