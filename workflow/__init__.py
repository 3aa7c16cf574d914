"""Snakemake rules built from dvc.yaml."""
