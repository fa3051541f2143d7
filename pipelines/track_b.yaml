# yaml-language-server: $schema=schema.json
#
# Track B: machine learning on the cross-section of stock returns, from public filings and prices.
#
#   rtml-make build report                                         a simulated market; needs nothing
#   rtml-make build report --profile local --set params.data=DIR   your copy of the real files
#   rtml-make build report --profile live                          downloads from the SEC and Tiingo
#
# Formation year t means: knowing what was public on 30 June t, buy at June's last close and hold
# for twelve months. `rtml-make rules` lists every setting.

params:
  title: Machine learning on public filings and prices
  scope: public_track
  seed: 20250630
  data: stage:market.files # the folder of source files; by default, the simulated one
  q_factors: q5_factors_monthly_2023_plus_2024.csv
  refits: 3 # reruns that show how far the result moves when a few training rows are left out

profiles:
  local:
    params.data: data
  live: # needs SEC_CONTACT ("Your Name you@example.org") and TIINGO_API_KEY in the environment
    params.data: data/live
    params.q_factors: q5_factors_monthly.csv
    downloads.sources: [filings, prices, ff3, ff5, momentum, q]

downloads:
  folder: data/live

# The study's choices, and the settings that they pin. A build that departs from one says so.
decisions: rules/decisions.yaml

stages:
  # --- Data ---

  market:
    rule: simulated_market
    on_demand: true # built only if another stage reads it
    with:
      companies: 300
      seed: "{{ params.seed }}"

  universe:
    rule: universe
    in:
      companies: {file: "{{ params.data }}/universe.csv"}
      filings: {dir: "{{ params.data }}/sec/companyfacts"}

  membership:
    rule: membership
    in:
      table: {file: "{{ params.data }}/membership.csv", optional: true}

  prices:
    rule: daily_prices
    in:
      companies: universe.companies
      daily: {dir: "{{ params.data }}/prices/daily", licensed: true}

  accounts:
    rule: sec_accounts
    in:
      companies: universe.companies
      filings: {dir: "{{ params.data }}/sec/companyfacts"}
      splits: prices.splits
      june: prices.june

  factors:
    rule: factors
    in:
      ff3: {file: "{{ params.data }}/factors/F-F_Research_Data_Factors_CSV.zip"}
      ff5: {file: "{{ params.data }}/factors/F-F_Research_Data_5_Factors_2x3_CSV.zip"}
      momentum: {file: "{{ params.data }}/factors/F-F_Momentum_Factor_CSV.zip"}
      q: {file: "{{ params.data }}/factors/{{ params.q_factors }}"}

  # --- The panel: a row for each company and year ---

  panel:
    rule: panel
    in:
      signals: [prices.signals, accounts.signals] # add your own here
      june: prices.june
      membership: membership.spells
      excluded: [universe.exclusions, prices.exclusions]
      returns: prices.returns
      riskfree: factors.riskfree
    with:
      first_year: 2009
      min_price: 1
      # The study takes today's largest companies back to 2009, which is hindsight.
      # The variant `members_only` shows what that is worth.
      members_only: false

  targets:
    rule: targets
    in:
      panel: panel.signals
      returns: prices.returns
      riskfree: factors.riskfree

  ranks:
    rule: ranks
    in:
      signals: panel.signals
    with:
      missing: zero

  # --- Walk forward: each year is forecast from earlier years alone ---

  forecast:
    rule: forecast
    in:
      features: ranks.features
      raw: panel.signals
      targets: targets.table
    with:
      model: boosted_trees
      initial_years: 6
      validation_years: 4
      trees: [100, 250, 500, 750, 1000]
      learning_rates: [0.01, 0.05, 0.1]
      seed: "{{ params.seed }}"

  portfolios:
    rule: portfolios
    in:
      predictions: forecast.predictions
      panel: panel.signals
      returns: prices.returns
      riskfree: factors.riskfree
    with:
      groups: 10

  evaluate:
    rule: evaluate
    in:
      spread: portfolios.spread
      ff3: factors.ff3
      ff5: factors.ff5
      momentum: factors.momentum
      q: factors.q
    with:
      costs_bp: [10, 30, 50]

  # --- How far to trust it ---

  noise:
    rule: noise
    in:
      spread: portfolios.spread
      refits: {variants: portfolios.spread, of: [refit]}
    with:
      seed: "{{ params.seed }}"

  ablations:
    rule: ablations
    in:
      spreads: {variants: portfolios.spread}
      features: {variants: ranks.features}
    with:
      seed: "{{ params.seed }}"

  # --- The report: its templates may cite any result or setting upstream of it ---

  report:
    rule: report
    in:
      template: {dir: rules/report}
      universe: universe.companies
      panel: panel.metrics
      ranks: ranks.features
      forecast: forecast.selections
      portfolios: portfolios.metrics
      evaluate: evaluate.metrics
      noise: noise.metrics
      ablations: ablations.table

# Each variant is the study again with a few settings changed. Whatever is unchanged runs once.
variants:
  members_only:
    about: Only companies that were index members at formation
    panel.members_only: true
  grid_narrow:
    about: A narrower grid
    forecast.trees: [250, 500, 750]
    forecast.learning_rates: [0.01, 0.05]
  grid_wide:
    about: A wider grid
    forecast.trees: [50, 100, 250, 500, 750, 1000, 1500]
    forecast.learning_rates: [0.005, 0.01, 0.05, 0.1, 0.2]
  exclude_strev:
    about: Without short-term reversal
    ranks.exclude: [strev]
  missing_native:
    about: Missing signals left for the trees to route
    ranks.missing: native
  missing_drop_row:
    about: Only rows that have every signal
    ranks.missing: drop_row
  model_linear:
    about: Least squares
    forecast.model: linear
  model_nn2:
    about: A neural net of two layers
    forecast.model: nn2
  exclude_microcap:
    about: Without each year's smallest tenth
    ranks.drop_smallest: 0.1
  window_10_12: {about: Longer windows, forecast.initial_years: 10, forecast.validation_years: 12}
  window_14_12: {about: Longer windows, forecast.initial_years: 14, forecast.validation_years: 12}
  window_16_12: {about: Longer windows, forecast.initial_years: 16, forecast.validation_years: 12}
  window_18_12: {about: Longer windows, forecast.initial_years: 18, forecast.validation_years: 12}
  refit:
    about: A seeded share of the training rows left out
    for_each: {draw: {count: "{{ params.refits }}"}}
    forecast.leave_out: 0.05
    forecast.draw: "{{ each.draw }}"

# Printed at the end of a build.
headline: [evaluate.ew.sharpe, evaluate.ew.t, evaluate.vw.sharpe, evaluate.vw.t]
