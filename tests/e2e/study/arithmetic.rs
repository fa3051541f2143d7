//! The pure formulas, against worked examples and slow definitions.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rtml_make::finance::study::bootstrap::Bootstrap;
use rtml_make::finance::study::portfolio::{Sort, hold};
use rtml_make::finance::study::ranks::{rank, smallest};
use rtml_make::finance::study::regression::{mean_estimate, regress};
use rtml_make::finance::study::statistics::{Drawdown, sharpe};

use super::fixture::assert_close;

const BOOTSTRAP: Bootstrap = Bootstrap { seed: 1, draws: 4000, block_months: 12, confidence: 0.9 };

/// Ties, both zeros, infinities, gaps, and neighbours that differ in their last bits alone.
fn awkward_value() -> impl Strategy<Value = f64> {
    prop_oneof![
        prop::sample::select(vec![f64::NAN, 0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, 5e-324, -5e-324]),
        (-3..3).prop_map(f64::from),
        (-200..200, any::<bool>())
            .prop_map(|(steps, negative)| (1.0 + f64::from(steps) * f64::EPSILON)
                * if negative { -1.0 } else { 1.0 }),
        -1e9..1e9,
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn ranks_equal_their_definition_to_the_bit(values in prop::collection::vec(awkward_value(), 0..90)) {
        let count = |keep: &dyn Fn(f64) -> bool| values.iter().filter(|&&other| keep(other)).count() as f64;
        let present = count(&|other| !other.is_nan());
        for (&value, found) in values.iter().zip(rank(&values, 9.0)) {
            let average = count(&|other| other < value) + (count(&|other| other == value) + 1.0) / 2.0;
            let scaled = if present == 1.0 { 0.0 } else { 2.0 * (average - 1.0) / (present - 1.0) - 1.0 };
            prop_assert_eq!(found, if value.is_nan() { 9.0 } else { scaled });
        }
    }

    #[test]
    fn groups_follow_position_by_prediction_then_id(values in prop::collection::vec(0..30, 12..70), groups in 2..12usize) {
        let predictions: Vec<f64> = values.iter().copied().map(f64::from).collect();
        let sort = Sort::new(&predictions, groups).unwrap();
        let group_of = |row: usize| {
            let position = (0..values.len()).filter(|&other| (values[other], other) < (values[row], row)).count();
            groups * position / values.len()
        };
        prop_assert_eq!(sort.groups().map(<[usize]>::len).sum::<usize>(), values.len());
        for (group, rows) in sort.groups().enumerate() {
            prop_assert!(rows.iter().all(|&row| group_of(row) == group));
        }
        let rows = || 0..values.len();
        let split = |&row: &usize| rows().any(|other| values[other] == values[row] && group_of(other) != group_of(row));
        prop_assert_eq!(sort.ties, rows().filter(split).count());
    }
}

#[test]
fn the_smallest_share_rounds_up_but_not_on_binary_dust() {
    let sizes = |count: u32| (0..count).map(f64::from).collect::<Vec<_>>();
    assert_eq!([30, 31, 70, 310].map(|count| smallest(&sizes(count), 0.1).len()), [3, 4, 7, 31]);
    assert_eq!(smallest(&sizes(100), 0.07).len(), 7);
    assert_eq!(smallest(&[2.0, f64::NAN, 1.0, 2.0, 2.0], 0.5), [2, 0]);
}

#[test]
fn the_starting_dollar_is_a_peak() {
    assert_close(&[Drawdown::of(&[-0.1, 0.75 / 0.9 - 1.0]).depth()], &[-0.25]);
    assert_close(&[Drawdown::of(&[1.0, -0.5, 0.5, -0.2]).depth()], &[-0.5]);
    assert_close(&[Drawdown::of(&[0.1, 0.2]).depth()], &[0.0]);
}

#[test]
fn newey_west_has_bartlett_weights_and_no_small_sample_correction() {
    let estimate = mean_estimate(&[1.0, 2.0, 3.0, 4.0], 1);
    assert_close(&[estimate.value, estimate.error, estimate.t()], &[2.5, 0.625, 4.0]);
}

#[test]
fn what_a_sample_cannot_define_is_missing_rather_than_huge() {
    assert!(sharpe(&[0.1; 36]).is_nan() && sharpe(&[0.1]).is_nan() && sharpe(&[]).is_nan());
    assert!(mean_estimate(&[0.1; 36], 6).t().is_nan() && mean_estimate(&[], 6).t().is_nan());
    let (series, factor) = ([1.0, 3.0, 2.0, 5.0, 4.0], vec![0.1, 0.2, 0.4, 0.3, 0.7]);
    assert!(regress(&series, std::slice::from_ref(&factor), usize::MAX)[0].value.is_finite());
    assert!(regress(&series, &[factor.clone(), factor], 1)[0].value.is_nan());
}

#[test]
fn a_leg_that_loses_everything_earns_nothing_after() {
    let held = hold(&[1.0], &[std::array::from_fn(|month| if month == 0 { -1.0 } else { 0.01 })], false);
    assert_close(&held.returns[..3], &[-1.0, 0.0, 0.0]);
}

fn normal_returns(seed: u64, months: usize) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..months).map(|_| 0.01 + 0.04 * rng.sample::<f64, _>(StandardNormal)).collect()
}

#[test]
fn the_bootstrap_gives_the_textbook_error_for_independent_months() {
    let returns = normal_returns(3, 4807);
    let (interval, found) = (BOOTSTRAP.sharpe(&returns), sharpe(&returns));
    let textbook = ((12.0 + found * found / 2.0) / returns.len() as f64).sqrt();
    assert!((interval.error / textbook - 1.0).abs() < 0.1, "{} against {textbook}", interval.error);
    assert!(((interval.high - interval.low) / (2.0 * 1.645 * interval.error) - 1.0).abs() < 0.05);
    assert!(((interval.high + interval.low) / 2.0 - found).abs() < 0.1 * textbook);
}

#[test]
fn blocks_keep_the_dependence_between_months() {
    let repeated: Vec<f64> = normal_returns(4, 300).into_iter().flat_map(|ret| [ret; 4]).collect();
    let single_months = Bootstrap { block_months: 1, ..BOOTSTRAP }.sharpe(&repeated).error;
    assert!(BOOTSTRAP.sharpe(&repeated).error > 1.6 * single_months);
}

#[test]
fn a_difference_is_drawn_in_pairs() {
    let base = normal_returns(5, 72);
    let shifted: Vec<f64> = base.iter().map(|ret| ret + 0.001).collect();
    let (paired, alone) = (BOOTSTRAP.difference(&shifted, &base), BOOTSTRAP.sharpe(&base));
    assert!(paired.low > 0.0 && paired.error < alone.error / 20.0);
}

#[test]
fn under_two_blocks_there_is_no_interval() {
    assert!(BOOTSTRAP.sharpe(&normal_returns(6, 23)).low.is_nan());
    assert!(BOOTSTRAP.sharpe(&normal_returns(6, 24)).low.is_finite());
}
