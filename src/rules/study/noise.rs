//! The `noise` rule: how far the Sharpe ratio could move by chance, in the months and in the fit.

use super::resampling::Resampling;
use super::spread::{
    Figure, HEADLINE, Series, WEIGHTINGS, from_spread, spread_or_skip, spread_port, with_figures,
};
use crate::error::Result;
use crate::finance::study::statistics::sorted;
use crate::record::{Context, Data, Metric, Port, Rule, Signature, Use};
use crate::table::Table;

pub struct Noise;

impl Rule for Noise {
    fn name(&self) -> &'static str {
        "noise"
    }

    fn signature(&self) -> Signature {
        let refits = Port::table(
            "refits",
            &["month", "ew", "vw"],
            "The spread of each rerun on thinned training rows",
        );
        let metrics = "reruns; and for W in ew and vw: W.sharpe_low, W.sharpe_high and W.sharpe_se from the \
                       bootstrap, and W.refit_low and W.refit_high from the reruns";
        let sharpes = ["variant", "ew.sharpe", "vw.sharpe"];
        Signature::new::<Resampling>(file!(), "Bootstraps the Sharpe ratio, and gives its range over refits")
            .input(spread_port())
            .input(refits.many().optional().tolerant())
            .output(Port::metrics("metrics", metrics))
            .output(Port::table("refits", &sharpes, "Each rerun's Sharpe ratios").shareable())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let bootstrap = node.settings::<Resampling>()?.bootstrap();
        let Some(spread) = spread_or_skip(node)? else { return Ok(()) };
        let (mut names, mut reruns) = (Vec::new(), Vec::new());
        for (name, data) in node.optional("refits").map(Data::members).unwrap_or_default() {
            if let (Data::Table(table), false) = (data, name == HEADLINE) {
                names.push(name);
                reruns.push(node.blobs().table(table)?);
            }
        }
        let from_refits: Vec<Use> = node.optional("refits").map(|_| Use::all("refits")).into_iter().collect();
        let count = names.len();
        let mut metrics =
            vec![Metric::new("reruns", count as f64, "reruns that gave a spread", from_refits.clone())];
        let mut refits = Table::new().with("variant", names);
        for weighting in WEIGHTINGS {
            let mut add = |name: &str, value: f64, formula: String, uses: &[Use]| {
                metrics.push(Metric::new(format!("{weighting}.{name}"), value, formula, uses.to_vec()));
            };
            let returns = Series::read(&spread, weighting)?.values();
            let (interval, uses) = (bootstrap.sharpe(&returns), [from_spread(&[weighting])]);
            let (draws, months, block) = (bootstrap.draws, returns.len(), bootstrap.block_months);
            let of_draws = format!(
                "the Sharpe ratios of {draws} draws of {months} months, in circular blocks of {block}"
            );
            let tail = (1.0 - bootstrap.confidence) / 2.0;
            add("sharpe_low", interval.low, format!("quantile {tail:.3} of {of_draws}"), &uses);
            add("sharpe_high", interval.high, format!("quantile {:.3} of {of_draws}", 1.0 - tail), &uses);
            add("sharpe_se", interval.error, format!("the standard deviation of {of_draws}"), &uses);

            let series =
                reruns.iter().map(|rerun| Series::read(rerun, weighting)).collect::<Result<Vec<_>>>()?;
            refits = with_figures(refits, weighting, &series, &[Figure::Sharpe]);
            let sharpes = sorted(refits.floats(&format!("{weighting}.sharpe"))?);
            for (name, end, which) in
                [("refit_low", sharpes.first(), "lowest"), ("refit_high", sharpes.last(), "highest")]
            {
                let formula = format!("the {which} of the reruns' Sharpe ratios, {sharpes:.4?}");
                add(name, end.copied().unwrap_or(f64::NAN), formula, &from_refits);
            }
        }
        node.uses("refits", from_refits);
        node.put_table("refits", &refits)?;
        node.put_metrics("metrics", &metrics)
    }
}
