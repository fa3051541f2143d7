//! The few vector operations that the booster needs, portably and in AVX2, chosen at run time.

use std::array::from_fn;

pub(super) const LANES: usize = 8;
/// Where a lane lies among packed cells: the order that two in-lane shuffles undo.
pub(super) const PACKED_LANE: [usize; LANES] = [0, 1, 4, 5, 2, 3, 6, 7];
/// The strength of a feature that offers no split.
pub(super) const NO_SPLIT: f32 = -1.0;

/// Which instructions to use. All give the same models.
#[derive(Clone, Copy, Debug)]
pub enum Simd {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
}

impl Simd {
    /// The fastest that this processor has.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            return Self::Avx2(avx2);
        }
        Self::Portable
    }
}

/// Compiles `$body` once for each instruction set. What it calls must be `#[inline(always)]` to benefit.
macro_rules! dispatch {
    ($simd:expr, |$lanes:pat_param| $body:expr) => {
        match $simd {
            $crate::models::booster::simd::Simd::Portable => {
                let $lanes = $crate::models::booster::simd::Portable;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            $crate::models::booster::simd::Simd::Avx2(avx2) => avx2.vectorize(
                #[inline(always)]
                || {
                    let $lanes = avx2;
                    $body
                },
            ),
        }
    };
}
pub(crate) use dispatch;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Ints(pub [i32; LANES]);

pub(super) type Floats = [f32; LANES];
/// Histogram cells, each with a sum in its high bits and a row count in its low bits.
pub(super) type Packed = [i64; LANES];

/// What [`Lanes::strengths`] must know of a leaf.
#[derive(Clone, Copy, Default)]
pub(super) struct Gauge {
    pub rows: f32,
    pub least_rows: f32,
    /// The sum expected on the left is `offset + mean * rows on the left`.
    pub mean: f32,
    pub offset: f32,
    /// What the L2 penalty adds to the product of the two sides' rows.
    pub padding: f32,
}

pub(super) trait Lanes: Copy {
    fn add(self, a: Packed, b: Packed) -> Packed;
    fn subtract(self, a: Ints, b: Ints) -> Ints;
    /// The top 32 bits of the sums, and the counts.
    fn unpack(self, cells: Packed, count_mask: i32) -> (Ints, Ints);
    /// For splits with these sums and counts on the left: the squared surprise of the sum, over the
    /// product of the sides' rows. NaN where a side is too small.
    fn strengths(self, sums: Ints, counts: Ints, gauge: &Gauge) -> Floats;
    /// The larger in each lane; `best` where `other` is NaN.
    fn larger(self, other: Floats, best: Floats) -> Floats;
    fn largest(self, values: Floats) -> f32;
    /// A bit for each lane that reaches `floor`.
    fn reaching(self, values: Floats, floor: f32) -> u32;
    fn add_multiple(self, sums: [f64; LANES], counts: Ints, factor: f64) -> [f64; LANES];
    /// A bit for each byte that equals `wanted`.
    fn matching(self, bytes: &[u8; 32], wanted: u8) -> u32;
    /// Relabels as `to` the rows labelled `from` whose bin, less `shift`, is above `last`.
    fn relabel(self, labels: &mut [u8; 32], bins: &[u8; 32], shift: u8, last: u8, from: u8, to: u8);
}

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Lanes for Portable {
    #[inline(always)]
    fn add(self, a: Packed, b: Packed) -> Packed {
        from_fn(|i| a[i].wrapping_add(b[i]))
    }

    #[inline(always)]
    fn subtract(self, a: Ints, b: Ints) -> Ints {
        Ints(from_fn(|i| a.0[i].wrapping_sub(b.0[i])))
    }

    #[inline(always)]
    fn unpack(self, cells: Packed, count_mask: i32) -> (Ints, Ints) {
        let cells = PACKED_LANE.map(|lane| cells[lane]);
        (Ints(cells.map(|cell| (cell >> 32) as i32)), Ints(cells.map(|cell| cell as i32 & count_mask)))
    }

    #[inline(always)]
    fn strengths(self, sums: Ints, counts: Ints, gauge: &Gauge) -> Floats {
        from_fn(|i| {
            let left = counts.0[i] as f32;
            let right = gauge.rows - left;
            let surprise = sums.0[i] as f32 - gauge.offset - gauge.mean * left;
            let strength = surprise * surprise / (left * right + gauge.padding);
            let too_small = (left < gauge.least_rows) | (right < gauge.least_rows);
            f32::from_bits(strength.to_bits() | u32::from(too_small).wrapping_neg())
        })
    }

    #[inline(always)]
    fn larger(self, other: Floats, best: Floats) -> Floats {
        from_fn(|i| if other[i] > best[i] { other[i] } else { best[i] })
    }

    #[inline(always)]
    fn largest(self, values: Floats) -> f32 {
        values.into_iter().fold(NO_SPLIT, |best, other| if other > best { other } else { best })
    }

    #[inline(always)]
    fn reaching(self, values: Floats, floor: f32) -> u32 {
        (0..LANES).fold(0, |bits, i| bits | u32::from(values[i] >= floor) << i)
    }

    #[inline(always)]
    fn add_multiple(self, sums: [f64; LANES], counts: Ints, factor: f64) -> [f64; LANES] {
        from_fn(|i| sums[i] + f64::from(counts.0[i]) * factor)
    }

    #[inline(always)]
    fn matching(self, bytes: &[u8; 32], wanted: u8) -> u32 {
        // The product gathers the low bits of eight bytes in its top byte.
        let flags = bytes.map(|byte| u8::from(byte == wanted));
        let gather =
            |eight: [u8; 8]| (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u32::from_le_bytes(pulp::cast::<_, [[u8; 8]; 4]>(flags).map(gather))
    }

    #[inline(always)]
    fn relabel(self, labels: &mut [u8; 32], bins: &[u8; 32], shift: u8, last: u8, from: u8, to: u8) {
        let moves = |i: usize| (labels[i] == from) & (bins[i].wrapping_sub(shift) > last);
        *labels = from_fn(|i| if moves(i) { to } else { labels[i] });
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use pulp::x86::V3;
    use pulp::{cast, f32x8, f64x4, i32x4, i32x8, i64x4, u8x32};

    use super::{Floats, Gauge, Ints, LANES, Lanes, Packed};

    impl Lanes for V3 {
        #[inline(always)]
        fn add(self, a: Packed, b: Packed) -> Packed {
            let (a, b): ([i64x4; 2], [i64x4; 2]) = (cast(a), cast(b));
            cast([self.wrapping_add_i64x4(a[0], b[0]), self.wrapping_add_i64x4(a[1], b[1])])
        }

        #[inline(always)]
        fn subtract(self, a: Ints, b: Ints) -> Ints {
            Ints(cast(self.wrapping_sub_i32x8(cast(a.0), cast(b.0))))
        }

        #[inline(always)]
        fn unpack(self, cells: Packed, count_mask: i32) -> (Ints, Ints) {
            let [a, b] = cast(cells);
            let high = self.avx._mm256_shuffle_ps::<0b11_01_11_01>(a, b);
            let low: i32x8 = cast(self.avx._mm256_shuffle_ps::<0b10_00_10_00>(a, b));
            (Ints(cast(high)), Ints(cast(self.and_i32x8(low, self.splat_i32x8(count_mask)))))
        }

        #[inline(always)]
        fn strengths(self, sums: Ints, counts: Ints, gauge: &Gauge) -> Floats {
            let left = self.convert_i32x8_to_f32x8(cast(counts.0));
            let right = self.sub_f32x8(self.splat_f32x8(gauge.rows), left);
            let sums =
                self.sub_f32x8(self.convert_i32x8_to_f32x8(cast(sums.0)), self.splat_f32x8(gauge.offset));
            let surprise = self.mul_add_f32x8(self.splat_f32x8(-gauge.mean), left, sums);
            let product = self.mul_add_f32x8(left, right, self.splat_f32x8(gauge.padding));
            let strength =
                self.mul_f32x8(self.mul_f32x8(surprise, surprise), self.approx_reciprocal_f32x8(product));
            let too_small =
                self.cmp_lt_f32x8(self.min_f32x8(left, right), self.splat_f32x8(gauge.least_rows));
            cast(self.or_f32x8(strength, cast(too_small)))
        }

        #[inline(always)]
        fn larger(self, other: Floats, best: Floats) -> Floats {
            cast(self.avx._mm256_max_ps(cast(other), cast(best)))
        }

        #[inline(always)]
        fn largest(self, values: Floats) -> f32 {
            let [low, high] = cast(values);
            let four = self.sse._mm_max_ps(low, high);
            let two = self.sse._mm_max_ps(four, self.sse._mm_movehl_ps(four, four));
            self.sse._mm_cvtss_f32(self.sse._mm_max_ss(two, self.sse3._mm_movehdup_ps(two)))
        }

        #[inline(always)]
        fn reaching(self, values: Floats, floor: f32) -> u32 {
            let values: f32x8 = cast(values);
            self.avx._mm256_movemask_ps(cast(self.cmp_ge_f32x8(values, self.splat_f32x8(floor)))) as u32
        }

        #[inline(always)]
        fn add_multiple(self, sums: [f64; LANES], counts: Ints, factor: f64) -> [f64; LANES] {
            let (sums, counts): ([f64x4; 2], [i32x4; 2]) = (cast(sums), cast(counts.0));
            let factor = self.splat_f64x4(factor);
            cast([
                self.mul_add_f64x4(self.convert_i32x4_to_f64x4(counts[0]), factor, sums[0]),
                self.mul_add_f64x4(self.convert_i32x4_to_f64x4(counts[1]), factor, sums[1]),
            ])
        }

        #[inline(always)]
        fn matching(self, bytes: &[u8; 32], wanted: u8) -> u32 {
            self.avx2._mm256_movemask_epi8(cast(self.cmp_eq_u8x32(cast(*bytes), self.splat_u8x32(wanted))))
                as u32
        }

        #[inline(always)]
        fn relabel(self, labels: &mut [u8; 32], bins: &[u8; 32], shift: u8, last: u8, from: u8, to: u8) {
            // Adding 128 turns the signed comparison into an unsigned one.
            let old: u8x32 = cast(*labels);
            let bins = self.wrapping_add_u8x32(cast(*bins), self.splat_u8x32(128 - shift));
            let above = self.avx2._mm256_cmpgt_epi8(cast(bins), cast(self.splat_u8x32(last ^ 128)));
            let moves = self.and_u8x32(cast(above), cast(self.cmp_eq_u8x32(old, self.splat_u8x32(from))));
            *labels = cast(self.xor_u8x32(old, self.and_u8x32(moves, self.splat_u8x32(from ^ to))));
        }
    }
}
