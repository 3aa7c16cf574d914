# A tiny student, taught by an earlier run on the same photos.
#   paddleline init teacher --data PHOTOS --recipe finetune --set preprocess.size=64 --set preprocess.resize=70
#   (cd teacher && dvc repro train)
#   paddleline init student --data PHOTOS --recipe examples/distillation.yaml \
#       --set train.teacher.weights=teacher/results/models/base
branches: {prune: {}, quantize: [], export: [base]}
preprocess: {size: 64, resize: 70, interpolation: bicubic}
train:
  model: MobileNetV1_x0_25
  losses: {cross_entropy: {}, distillation: {weight: 3}}
  epochs: 15
  batch_size: 32
  lr: 8e-3
  augment: {crop: random_resized}
