name: Benchmarks

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bench:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - run: rustup toolchain install stable --profile minimal
      - run: sudo apt-get update && sudo apt-get install --yes libopenblas-dev liblapacke-dev
      # A pull request is checked out as a merge, whose first parent is its base.
      - name: Time the base commit
        run: |
          git checkout HEAD^
          cargo xtask bench --alone --json "$RUNNER_TEMP/base.json"
          git checkout "$GITHUB_SHA"
      - name: Time this commit and the peers
        run: cargo xtask bench --openblas --json "$RUNNER_TEMP/head.json" --baseline "$RUNNER_TEMP/base.json" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: scoreboard
          path: ${{ runner.temp }}/*.json
