# What a new workspace starts with, where that differs from the defaults of the params classes.
report: {max_drop: 5}
train:
  batch_size: 32
  classification: 3
  lr: 1e-3
  betas: [0.5, 0.99]
  warmup: 0.03
  schedule: {kind: linear, power: 0.5}
  weight_decay: 0
  ema: 0.995
prune: {lr: 2e-3, multiple: 8}
quantize: {max_drop: 5, method: minmax}
review: {bundle: data/none}
