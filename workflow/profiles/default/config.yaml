# DVC decides what is stale and locks what is in use, so Snakemake does neither.
# That also lets a run start again after `kill -9`, with no --unlock.
rerun-triggers: mtime
ignore-incomplete: true
nolock: true
