# The checkers that scripts/lint runs.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang=22 # clang-tidy's built-in headers
  - mypy
  - ruff
  - shellcheck
