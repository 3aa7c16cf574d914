# A new head on frozen DINOv2: the most accurate start for photos, and a strong teacher.
#   paddleline init work --data PHOTOS --recipe examples/dinov2.yaml
branches: {prune: {}, quantize: [], export: [base]}
preprocess: {size: 196, resize: 210, interpolation: bicubic}  # 14 x 14 patches
train:
  model: DINOv2_small
  pretrained: facebook/dinov2-small
  freeze: [backbone]
  epochs: 1
  batch_size: 16
  lr: 2e-3
  augment: {crop: random_resized, area: [0.7, 1.0]}
