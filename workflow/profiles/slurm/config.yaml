# snakemake --profile profiles/slurm. It needs the `slurm` extra, and the workspace on a shared disk.
# Stages that train ask for train.processes GPUs, and those that time ask for a whole node.
executor: slurm
jobs: 8
local-cores: 8  # stages at once. Each keeps two light processes waiting on this host.
max-threads: 16  # cores for a job, on each of its nodes
default-resources:  # add slurm_partition and slurm_account here
  runtime: 1440  # minutes. A job that runs out of time is submitted again, and resumes.
  mem_mb_per_cpu: 4000
