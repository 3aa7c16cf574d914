# A linear head on frozen DINOv2: the most accurate start for photos, and a strong teacher.
#   paddleline init work --data PHOTOS --recipe examples/dinov2.yaml
branches: {prune: {}, quantize: [], export: [base]}
preprocess: {size: 168, resize: 176, interpolation: bicubic}  # 12 x 12 patches
train:
  model: DINOv2_small
  pretrained: facebook/dinov2-small
  solve_head: 1500
  epochs: 0
