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
  task: video
  builds_on: classification  # the task whose code that one extends, or itself. `init` sets it.
  source: data/samples # a folder or an archive
  labels: data/none  # a label file, or a folder of them; without, they are found in the source
  corrections: data/none  # your edited copy of results/report/mistakes.csv, which overlays the labels
  classes: []  # all their names, in the order of the model's outputs; empty: as the data has them
  lists: {}  # label files that their names do not explain, as {train: a.txt, val: b.txt}
  # How to read the labels. What is null is inferred, and `paddleline check` shows the outcome.
  layout: auto  # folders, names (labels in the files' names) or table
  class_level: null  # which folder is the class, counted from 1 without split folders
  split_names: {}  # your own names for splits, as {learn: train, exam: test}
  label_file: null  # within the source
  class_names: null  # the file of class names, within the source
  encoding: null  # of label files, as cp1251 or shift_jis
  name_encoding: null  # of file names that are not UTF-8; null: as encoding
  delimiter: null  # between a table's columns: a character, tab or space
  sheet: null  # of an xlsx file
  image_column: null  # that names the clips: a heading, or a number from 1
  label_column: null  # several are written [2, 3] or ash:oak
  split_column: null  # none: do not look for one
  group_column: null  # a group's clips stay in one split
  label_separator: null  # between the labels in one cell: a character, space or none
  multi_label: null  # true also merges a clip's rows
  max_unusable: 0.05  # stop if a larger share of the clips is missing or unreadable
  splits:
    draw: true  # given splits are honoured, and missing ones drawn; false only scores a lone split
    val_share: 0.15
    test_share: null  # null: as val_share, but only where no split is given; 0: never draw one
    use_val_as: val  # train, val or test
    use_test_as: test
    seed: 0

preprocess:
  size: 64          # of a frame: its side, or [height, width]. `init` fits it to the data.
  frames: 4  # that the model is given, spread over the clip
  stored: 16  # frames of each clip in the cache, from which training draws
  seconds: 1.0 # of a usual clip. `predict` divides a long video into such windows. `init` fits it.
  fit: crop  # stretch, which resizes both sides; or letterbox, which adds bars and loses nothing
  backend: opencv  # whose resizing; or pil
  interpolation: bilinear # nearest, bilinear, bicubic or lanczos
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  jpeg_quality: 92  # of cached training frames; null loses nothing

# Chooses the backbone and the number of frames of TSM. `--recipe search` turns it on.
search:
  variants: []  # [base] turns it on
  networks: []  # the candidate backbones; see `paddleline models`
  finalists: []  # names for further variants to train beside base
  rivals: 0  # how many of those are other networks within the budget; the rest are ever faster
  plan: data/none  # results/search/base while it is on, which makes train wait for the choice
  sizes: [4, 8]  # the numbers of frames to try, up to preprocess.frames
  images: 300  # clips, on which the candidates are ranked
  teacher: null  # video takes none
  unlabelled: data/none
  speedup: null
  minutes: null  # a rough time for the whole run, which sets the epochs; null: train.epochs

train:
  model: mobilenetv3_small_100 # tsn or nextvlad. A backbone may follow: tsm-ResNet18.
  model_options: {}  # dropout; for tsm, differences: true; for tsm and tsn, non_local: true; for nextvlad, clusters, groups and hidden
  code: data/none  # video runs no code of your own
  pretrained: null  # the backbone's weights. null: its usual ones; a Hugging Face name; false: none
  use_ssld: false  # PaddleClas's distilled weights
  weights: data/none  # or local ones, of an image classifier; or an earlier model or its bundle
  teacher:
    weights: data/none  # an earlier model of the same family, size and classes
  solve_head: 1000  # for tsm and tsn, first fit a new head in closed form, to this many clips
  rewind: true  # at the end, go back towards that start, unless val loses clearly by it

  epochs: 10  # `init` fits them to the data
  seed: 0
  batch_size: 8  # clips, over all devices
  augment:
    area: [0.35, 1]  # the share of each frame that a crop keeps
    flip: 0  # chance of a horizontal flip, which would turn left into right
    jitter: {brightness: 0.5, contrast: 0.4, saturation: 0.6, hue: 0.1}
  label_smoothing: 0.1
  distillation: 1  # the weight of learning a teacher's outputs

  optimizer: adamw  # adam, momentum, rmsprop or muon
  momentum: 0.9  # momentum, rmsprop, muon
  nesterov: false  # momentum
  betas: [0.9, 0.99]  # adam, adamw, muon
  rho: 0.95  # rmsprop
  epsilon: 1e-8
  lr: 5e-4  # the backbone's peak, reached after the warm-up
  relative_lr: true  # lr suits filters whose weights are about 0.1; scale it to this network's
  head_lr: 0.004 # the peak of all that is not pretrained
  warmup: 0.1  # share of all steps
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
  evaluate_every: 13 # epochs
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
