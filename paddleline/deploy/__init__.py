"""Bundles and prediction. Runs without Paddle, DVC or Snakemake."""
