# Reruns what a change affects, times every variant again, and shows what moved.
# The data must be reachable from here: in git, imported by URL, or in a DVC remote.
name: pipeline
on:
  push:
    branches: [main, master]
  pull_request:
permissions:
  contents: read
jobs:
  pipeline:
    runs-on: ubuntu-24.04
    env:  # for a remote on S3: add these as the repository's secrets
      AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: workflow/requirements.txt
      - run: pip install --requirement workflow/requirements.txt dvc-s3
      - uses: actions/cache@v4
        with:
          path: |
            .dvc/cache
            ~/last-run
          key: dvc-${{ github.run_id }}
          restore-keys: dvc-
      - name: Pull the data and the committed results
        run: |
          if [ -n "$(dvc remote list)" ]; then dvc pull; fi
      - name: Take the last run as the baseline
        run: |
          if [ -f ~/last-run/dvc.lock ]; then
            cp ~/last-run/dvc.lock . && git add --force dvc.lock
            git -c user.name=CI -c user.email=ci@localhost commit --allow-empty --message "Last run"
          fi
      - name: Run the pipeline
        run: |
          dvc repro evaluate
          dvc repro --force --single-item benchmark
          dvc repro
          mkdir -p ~/last-run && cp dvc.lock ~/last-run/
      - name: Show what moved
        run: dvc metrics diff --md | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: results/report
