//! How many shares a company had on a given day. Filed counts are often stale or off by a factor of
//! 1,000, so three series are checked against each other.

use jiff::civil::Date;

use super::evidence::{Evidence, Figure};
use super::facts::{COVER_SHARES, Concept, Fact, Facts, SHARES};
use crate::finance::calendar::days_between;

/// Smaller counts are placeholders.
const FEWEST_SHARES: f64 = 100_000.0;
/// An older count is not used.
pub const OLDEST_DAYS: i64 = 460;
/// A count this many times above or below the company's usual one has the wrong scale.
const WRONG_SCALE: f64 = 100.0;
/// Two counts within this factor confirm each other.
const AGREEMENT: f64 = 1.5;

/// A split's ex-date, and the new shares given for each old one.
pub type Split = (Date, f64);

/// The count of shares on `day`, from what was filed by then. `splits` are in order of date.
pub fn outstanding<'a>(facts: &Facts<'a>, splits: &[Split], day: Date) -> Option<Figure<'a>> {
    let counts = |concept| facts.known(concept, day).iter().filter(|fact| fact.value >= FEWEST_SHARES);
    let splits_since = |concept: Concept, fact: &Fact| {
        // Statements are restated for splits up to their filing; the cover page is as of its own date.
        let basis = if concept == COVER_SHARES { fact.end } else { fact.filing.filed };
        splits.iter().filter(move |&&(on, _)| basis < on && on <= day)
    };
    let today =
        |concept, fact: &Fact| fact.value * splits_since(concept, fact).map(|split| split.1).product::<f64>();

    let mut all: Vec<f64> =
        SHARES.iter().flat_map(|&concept| counts(concept).map(move |fact| today(concept, fact))).collect();
    if all.is_empty() {
        return None;
    }
    let middle = all.len() / 2;
    let usual = *all.select_nth_unstable_by(middle, f64::total_cmp).1;

    let offer = |&concept: &Concept| {
        let fact = counts(concept).max_by_key(|fact| (fact.end, fact.filing, fact.start))?;
        let count = today(concept, fact);
        (days_between(fact.end, day) <= OLDEST_DAYS && apart(count, usual) < WRONG_SCALE)
            .then_some((concept, fact, count))
    };
    let offers: Vec<_> = SHARES.iter().filter_map(offer).collect();
    let confirmed = offers.iter().find(|(concept, _, count)| {
        offers
            .iter()
            .any(|(other, _, other_count)| other != concept && apart(*count, *other_count) < AGREEMENT)
    });
    let &(concept, fact, value) = confirmed.or(offers.first())?;

    let mut evidence = fact.cited("shares", concept).evidence;
    evidence.extend(
        splits_since(concept, fact)
            .map(|&(on, factor)| Evidence::quoted("split", "split factor", factor, on)),
    );
    Some(Figure { value, evidence })
}

/// The larger of two counts over the smaller.
fn apart(a: f64, b: f64) -> f64 {
    a.max(b) / a.min(b)
}
