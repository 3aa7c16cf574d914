# The pipeline is declared in dvc.yaml, and its settings are in params.yaml.
include: "workflow/rules.smk"
