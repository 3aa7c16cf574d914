# Every setting of the pipeline. Change one, and only the stages that read it run again.
# Shares, accuracies and drops are fractions: 0.01 is one point. data/none stands for "no file".
format_version: 1

# The variants to make. Remove any but base.
branches:
  # variant: the section with its budget. For another, add `tiny: prune_tiny` and that section.
  prune: {pruned: prune}
  quantize: []              # each makes <variant>-int8
  export: [base, pruned]                          # bundled, measured and reported
  scaling: []  # float variants whose training to time on 1 to N devices

prepare:
  task: instances
  builds_on: detection  # the task whose code that one extends, or itself
  source: data/samples # a folder or an archive
  labels: data/none  # a file of outlines, or a folder of them or of masks; without, they are found in the source
  corrections: data/none  # instances reads none
  classes: []  # all their names, in the order of the model's ids; empty: as the data has them
  # How to read the labels. What is null or auto is inferred, and `paddleline check` shows the outcome.
  layout: auto  # masks, or outlines in coco, yolo, label_studio, cvat or labelme
  unlisted: auto  # what images without a label file or a row are: background or unlabelled
  split_names: {}  # your own names for splits, as {learn: train, exam: test}
  label_file: null  # within the source; it may be a pattern, as annotations/instances_*.json
  class_names: null  # YOLO's file of class names, within the source
  encoding: null  # of label files, as cp1251 or shift_jis
  name_encoding: null  # of file names that are not UTF-8; null: as encoding
  max_unusable: 0.05  # stop if a larger share of the images is missing or unreadable
  splits:
    draw: true  # given splits are honoured, and missing ones drawn; false only scores a lone split
    val_share: 0.15
    test_share: null  # null: as val_share, but only where no split is given; 0: never draw one
    use_val_as: val  # train, val or test
    use_test_as: test
    seed: 0

preprocess:
  size: 96   # the side of the input, or [height, width], in multiples of 32. `init` fits it to the data.
  fit: letterbox  # which adds bars; or stretch
  backend: opencv  # whose resizing; or pil
  interpolation: area  # nearest, bilinear, bicubic or lanczos
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  jpeg_quality: 95  # of cached training photos; null stores raw pixels

# Chooses the backbone and the image size of the light detector. `--recipe search` turns it on.
search:
  variants: []  # [base] turns it on
  networks: []  # the candidate backbones; see `paddleline models`
  finalists: []  # names for further variants to train beside base
  rivals: 0  # how many of those are other networks within the budget; the rest are ever faster
  plan: data/none  # results/search/base while it is on, which makes train wait for the choice
  sizes: [256, 320, 416]  # the images' shorter sides to try, up to that of preprocess.size
  images: 96  # on which the candidates are ranked
  teacher: null  # instances takes none
  unlabelled: data/none
  speedup: null
  minutes: null  # a rough time for the whole run, which sets the epochs; null: train.epochs

