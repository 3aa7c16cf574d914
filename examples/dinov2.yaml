# A new head on frozen DINOv2: the most accurate start for photos, and a strong teacher.
#   paddleline init work --data PHOTOS --recipe examples/dinov2.yaml
branches: {prune: {}, quantize: [], export: [base]}
preprocess: {size: 126, resize: 140, interpolation: bicubic}  # 9 x 9 patches
train:
  model: DINOv2_small
  pretrained: facebook/dinov2-small
  freeze: [backbone]
  epochs: 2
  batch_size: 32
  lr: 4e-3
  augment: {crop: random_resized, area: [0.7, 1.0]}
