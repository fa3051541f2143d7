# Track B with a scikit-learn random forest in place of the boosted trees.
extends: track_b.yaml

stages:
  forecast:
    in:
      code: {file: models/forest.py}
    with:
      model: command
      command: >
        python3 {{ in.code }} {{ in.train }} {{ in.rows }} {{ out.predictions }}
        --max-depth {{ grid.max_depth }} --seed {{ params.seed }}
      grid:
        max_depth: [2, 4]
      # Another release of the library may grow other trees.
      probe: python3 -c 'from importlib.metadata import version; print(version("scikit-learn"))'