train:
  # light, mask_rcnn or cascade_rcnn. A backbone may follow, as in mask_rcnn-ResNet18.
  model: mobilenetv3_small_100
  model_options: {width: 32, mask_width: 16} # width and mask_width; for a ResNet also deformable: true
  code: data/none  # instances runs no code of your own
  pretrained: null  # the backbone's weights. null: its usual ones; a Hugging Face name; false: none
  use_ssld: false  # PaddleClas's distilled weights
  weights: data/none  # or local ones, of a classifier; or an earlier model or its bundle
  teacher:
    weights: data/none  # instances takes none
  max_boxes: 8     # for one image; each costs a mask. null: fitted to the data's fullest image
  nms_iou: 0.6  # a box is dropped if a surer one of its class overlaps it more

  epochs: 12  # `init` fits them to the data
  seed: 0
  batch_size: 8  # over all devices
  augment:
    flip: 0.5  # chance of a horizontal flip
    vertical_flip: 0
    scale: [0.65, 1.5]  # of the image, against its size in prediction
    stretch: 0.15  # the most by which its proportions change
    mosaic: 0.75  # chance that a view is made of four images
    calm: 0.2  # the share of the epochs, at the end, with no mosaic and milder scales
    jitter: {brightness: 0.25, contrast: 0.2, saturation: 0.3, hue: 0}
  label_weight: 1  # of the family's own losses

  optimizer: adamw  # adam, momentum, rmsprop or muon
  momentum: 0.9  # momentum, rmsprop, muon
  nesterov: false  # momentum
  betas: [0.9, 0.99]  # adam, adamw, muon
  rho: 0.95  # rmsprop
  epsilon: 1e-8
  lr: 1e-3  # the backbone's peak, reached after the warm-up
  relative_lr: true  # lr suits filters whose weights are about 0.1; scale it to this network's
  head_lr: 0.01  # the peak of the neck and the head
  warmup: 0.05  # share of all steps
  schedule:  # its rates are shares of the peak
    kind: cosine  # linear, step, piecewise or constant
    start: 0  # of the warm-up
    end: 0.02  # cosine, linear
  weight_decay: 0.05
  no_decay: [norm, bias]  # norm, bias, or parts of names
  freeze: [front]  # layers; backbone: all of it; front: the backbone, to stride 4
  clip: {norm: null, per_tensor: false}  # of the gradient
  ema: 0     # the decay of a moving average of the weights, which is then the result

  patience: null  # stop after this many evaluations without a better score
  evaluate_every: 2   # epochs
  save_every: 1  # epochs between checkpoints

  device: auto  # cpu or gpu
  processes: auto  # on each host; auto: one per visible GPU, or one on a CPU
  hosts: 1  # see docs/devices.md
  sync_batch_norm: false  # across GPUs
  accumulate: 1  # save memory: take each batch in this many parts
  recompute: false  # save memory: compute activations again in the backward pass
  amp: none  # on a GPU: fp16 or bf16
  kernels: auto  # on a CPU: auto (oneDNN, in bf16 where the processor has it), fp32 or stock
profile:
  models: 0  # narrowed copies of base to time; a latency budget needs 6 or more
  threads: 1

prune:
  macs: 0.12 # the share of multiply-accumulates to keep
  size_mb: null  # further limits, which must all hold
  latency_ms: null
  precision: int8  # the form that those two refer to; or fp32
  search: uniform  # sensitivity, or anneal: over widths, residual blocks and the image size
  trials: 60  # of anneal
  criterion: reconstruction  # from the data; or fpgm, l1 or l2, from the weights
  multiple: 8   # widths are multiples of this, which the runtime is fast at
  images: 16   # for the criterion, the search and the reconstruction
  reconstruct: true  # fit the kept weights to base's activations, by least squares
  steps: 1  # prune gradually, with the epochs shared among this many cuts
  epochs: 10 # of fine-tuning, with train's other settings; null: as many as base had
  lr: 0.001
  distillation: 1  # the weight of learning base's outputs
  mimicry: 0  # and its last feature map; 10 suits a pretrained base

quantize:
  max_drop: 0.01  # on val
  method: minmax # minmax, percentile, entropy, layers in float, then qat, until within max_drop
  calibration: data/none  # a folder or archive of unlabelled images, in place of train's
  calibration_images: 32
  weight_bits: 7  # 8 is a little finer, but saturates on x86 processors without VNNI
  epochs: 2  # of qat
  lr: 3e-5

export:
  precision: null  # mark answers as unsure, so that this share of the rest is right on val
  formats: []  # beside ONNX and Paddle Inference: with_resize, triton, ort, ncnn, paddle_lite

benchmark:
  runtimes: []    # those to time beside onnxruntime; null: all that are installed
  threads: 1  # for the latency that decides
  seconds: 0.01 # per variant for latency, and as much again for throughput
  batch_sizes: [1, 8]  # for throughput
  thread_counts: null  # for throughput; null: `threads`, and all cores

scaling:
  devices: null  # the most to try; null: every GPU or, without one, every core
  seconds: 10  # for each number of devices, with and without mixed precision

# Looks for wrong labels in every split. With no network and `bundle: data/none`, it is off.
review:
  network: null  # a pretrained one whose features judge the labels, such as convnext_tiny
  bundle: data/none            # without a network, this one's features do

report:
  goal: fastest  # within max_drop; or most_accurate
  max_drop: 0.01  # as estimated on val
  against: base  # what max_drop is counted from; or best, the most accurate variant
  max_latency_ms: null  # limits for either goal
  max_size_mb: null
  min_accuracy: null  # of the task's metric, on val
  min_recall: {}  # by class, as in {crack: 0.95}
