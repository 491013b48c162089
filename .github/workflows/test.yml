name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - if: runner.os == 'Windows'
        name: Provide OpenGL
        uses: pyvista/setup-headless-display-action@v4
      - if: runner.os == 'Linux'
        run: bash .ci/run
      - if: runner.os != 'Linux'
        run: python run.py test -q
