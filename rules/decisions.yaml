# The decision log: what the study is committed to, and the settings that each decision governs.
#
# A build that gives a pinned setting another value still runs, but its manifest and report name the decision,
# and `rtml-make validate` refuses it. To log a departure, add an entry at the end that pins the same address
# and says why: a later entry amends an earlier one. `when` limits an entry to some builds.
#
# 0.1 to 0.13 are the audit's decisions, D1 and D2 its deviations, and C1 onward the choices that it left open.

version: 1

decisions:
  - id: "0.1"
    decision: The target is the paper's Table 7, on published anomalies. No result is presented as one on its full universe of signals.
    reason: The full universe is built from Compustat, so public data cannot reproduce it.
    pins: {params.scope: cz_table7}

  - id: "0.2"
    decision: Portfolios are formed from June 1990 on, and held through June 2025.
    reason: Public prices are too sparse before 1990. The months after the paper's sample are the test of decay.
    pins: {panel.first_year: 1990}

  - id: "0.3"
    decision: The target is the excess return from July to June. Training starts at twelve years and grows; validation is the twelve years before each forecast.
    reason: It is the paper's protocol, and its signals change once a year.
    pins: {forecast.initial_years: 12, forecast.validation_years: 12}

  - id: "0.4"
    decision: The anomalies are those of the March 2022 release of Open Source Asset Pricing.
    reason: The paper used that release, and later ones add and revise signals.

  - id: "0.5"
    decision: The headline model is a boosted regression tree. One net of two layers is run beside it.
    reason: The tree is the paper's main model. One net is enough to check the shape of its comparison.
    pins: {forecast.model: boosted_trees, forecast.layers: [32, 16]}

  - id: "0.6"
    decision: The headline is the Sharpe ratio of the top decile less the bottom one, equally weighted. Value weights are reported with it.
    reason: The paper gives both, and naming the headline in advance stops the better one being picked afterwards.
    pins: {portfolios.groups: 10}

  - id: "0.7"
    decision: Each window searches five numbers of trees at three learning rates.
    reason: It is the paper's own grid.
    pins:
      forecast.trees: [100, 250, 500, 750, 1000]
      forecast.learning_rates: [0.01, 0.05, 0.1]

  - id: "0.8"
    decision: Alphas are measured against six factor models, with Newey-West errors of six lags.
    reason: They are the paper's models, and all are reported whatever they show.
    pins: {evaluate.lags: 6}

  - id: "0.9"
    decision: Trading costs are Chen and Velikov's spreads where they exist, and a fixed grid elsewhere.
    reason: The paper uses those spreads, but they end in 2017.
    pins: {evaluate.costs_bp: [10, 30, 50]}

  - id: "0.10"
    decision: Signals are ranked within each year and scaled from minus one to one. A missing one becomes zero.
    reason: Zero is then the median, as in the paper and in Gu, Kelly and Xiu.
    pins: {ranks.missing: zero}

  - id: "0.11"
    decision: The universe is common stock outside finance, priced at a dollar or more in June.
    reason: These are the paper's filters that public data can apply. Its filter on Compustat listing cannot be.
    pins: {panel.min_price: 1, ranks.drop_smallest: 0}

  - id: "0.12"
    decision: Every random draw comes from one seed, which is a date.
    reason: A rerun must give the same figures, and a fixed date leaves no room to shop for a seed.
    pins: {params.seed: 20250630, forecast.seed: 20250630}

  - id: "0.13"
    decision: A reproduction of Table 7 is accepted if its returns, Sharpe ratio and t lie in bands around the paper's, which Track A's pipeline states.
    reason: Substitutes for CRSP cannot match the paper exactly, so the tolerance is fixed beforehand.

  - id: D1
    decision: On Track A, the three signals that the public release withholds (price, size and reversal) are computed from prices, unless the files have them.
    reason: Only ranks reach the model, so a level does as well as its logarithm.

  - id: D2
    when: {params.scope: public_track}
    decision: Track B runs the protocol on SEC filers, with signals computed from their XBRL filings and prices. It starts in 2009, with six years of training and four of validation.
    reason: It needs neither CRSP nor Compustat. XBRL began in 2009, which is too late for the paper's windows.
    pins:
      params.scope: public_track
      panel.first_year: 2009
      forecast.initial_years: 6
      forecast.validation_years: 4

  - id: C1
    when: {params.scope: public_track}
    decision: The headline takes the whole list of companies back to the first year. The result among index members at formation is printed beside it.
    reason: The audit chose its companies that way. It is hindsight, so its effect is shown.
    pins: {panel.members_only: false}

  - id: C2
    when: {params.scope: own_panel}
    decision: A panel of one's own starts with its first year, and uses six years of training and four of validation.
    reason: Few panels are long enough for the paper's windows.
    pins:
      params.scope: own_panel
      panel.first_year: null
      forecast.initial_years: 6
      forecast.validation_years: 4

  - id: C3
    decision: Outside the grid, the trees have LightGBM's default settings, and are fitted on every training row.
    reason: The audit names no other setting.
    pins: {forecast.booster: {}, forecast.leave_out: 0}

  - id: C4
    decision: Weights drift between one June and the next.
    reason: The strategy trades once a year, and resetting weights each month would be trading.
    pins: {portfolios.rebalance: yearly}

  - id: C5
    decision: A stock with no return in a month earns the risk-free rate. Nothing that happens after formation removes it from its year.
    reason: Dropping such stocks would use the future to choose the sample.
    pins: {targets.delisting_return: 0, portfolios.delisting_return: 0}

  - id: C6
    decision: The headline and each difference from it carry a 90% interval, from a bootstrap in blocks of twelve months.
    reason: A few years of returns cannot support reading meaning into small differences.
    pins: {noise.confidence: 0.9, noise.block_months: 12, ablations.confidence: 0.9, ablations.block_months: 12}

  - id: C7
    when: {params.scope: public_track}
    decision: Operating profitability is scaled by book equity and accruals by mean assets. Net issuance compares two share counts of one filing.
    reason: The audit names these signals without defining them. Counts from one filing are on the same side of any split.
