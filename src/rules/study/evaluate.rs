//! The `evaluate` rule: the spread's mean, risk, alphas and costs.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spread::{DEFAULT_LAGS, Figure, Series, WEIGHTINGS, from_spread, spread_or_skip, with_figures};
use crate::error::Result;
use crate::finance::calendar::holding_year;
use crate::finance::study::regression::{mean_estimate, regress};
use crate::finance::study::statistics::{Drawdown, MONTHS_PER_YEAR, deviation, mean, sharpe};
use crate::record::{Context, Metric, Port, Rule, Signature, Use};
use crate::table::Table;

pub struct Evaluate;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// The costs to try, in basis points of each weight traded.
    #[schemars(inner(range(min = 0)))]
    costs_bp: Vec<f64>,
    /// The lags of the Newey-West standard errors.
    lags: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { costs_bp: vec![10.0, 30.0, 50.0], lags: DEFAULT_LAGS }
    }
}

/// An input, and some of its columns.
type Factors = (&'static str, &'static [&'static str]);

const FF3: Factors = ("ff3", &["mkt", "smb", "hml"]);
const FF5: Factors = ("ff5", &["mkt", "smb", "hml", "rmw", "cma"]);
const MOMENTUM: Factors = ("momentum", &["mom"]);
const Q: Factors = ("q", &["mkt", "me", "ia", "roe"]);

const MODELS: [(&str, &[Factors]); 6] = [
    ("capm", &[("ff3", &["mkt"])]),
    ("ff3", &[FF3]),
    ("carhart", &[FF3, MOMENTUM]),
    ("ff5", &[FF5]),
    ("ff5_mom", &[FF5, MOMENTUM]),
    ("q", &[Q]),
];

impl Rule for Evaluate {
    fn name(&self) -> &'static str {
        "evaluate"
    }

    fn signature(&self) -> Signature {
        let spread = ["month", "ew", "vw", "ew_traded", "vw_traded"];
        let metrics = "first_month, last_month; and for W in ew and vw: W.months, W.mean, W.annual_mean, \
                       W.volatility, W.sharpe, W.t, W.max_drawdown, W.turnover; W.net_mean_Xbp and \
                       W.net_sharpe_Xbp for each cost; W.alpha_M, W.alpha_M_t and W.alpha_M_months for M in capm, \
                       ff3, carhart, ff5, ff5_mom and q";
        let costs =
            ["cost_bp", "ew.mean", "ew.annual_mean", "ew.sharpe", "vw.mean", "vw.annual_mean", "vw.sharpe"];
        let signature =
            Signature::new::<Settings>(file!(), "Measures a spread's return, risk, alphas and costs")
                .input(Port::table(
                    "spread",
                    &spread,
                    "The monthly long-short returns, and the weight traded",
                ))
                .output(Port::metrics("metrics", metrics))
                .output(Port::table("costs", &costs, "The spread before costs, and after each").shareable());
        [FF3, FF5, MOMENTUM, Q].into_iter().fold(signature, |signature, (port, factors)| {
            let about = "Monthly factor returns, as decimals. Alphas that need them are undefined without";
            signature.input(Port::table(port, &[&["month"], factors].concat(), about).optional().tolerant())
        })
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { costs_bp, lags } = node.settings()?;
        let Some(spread) = spread_or_skip(node)? else { return Ok(()) };
        let grid: Vec<f64> = [0.0].into_iter().chain(costs_bp).unique_by(|cost| cost.to_bits()).collect();
        let (mut metrics, mut costs) = (Vec::new(), Table::new().with("cost_bp", grid.clone()));
        for weighting in WEIGHTINGS {
            let traded_column = format!("{weighting}_traded");
            let (returns, traded) =
                (Series::read(&spread, weighting)?, Series::read(&spread, &traded_column)?);
            let after = |cost: &f64| returns.less(|month| cost / 1e4 * traded.at(month));
            let net: Vec<Series> = grid.iter().map(after).collect();

            let mut own = Metrics { weighting, uses: vec![from_spread(&[weighting])], all: &mut metrics };
            own.performance(&returns.values(), lags);
            own.uses = vec![from_spread(&[&traded_column])];
            own.turnover(&traded);
            own.uses = vec![from_spread(&[weighting, &traded_column])];
            for (cost, net) in grid.iter().zip(&net).skip(1) {
                own.after_cost(*cost, &net.values());
            }
            for (model, factors) in MODELS {
                own.alpha(node, model, factors, &returns, lags)?;
            }
            costs = with_figures(costs, weighting, &net, &[Figure::Mean, Figure::AnnualMean, Figure::Sharpe]);
        }
        if let Some((first, last)) = spread.ints("month")?.iter().minmax().into_option() {
            for (name, month) in [("first", first), ("last", last)] {
                let what = format!("the {name} month of the spread");
                metrics.push(Metric::new(
                    format!("{name}_month"),
                    *month as f64,
                    what,
                    vec![from_spread(&[])],
                ));
            }
        }
        node.uses("costs", vec![Use::all("spread")]);
        node.put_table("costs", &costs)?;
        node.put_metrics("metrics", &metrics)
    }
}

/// Collects one weighting's metrics.
struct Metrics<'a> {
    weighting: &'a str,
    /// What the next ones come from.
    uses: Vec<Use>,
    all: &'a mut Vec<Metric>,
}

