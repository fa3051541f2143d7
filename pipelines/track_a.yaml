# yaml-language-server: $schema=schema.json
#
# Track A: the study of track_b.yaml, on the 207 published anomalies of Open Source Asset Pricing (OSAP).
#
#   rtml-make -f pipelines/track_a.yaml build report                   simulated and small; needs nothing
#   ... --profile production                                           simulated, at full size
#   ... --profile local --set params.data=DIR --set params.crsp=FILE   your copy of the real files
#   ... --profile live --set params.crsp=FILE                          downloads all but CRSP's
#   ... --profile live_bridge --set params.bridge=FILE                 the same, and the prices of its tickers
#
# OSAP's signals go by CRSP's permno. They are priced from a CRSP export if there is one, and else through a
# bridge to tickers. With neither, the track is blocked: the report says why, and prints no return.

extends: track_b.yaml

params:
  title: Machine learning on published anomalies
  scope: cz_table7
  first_year: 1990
  last_year: 2024
  # The signed wide file, or a zip of the unsigned files of one signal each.
  signals: "{{ params.data }}/osap/signed_predictors_dl_wide.zip"
  # CRSP's monthly stock file, legacy or CIZ, and its delisting table if the file has no delisting returns.
  crsp: null
  delistings: null
  # CRSP's stocknames or any table of permnos and tickers, daily prices by ticker, and share counts.
  bridge: "{{ params.data }}/crsp/stocknames.csv"
  prices: "{{ params.data }}/prices/daily"
  shares: "{{ params.data }}/prices/shares.csv"
  # Chen and Velikov's effective spreads.
  spreads: "{{ params.data }}/spreads.csv"
  liquidity: liq_data_1962_2023.txt

profiles:
  live:
    params.liquidity: liq_data.txt
    downloads.sources: [osap, signal_doc, recession, vix, sentiment, liquidity, ff3, ff5, momentum, q]
  live_bridge: # needs TIINGO_API_KEY. Its prices start earlier than Track B's, so they have a folder of their own
    params.data: data/live/bridged
    downloads.folder: data/live/bridged
    params.q_factors: q5_factors_monthly.csv
    params.liquidity: liq_data.txt
    downloads.sources: [prices, osap, signal_doc, recession, vix, sentiment, liquidity, ff3, ff5, momentum, q]
    downloads.bridge: "{{ params.bridge }}"
    downloads.first_year: "{{ params.first_year }}"
  production:
    market.stocks: 4000
    market.signals: 204 # and the three proxies

stages:
  # --- Data ---

  market:
    rule: simulated_academic
    on_demand: true
    with:
      stocks: 100
      signals: 9
      seed: "{{ params.seed }}"

  universe: null
  membership: null
  accounts: null

  osap:
    rule: osap_signals
    in:
      files: {file: "{{ params.signals }}"} # or {dir: ...}, for a folder of unsigned files
      doc: {file: "{{ params.data }}/osap/SignalDoc.csv", optional: true}

  crsp:
    rule: crsp_monthly
    in:
      export: {file: "{{ params.crsp }}", licensed: true}
      delistings: {file: "{{ params.delistings }}", licensed: true}

  bridge:
    rule: ticker_bridge
    in:
      names: {file: "{{ params.bridge }}", optional: true, licensed: true}
      signals: osap.signals

  prices:
    in:
      companies: bridge.companies
      daily: {dir: "{{ params.prices }}", optional: true, licensed: true}

  feed:
    rule: bridged_stocks
    in:
      june: prices.june
      returns: prices.returns
      splits: prices.splits
      history: bridge.history
      shares: {file: "{{ params.shares }}", optional: true, licensed: true}

  spreads:
    rule: effective_spreads
    in:
      file: {file: "{{ params.spreads }}", optional: true}

  macro:
    rule: macro_states
    in:
      recession: {file: "{{ params.data }}/macro/USREC.csv", optional: true}
      vix: {file: "{{ params.data }}/macro/VIXCLS.csv", optional: true}
      sentiment: {file: "{{ params.data }}/macro/SENTIMENT.xlsx", optional: true}
      liquidity: {file: "{{ params.data }}/macro/{{ params.liquidity }}", optional: true}

  # --- The seam: can the signals be priced? ---

  priced:
    rule: priced
    in:
      signals: osap.signals
      crsp: crsp.stocks
      crsp_returns: crsp.returns
      feed: feed.stocks
      feed_returns: prices.returns
      links: bridge.links
      others: [factors.riskfree, spreads.table, macro.states]
    with:
      min_coverage: 0.8
      first_year: "{{ params.first_year }}"
      last_year: "{{ params.last_year }}"

  # Non-financial common stock, with Price, Size and STreversal proxied unless the signals have them.
  sample:
    rule: osap_sample
    in:
      signals: osap.signals
      stocks: priced.stocks

  # --- The study ---

  panel:
    rule: panel
    in:
      signals: [sample.signals] # add your own here
      june: sample.june
      returns: priced.returns
      riskfree: factors.riskfree
    with:
      first_year: "{{ params.first_year }}"
      last_year: "{{ params.last_year }}"
      min_price: 1

  targets:
    in:
      returns: priced.returns

  ranks:
    with:
      exclude: [me] # it weights the portfolios; the model sees it as Size

  forecast:
    with:
      initial_years: 12
      validation_years: 12

  portfolios:
    in:
      returns: priced.returns

  # Each stock's own half spread through 2017, and the fixed grid after.
  costs:
    rule: costs
    in:
      spread: portfolios.spread
      trades: portfolios.trades
      half_spreads: spreads.table
    with:
      last_month: 201712

  subperiods:
    rule: subperiods
    in:
      spread: portfolios.spread
      states: macro.states

  decay:
    rule: decay
    in:
      spread: portfolios.spread
    with:
      sample_end: 201906

  # Measured once on the profile `production`, by benches/compute_profile.sh.
  compute:
    rule: measured
    in:
      file: {file: pipelines/compute_profile.csv}

  report:
    in:
      universe: null
      reconciliation: priced.reconciliation
      coverage: priced.coverage
      filters: sample.filters
      proxies: sample.proxies
      costs: costs.table
      subperiods: subperiods.table
      decay: decay.metrics
      compute: compute.table

variants:
  members_only: null
  exclude_strev:
    ranks.exclude: [me, STreversal]

# Around the paper's Table 7: 5.18% and 2.32% a month, within 30 and 40 points a year, and a Sharpe ratio of 3.68.
accept:
  evaluate.ew.annual_mean: {min: 0.3216, max: 0.9216}
  evaluate.vw.annual_mean: {min: -0.1216, max: 0.6784}
  evaluate.ew.sharpe: {min: 2.68, max: 4.68}
  evaluate.ew.t: {min: 3}
