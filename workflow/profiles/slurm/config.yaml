# snakemake --profile profiles/slurm. It needs the `slurm` extra, and the workspace on a shared disk.
# Stages that train ask for train.processes GPUs, and those that time ask for a whole node.
executor: slurm
jobs: 1  # DVC's locks name a process, which means nothing on another host
max-threads: 16
latency-wait: 60
default-resources:
  runtime: 1440  # minutes. Training that runs out of time resumes when it is submitted again.
  mem_mb_per_cpu: 4000