impl Metrics<'_> {
    fn add(&mut self, name: &str, value: f64, formula: String) {
        self.all.push(Metric::new(format!("{}.{name}", self.weighting), value, formula, self.uses.clone()));
    }

    fn performance(&mut self, returns: &[f64], lags: usize) {
        let (months, mean, sd) = (returns.len(), mean(returns), deviation(returns));
        let (estimate, drawdown) = (mean_estimate(returns, lags), Drawdown::of(returns));
        self.add("months", months as f64, "months that have a spread".to_owned());
        self.add("mean", mean, format!("sum {:.6} / {months} months", returns.iter().sum::<f64>()));
        self.add("annual_mean", mean * MONTHS_PER_YEAR, format!("mean {mean:.6} x 12"));
        self.add("volatility", sd * MONTHS_PER_YEAR.sqrt(), format!("sd {sd:.6} x sqrt(12)"));
        self.add("sharpe", sharpe(returns), format!("mean {mean:.6} / sd {sd:.6} x sqrt(12)"));
        let error = estimate.error;
        self.add("t", estimate.t(), format!("mean {mean:.6} / Newey-West error {error:.6} ({lags} lags)"));
        let Drawdown { peak, trough } = drawdown;
        self.add("max_drawdown", drawdown.depth(), format!("trough {trough:.6} / peak {peak:.6} - 1"));
    }

    /// A year that follows none is left out, since it buys everything.
    fn turnover(&mut self, traded: &Series) {
        let years: Vec<i32> = traded.0.keys().map(|&month| holding_year(month)).dedup().collect();
        let follows = |year: i32| years.contains(&(year - 1));
        let later = years.iter().filter(|&&year| follows(year)).count();
        let total: f64 = traded.only(|month| follows(holding_year(month))).values().iter().sum();
        let formula = format!("traded {total:.6} / 4 (two legs, one way) / {later} years after the first");
        self.add("turnover", total / 4.0 / later as f64, formula);
    }

    fn after_cost(&mut self, cost: f64, net: &[f64]) {
        let (mean, sd, after) = (mean(net), deviation(net), format!("after {cost} bp x weight traded"));
        let formula = format!("sum {:.6} / {} months, {after}", net.iter().sum::<f64>(), net.len());
        self.add(&format!("net_mean_{cost}bp"), mean, formula);
        let formula = format!("mean {mean:.6} / sd {sd:.6} x sqrt(12), {after}");
        self.add(&format!("net_sharpe_{cost}bp"), sharpe(net), formula);
    }

    fn alpha(
        &mut self,
        node: &Context,
        model: &str,
        inputs: &[Factors],
        returns: &Series,
        lags: usize,
    ) -> Result<()> {
        self.uses = vec![from_spread(&[self.weighting])];
        let (mut names, mut factors) = (Vec::new(), Vec::new());
        for (port, columns) in inputs {
            let Some(table) = node.optional_table(port)? else {
                for (suffix, value) in [("", f64::NAN), ("_t", f64::NAN), ("_months", 0.0)] {
                    self.add(
                        &format!("alpha_{model}{suffix}"),
                        value,
                        format!("there are no `{port}` factors"),
                    );
                }
                return Ok(());
            };
            for column in *columns {
                names.push(column);
                factors.push(Series::read(&table, column)?);
            }
            self.uses.push(Use::all(port).columns(&[&["month"], *columns].concat()));
        }
        let covered = returns.only(|month| factors.iter().all(|factor| factor.0.contains_key(&month)));
        let aligned = |factor: &Series| covered.0.keys().map(|&month| factor.at(month)).collect();
        let fit = regress(&covered.values(), &factors.iter().map(aligned).collect_vec(), lags);
        let (alpha, error, months) = (fit[0].value, fit[0].error, covered.0.len());
        let slopes = names.iter().zip(&fit[1..]).map(|(name, slope)| format!("{:+.3} {name}", slope.value));
        let formula =
            format!("the intercept of spread = {alpha:.6} {}, over {months} months", { slopes }.join(" "));
        self.add(&format!("alpha_{model}"), alpha, formula);
        let formula = format!("alpha {alpha:.6} / Newey-West error {error:.6} ({lags} lags)");
        self.add(&format!("alpha_{model}_t"), fit[0].t(), formula);
        let formula = format!("months of the spread's {} that the factors cover", returns.0.len());
        self.add(&format!("alpha_{model}_months"), months as f64, formula);
        Ok(())
    }
}
