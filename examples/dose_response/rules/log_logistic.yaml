about: Fits a log-logistic curve to the counts of one species by maximum likelihood.

in:
  counts: {type: table, columns: [species, dose, animals, immobile], about: A row for each beaker.}
  script: {file: scripts/fit.py}

with:
  confidence: {type: float, default: 0.9, min: 0.5, max: 0.999, about: The coverage of the interval.}

run: python3 {{ in.script }} {{ in.counts }} {{ with.confidence }} > {{ out.estimate }}

out:
  estimate:
    about: The median effective dose, its interval, and the curve's slope.
    columns: {species: text, ec50: float, low: float, high: float, slope: float}
