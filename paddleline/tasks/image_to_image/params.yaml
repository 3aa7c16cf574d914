# What a new workspace starts with, where that differs from the defaults of the params classes.
report: {max_drop: 0.3}
train:
  batch_size: 8
  lr: 1e-3
  warmup: 0.03
  weight_decay: 0
  ema: 0.99
prune: {images: 32, lr: 1e-3, multiple: 8}
quantize: {max_drop: 0.3, method: minmax, calibration_images: 32}
review: {bundle: data/none}
