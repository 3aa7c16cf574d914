# Embeddings in which photos of one class lie together.
#   paddleline init work --data PHOTOS --recipe examples/retrieval.yaml
branches: {prune: {}, quantize: [base], export: [base, base-int8]}
preprocess: {size: 160, resize: 176, interpolation: bicubic}
train:
  model: ResNet18
  pretrained: timm/resnet18.a1_in1k
  task: retrieval
  embedding: 64
  losses: {arcface: {scale: 16}, triplet: {weight: 0.5, margin: 0.3}}
  sampler: pk
  images_per_class: 8
  batch_size: 32
  epochs: 6
  lr: 2e-3
  augment: {crop: random_resized}
