name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test.sh

  # Set the repository variable GPU_RUNNER to the label of a runner that has a GPU and the CUDA
  # Toolkit. Code from forks never runs there.
  gpu:
    if: vars.GPU_RUNNER != '' && !github.event.pull_request.head.repo.fork
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: scripts/regression.sh
      - run: build/default/fhegpu_gpu_tests
      - if: ${{ !cancelled() && hashFiles('build/regression/summary.md') != '' }}
        run: cat build/regression/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: regression
          path: build/regression
