name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  long:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        target:
          - sim SEEDS=20000
          - soak SECONDS=900 SEED=${{ github.run_number }}
          - sweep
          - test-slow
          - test-netbox
          - test-real
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: sudo apt-get update && make install && .ci/fetch-prometheus .venv/bin
      - run: make ${{ matrix.target }}
