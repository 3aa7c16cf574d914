# What a new workspace starts with, where that differs from the defaults of the params classes.
preprocess:
  size: [192, 256]
  backend: fast
search:
  sizes: [4, 8]
  images: 300
  rivals: 0
train:
  epochs: 10
  evaluate_every: 5
  lr: 5e-4
  head_lr: 2e-3
  warmup: 0.1
  ema: 0.98
  solve_head: 1000
  rewind: true
  augment:
    area: [0.35, 1]
    jitter: {brightness: 0.5, contrast: 0.4, saturation: 0.6, hue: 0.1}
  batch_size: 8
  relative_lr: true
  betas: [0.9, 0.99]
  schedule: {end: 0.02}
  no_decay: [norm, bias]
  freeze: [front]
prune: {images: 48, epochs: 10, lr: 1e-3}
quantize: {calibration_images: 32}
review: {bundle: data/none}
