# yaml-language-server: $schema=schema.json
#
# The study of track_b.yaml, on your own signals and returns.
#
#   rtml-make -f pipelines/panel.yaml build report          a simulated panel; needs nothing
#   rtml-make -f pipelines/panel.yaml build report \
#     --set params.signals=FILE --set params.returns=FILE --set params.data=DIR
#
# DIR holds the factor files in `factors/`. A file may be CSV, TSV, Parquet or xlsx, gzipped or zipped.

extends: track_b.yaml

params:
  title: Machine learning on a panel of signals
  scope: own_panel
  # An id, a year or month, and a column per signal (or `signal` and `value`). One named `me` gives the value weights.
  signals: "{{ params.data }}/signals.csv"
  # An id, a month and a return; or a month and a column per id.
  returns: "{{ params.data }}/returns.csv"
  # An id, `from` and `to`. With it, a company is in only while it is a member.
  membership: null

profiles:
  live: # downloads the factors alone
    downloads.sources: [ff3, ff5, momentum, q]

stages:
  market:
    rule: simulated_panel
    on_demand: true
    with:
      stocks: 150
      first_year: 2009
      seed: "{{ params.seed }}"

  universe: null
  prices: null
  accounts: null

  # Most panels come from CRSP or Compustat. Remove `licensed` if yours may go into bundles and remote caches.
  signals:
    rule: signals
    in:
      table: {file: "{{ params.signals }}", licensed: true}
    with:
      columns: {} # your names, where they are not the usual ones: {id: firm, year: formed}

  returns:
    rule: returns
    in:
      table: {file: "{{ params.returns }}", licensed: true}
    with:
      columns: {}

  membership:
    in:
      table: {file: "{{ params.membership }}"}

  # Stops the build if no ids match, or if real signals would meet simulated returns or factors.
  matched:
    rule: matched
    in:
      signals: signals.signals
      returns: returns.returns
      others: [factors.riskfree, membership.spells]

  panel:
    rule: panel
    in:
      signals: [matched.signals]
      membership: membership.spells
      returns: returns.returns
      riskfree: factors.riskfree

  targets:
    in:
      returns: returns.returns

  portfolios:
    in:
      returns: returns.returns

  report:
    in:
      universe: null
