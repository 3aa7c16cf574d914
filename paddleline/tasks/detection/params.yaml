# What a new workspace starts with, where that differs from the defaults of the params classes.
preprocess:
  backend: fast
  interpolation: bilinear
search:
  sizes: [256, 320, 416]
  images: 96
  rivals: 0
train:
  epochs: 40
  evaluate_every: 10
  lr: 1e-3
  head_lr: 4e-3
  warmup: 0.05
  ema: 0.99
  batch_size: 8
  relative_lr: true
  betas: [0.9, 0.99]
  schedule: {end: 0.02}
  no_decay: [norm, bias]
  freeze: [front]
prune: {images: 48, epochs: 10, lr: 1e-3}
quantize: {calibration_images: 32}
review: {bundle: data/none}
