name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The pod tests need root, and Debian 12's containerd. Their overlays need a folder that is not an overlay itself.
    container:
      image: python:3.11-bookworm
      options: --privileged --init
      volumes: [/mnt/scratch:/scratch]
      env:
        TMPDIR: /scratch
        MOORAGE_CACHE: /scratch/cache
    steps:
      - run: chmod 1777 /scratch && git config --system --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # the tests of upgrades take earlier releases from the history
          persist-credentials: false
      - run: .ci/run
