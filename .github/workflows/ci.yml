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
  # Toolkit. The condition skips pull requests from other repositories, but one of those can edit
  # it. docs/ci.md lists the settings that protect the runner.
  gpu:
    if: >-
      vars.GPU_RUNNER != '' && (github.event_name != 'pull_request' ||
      github.event.pull_request.head.repo.full_name == github.repository)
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
