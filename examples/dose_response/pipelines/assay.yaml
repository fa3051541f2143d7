# A toxicity assay on simulated data: how much of a compound immobilises half of each species?

params:
  seed: 7
  animals: 40 # in each beaker

stages:
  counts:
    about: Stands in for the laboratory's file
    run: python3 {{ in.script }} {{ params.seed }} {{ params.animals }} > {{ out.table }}
    simulated: true
    in:
      script: {file: scripts/simulate.py}
    out:
      table:
        columns: {species: text, dose: float, animals: int, immobile: int}

  fit:
    rule: log_logistic
    for_each: {species: {keys_of: counts}}
    in:
      counts: counts.table
    with:
      confidence: 0.95

  summary:
    run: python3 {{ in.script }} {{ out.metrics }} {{ in.estimates }} > {{ out.table }}
    in:
      script: {file: scripts/summarise.py}
      estimates: fit.estimate # one file for each species
    out:
      table:
        columns: {species: text, ec50: float, low: float, high: float, slope: float}
      metrics: metrics

  report:
    rule: report
    in:
      template: {file: rules/assay.md.tera}
      summary: summary.metrics

headline: [summary.lowest_ec50, summary.range]
