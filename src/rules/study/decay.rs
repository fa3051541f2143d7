//! The `decay` rule: the spread within a paper's sample against the spread since.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spread::{DEFAULT_LAGS, Series, WEIGHTINGS, from_spread, spread_or_skip, spread_port};
use crate::error::Result;
use crate::finance::study::regression::regress;
use crate::finance::study::statistics::{deviation, mean, sharpe};
use crate::record::{Context, Metric, Port, Rule, Signature, Status};

pub struct Decay;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// The last month of the paper's sample, as YYYYMM.
    #[schemars(range(min = 100_001, max = 999_912))]
    sample_end: i64,
    /// The lags of the Newey-West standard error.
    lags: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { sample_end: 201_906, lags: DEFAULT_LAGS }
    }
}

impl Rule for Decay {
    fn name(&self) -> &'static str {
        "decay"
    }

    fn signature(&self) -> Signature {
        let metrics = "For W in ew and vw, and P in before and after: W.P_months, W.P_mean, W.P_sharpe; W.change, \
                       the later mean less the earlier, and W.change_t";
        Signature::new::<Settings>(
            file!(),
            "Compares the spread up to the end of a paper's sample with that since",
        )
        .input(spread_port())
        .output(Port::metrics("metrics", metrics))
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { sample_end, lags } = node.settings()?;
        let Some(spread) = spread_or_skip(node)? else { return Ok(()) };
        let periods = [("before", "up to", false), ("after", "after", true)];
        for (_, words, later) in periods {
            if !spread.ints("month")?.iter().any(|&month| (month > sample_end) == later) {
                node.set_status(Status::Skipped(format!("the spread has no month {words} {sample_end}")));
                return Ok(());
            }
        }
        let mut metrics = Vec::new();
        for weighting in WEIGHTINGS {
            let mut add = |name: &str, value: f64, formula: String| {
                let uses = vec![from_spread(&[weighting])];
                metrics.push(Metric::new(format!("{weighting}.{name}"), value, formula, uses));
            };
            let returns = Series::read(&spread, weighting)?;
            let [before, after] = periods.map(|(period, words, later)| {
                let own = returns.only(|month| (month > sample_end) == later).values();
                let (months, mean, sd, sum) =
                    (own.len(), mean(&own), deviation(&own), own.iter().sum::<f64>());
                add(&format!("{period}_months"), months as f64, format!("months {words} {sample_end}"));
                add(
                    &format!("{period}_mean"),
                    mean,
                    format!("sum {sum:.6} / {months} months {words} {sample_end}"),
                );
                add(
                    &format!("{period}_sharpe"),
                    sharpe(&own),
                    format!("mean {mean:.6} / sd {sd:.6} x sqrt(12)"),
                );
                mean
            });
            let is_later = returns.0.keys().map(|&month| f64::from(month > sample_end)).collect();
            let change = regress(&returns.values(), &[is_later], lags)[1];
            add("change", after - before, format!("mean after {after:.6} - mean before {before:.6}"));
            let formula =
                format!("change {:.6} / Newey-West error {:.6} ({lags} lags)", change.value, change.error);
            add("change_t", change.t(), formula);
        }
        node.put_metrics("metrics", &metrics)
    }
}
