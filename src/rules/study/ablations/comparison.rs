//! Each variant's figures, and its distance from the headline.

use itertools::Itertools;

use super::{Settings, Variant};
use crate::error::Result;
use crate::finance::study::bootstrap::{Bootstrap, Interval};
use crate::finance::study::statistics::sharpe;
use crate::record::{Context, Data};
use crate::rules::study::spread::{Figure, Series, WEIGHTINGS, with_figures};
use crate::table::{MISSING_INT, Table};

pub struct Row {
    pub variant: Variant,
    /// Equal-weighted and value-weighted; empty if the variant gave none.
    pub spreads: [Series; 2],
}

pub fn rows(node: &Context, variants: Vec<Variant>) -> Result<Vec<Row>> {
    let members = node.input("spreads")?.members();
    let row = |variant: Variant| {
        let mut spreads = <[Series; 2]>::default();
        if let Some((_, Data::Table(table))) = members.iter().find(|(name, _)| *name == variant.name) {
            let table = node.blobs().table(table)?;
            spreads = [Series::read(&table, WEIGHTINGS[0])?, Series::read(&table, WEIGHTINGS[1])?];
        }
        Ok(Row { variant, spreads })
    };
    variants.into_iter().map(row).collect()
}

/// One Sharpe ratio less another, with its interval. Each is over its own months, drawn in pairs.
pub fn difference(series: &Series, base: &Series, bootstrap: &Bootstrap) -> (f64, Interval) {
    let months = series.0.keys().merge(base.0.keys()).dedup();
    let (own, others): (Vec<f64>, Vec<f64>) = months.map(|&month| (series.at(month), base.at(month))).unzip();
    (sharpe(&series.values()) - sharpe(&base.values()), bootstrap.difference(&own, &others))
}

/// The first row is the headline.
pub fn table(rows: &[Row], settings: &Settings) -> Table {
    let texts = |text: fn(&Variant) -> &str| rows.iter().map(|row| text(&row.variant)).collect_vec();
    let counts = |count: fn(&Row) -> Option<usize>| {
        rows.iter().map(|row| count(row).map_or(MISSING_INT, |count| count as i64)).collect_vec()
    };
    let spreads = [0, 1].map(|side| rows.iter().map(|row| row.spreads[side].clone()).collect_vec());
    let mut table = Table::new()
        .with("variant", texts(|variant| &variant.name))
        .with("months", counts(|row| Some(row.spreads[0].0.len()).filter(|&months| months > 0)));
    for (weighting, spreads) in WEIGHTINGS.iter().zip(&spreads) {
        table = with_figures(table, weighting, spreads, &[Figure::Sharpe, Figure::T(settings.lags)]);
    }
    table = table
        .with("status", texts(|variant| variant.status.word()))
        .with("reason", texts(|variant| variant.status.reason()))
        .with("about", texts(|variant| &variant.about))
        .with("firm_years", counts(|row| row.variant.firm_years));
    let bootstrap = settings.resampling.bootstrap();
    for (weighting, spreads) in WEIGHTINGS.iter().zip(&spreads) {
        let differences = spreads.iter().map(|spread| difference(spread, &spreads[0], &bootstrap));
        let (deltas, lows, highs): (Vec<f64>, Vec<f64>, Vec<f64>) =
            differences.map(|(delta, interval)| (delta, interval.low, interval.high)).collect();
        table = with_figures(table, weighting, spreads, &[Figure::Mean])
            .with(format!("{weighting}.delta"), deltas)
            .with(format!("{weighting}.delta_low"), lows)
            .with(format!("{weighting}.delta_high"), highs);
    }
    table
}
