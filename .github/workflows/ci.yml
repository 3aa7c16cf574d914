name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            .dvc/cache
            ~/last-run
          key: dvc-${{ github.run_id }}
          restore-keys: dvc-
      - name: Take the last run as the baseline
        run: |
          if [ -f ~/last-run/dvc.lock ]; then
            cp ~/last-run/dvc.lock . && git add --force dvc.lock
            git -c user.name=CI -c user.email=ci@localhost commit --message "Last run"
          fi
      - name: Lint, test, run the pipeline with its benchmarks forced, and check for drift
        run: .ci/run
      - name: Show what moved
        run: |
          mkdir -p ~/last-run && cp dvc.lock ~/last-run/
          uv run dvc metrics diff --md | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: results/report
