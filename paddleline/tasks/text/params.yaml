# What a new workspace starts with, where that differs from the defaults of the params classes.
search:
  sizes: [128]
  rivals: 0
train:
  epochs: 4
  batch_size: 32
  lr: 1.5e-4
  head_lr: 1e-3
  warmup: 0.1
  schedule: {kind: linear}
  betas: [0.9, 0.99]
  weight_decay: 0.01
  no_decay: [norm, bias]
  freeze: [encoder.words]
prune: {multiple: 64, epochs: null, lr: 2e-4, mimicry: 3}
review: {bundle: data/none}
distill: {student: cnn}
