# A GitHub Actions workflow for a plugin's own repository. Copy it to .github/workflows/fhegpu.yml,
# and edit the three values under `env` and the step that builds the plugin. It needs no GPU.
name: fhegpu

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  # The repository on GitHub from which you cloned fhegpu, and the full hash of a commit in it.
  # A fixed commit keeps the verdicts from changing while your code does not.
  FHEGPU_REPOSITORY: OWNER/fhegpu
  FHEGPU_COMMIT: COMMIT
  # A built-in parameter set, or the path of a parameter file in your repository.
  PARAMS: toy

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.FHEGPU_REPOSITORY }}
          ref: ${{ env.FHEGPU_COMMIT }}
          path: fhegpu-source
      - run: fhegpu-source/scripts/install-packages.sh

      # The cache is saved at once, so that a run which finds a fault need not build fhegpu again.
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: fhegpu-installed
          key: fhegpu-ubuntu-24.04-${{ env.FHEGPU_COMMIT }}
      - name: Build fhegpu
        if: steps.cache.outputs.cache-hit != 'true'
        working-directory: fhegpu-source
        run: |
          cmake --preset cpu -DBUILD_TESTING=OFF
          cmake --build --preset cpu
          cmake --install build/cpu --prefix "$GITHUB_WORKSPACE/fhegpu-installed"
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: fhegpu-installed
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - name: Build the plugin
        run: cc -O2 -shared -fPIC -Ifhegpu-installed/include mine.c -o libmine.so

      # `bench` only records the times, since a shared runner's speed varies too much to gate on.
      - name: Check and time the plugin
        run: |
          mkdir -p fhegpu-results
          for command in verify noise bench; do
            fhegpu-installed/bin/fhegpu "$command" --backend ./libmine.so --params "$PARAMS" \
              --json "fhegpu-results/$command.json" --junit "fhegpu-results/$command.xml"
          done
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: fhegpu-results
          path: fhegpu-results
