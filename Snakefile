# The pipeline is declared in dvc.yaml, and its settings are in params.yaml.
include: "workflow/rules.smk"


rule all:
    input:
        [job.stamp for job in JOBS],
        [report(path, category="Results") for job in JOBS for path in job.shown],
