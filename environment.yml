# The development environment. `make` builds it without conda; conda users can pass it to `conda env create`.
name: terrasift
channels:
  - conda-forge
dependencies:
  - python=3.12
  - qgis=3.44
  - sqlite>=3.45 # an older one is otherwise laid over libsqlite, and GDAL fails to load
  - libgdal-pdf
  - numpy
  - scipy
  - numba
  - matplotlib-base
  - jinja2
  - distributed
  # Tests, and the independent answers that they compare with
  - pytest
  - hypothesis
  - scikit-learn
  - scikit-image
  - pip
  - pip:
      - pytest-qgis
      - pytest-xdist
      - scikit-fuzzy
      - mlxtend<0.24
      - tensorly # ships the Indian Pines cube that the demo uses
      - ruff
      - mypy
      - import-linter
      - bandit
      - build
