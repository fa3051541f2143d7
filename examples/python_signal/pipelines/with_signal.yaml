# Track B with one more signal, computed in Python.
extends: track_b.yaml

stages:
  downside:
    about: The downside deviation of the twelve monthly returns up to each June
    run: python3 {{ in.script }} {{ in.returns }} {{ out.signals }}
    in:
      script: {file: signals/downside.py}
      returns: prices.returns
    out:
      signals:
        columns: {id: int, year: int, known: date, downside: float}
        known_at: known
    probe: python3 --version

  panel:
    in:
      signals: [prices.signals, accounts.signals, downside.signals]
