# A student with few labelled images, taught by an earlier run that had more.
#   uv run dvc repro train
#   python examples/list_few.py few.csv
#   paddleline init student --recipe examples/distillation.yaml \
#       --set prepare.labels=few.csv --set train.teacher.weights=results/models/base
branches: {prune: {}, quantize: [], export: [base]}
train:
  losses: {cross_entropy: {}, distillation: {weight: 3}}
  epochs: 30
  evaluate_every: 10
  batch_size: 32
  augment: {cutmix: {chance: 0.5}}  # images that no label describes, but a teacher can
