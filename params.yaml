# Every setting of the pipeline. Change one, and only the stages that read it run again.
# Shares, accuracies and drops are fractions: 0.01 is one point.
format_version: 1

# The variants to make. Remove any but base.
branches:
  # variant: the section with its budget. For another, add `tiny: prune_tiny` and that section.
  prune: {pruned: prune}
  quantize: [base, pruned]  # each makes <variant>-int8
  export: [base, pruned, base-int8, pruned-int8]  # bundled, measured and reported

prepare:
  source: data/fashion-mnist.tar.gz  # a folder or an archive
  labels: data/none  # a label file, or a folder of them; data/none finds them in the source
  max_unusable: 0.05  # stop if a larger share of the images is missing or unreadable
  splits:  # given splits are honoured, and missing ones drawn
    val_share: 0.15
    test_share: null  # null: as val_share, but only where no split is given; 0: never draw one
    use_val_as: val  # train, val or test
    use_test_as: test
    seed: 0

preprocess:
  size: 28  # the side of the model's square input
  resize: null  # the short side before the centre crop; null: as size
  backend: pil  # whose resizing: pil for timm's weights, opencv for PaddleClas's
  interpolation: bilinear  # nearest, bilinear, bicubic, lanczos or area
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  jpeg_quality: 95  # of cached training photos; null stores raw pixels

train:
  model: ResNet8  # or ResNet18, ResNet34, ResNet50, ResNet101, ResNet152
  pretrained: null  # a Hugging Face name such as timm/resnet18.a1_in1k
  weights: data/none  # or local timm weights: a safetensors file or its folder
  epochs: 8
  seed: 0
  batch_size: 64
  optimizer: adamw  # or momentum
  lr: 6e-3  # the peak, reached after the warm-up; a cosine follows
  warmup: 0.15  # share of all steps
  weight_decay: 0.05
  label_smoothing: 0.1
  sampler: shuffle  # or balanced (every class equally often), or pk (P classes x K images)
  images_per_class: 4  # pk's K
  augment:
    crop: pad  # center, pad or random_resized
    padding: 1  # pad: pixels on each side
    area: [0.35, 1.0]  # random_resized: share of the image
    ratio: [0.75, 1.3333]  # random_resized: width / height
    flip: 0.5  # chance of a horizontal flip
    policy: null  # autoaugment, or a RandAugment string such as rand-m9-mstd0.5-inc1
    jitter: {brightness: 0, contrast: 0, saturation: 0, hue: 0}
    erase: {chance: 0, area: [0.02, 0.33], ratio: [0.3, 3.3], fill: noise}  # fill: noise or mean
    # At most one of these three is applied to a batch.
    mixup: {chance: 0, alpha: 1.0}
    cutmix: {chance: 0, alpha: 1.0}
    fmix: {chance: 0, alpha: 1.0}
  device: auto  # cpu or gpu
  processes: auto  # training runs in one process
  kernels: auto  # on a CPU: auto (oneDNN, in bf16 where the processor has it), fp32 or stock

prune:
  macs: 0.5  # the share of multiply-accumulates to keep
  multiple: 16  # widths are multiples of this, which the runtime is fast at
  epochs: 3  # of fine-tuning, with train's other settings
  lr: 3e-3

quantize:
  max_drop: 0.01  # on val; past it, other calibrations are tried
  calibration_images: 256  # from train
  weight_bits: 7  # 8 is a little finer, but saturates on x86 processors without VNNI

benchmark:
  threads: 1
  seconds: 1.0  # per variant

report:
  max_drop: 0.01  # the recommended variant is the fastest within this of base, on val
