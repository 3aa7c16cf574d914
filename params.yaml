# Every setting of the pipeline. Change one, and only the stages that read it run again.
# Shares, accuracies and drops are fractions: 0.01 is one point. data/none stands for "no file".
format_version: 1

# The variants to make. Remove any but base.
branches:
  # variant: the section with its budget. For another, add `tiny: prune_tiny` and that section.
  prune: {pruned: prune}
  quantize: [base, pruned]  # each makes <variant>-int8
  export: [base, pruned, base-int8, pruned-int8]  # bundled, measured and reported
  scaling: []  # float variants whose training to time on 1 to N devices

prepare:
  task: classification  # a folder of paddleline/tasks. `init` recognises it.
  source: data/fashion-mnist.tar.gz  # a folder or an archive
  labels: data/none  # a label file, or a folder of them; without, they are found in the source
  corrections: data/none  # your edited copy of mistakes.csv or suspects.csv, which overlays the labels
  added: data/none  # a folder of further batches, which `paddleline add` fills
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
  image_column: null  # a heading, or a number from 1
  label_column: null  # several are written [2, 3] or ash:oak
  split_column: null  # none: do not look for one
  group_column: null  # a group's images stay in one split
  label_separator: null  # between the labels in one cell: a character, space or none
  multi_label: null  # true also merges an image's rows
  max_unusable: 0.05  # stop if a larger share of the images is missing or unreadable
  splits:
    draw: true  # given splits are honoured, and missing ones drawn; false only scores a lone split
    val_share: 0.15
    test_share: null  # null: as val_share, but only where no split is given; 0: never draw one
    folds: 0  # for few samples: train on val too, and score by cross-validation in this many folds
    use_val_as: val  # train, val or test
    use_test_as: test
    seed: 0

preprocess:
  size: 28  # the side of the model's square input, or [height, width]
  resize: null  # the short side before the centre crop; null: as size
  fit: crop  # stretch, which resizes both sides; or letterbox, which adds bars and loses nothing
  backend: pil  # whose resizing: pil for timm's weights, opencv for PaddleClas's, or fast, which decodes less
  interpolation: bilinear  # nearest, bilinear, bicubic, lanczos or area
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  value_range: auto  # the values for black and white in 16-bit or float images, as [0, 4095]
  jpeg_quality: 95  # of cached training photos; null stores raw pixels

# Chooses base's network and image size, in place of train.model. `--recipe search` turns it on.
search:
  variants: []  # [base] turns it on
  networks: []  # the candidates; see `paddleline models`
  frozen: []  # those of them that are not fine-tuned: a linear head is fitted to their features
  finalists: []  # names for further variants to train beside base
  rivals: 1  # how many of those are other networks within the budget; the rest are ever faster
  plan: data/none  # results/search/base while it is on, which makes train wait for the choice
  sizes: [96, 128, 160, 192]  # the images' sides to try, up to preprocess.size
  images: 1000  # on which the candidates are ranked
  teacher: convnext_tiny  # whose features the finalists learn; null: none
  teacher_reads: train.device  # the settings that the teacher depends on: train, if it is fine-tuned
  unlabelled: data/none  # a folder or archive of more images of the same classes, for the teacher
  timings: data/none  # a kit's, from the device that will run the model; data/none: this machine's
  speedup: null  # with no budget, candidates must be this much faster than MobileNetV3-large
  minutes: null  # a rough time for the whole run, which sets the epochs; null: train.epochs

train:
  model: ResNet8  # see `paddleline models`; or your own, as module:Layer
  model_options: {}  # further arguments for it
  code: data/none  # the file or folder of your own model
  # A Hugging Face name such as timm/resnet18.a1_in1k; true: the network's own; false: none.
  pretrained: null  # null: a network with timm's name has its own, and others none
  use_ssld: false  # PaddleClas's distilled weights
  weights: data/none  # or local ones: .pth, .pdparams, safetensors, .onnx, an earlier model or bundle
  teacher:  # to distil from; an earlier run needs only its weights
    model: null
    model_options: {}
    pretrained: null
    use_ssld: false
    weights: data/none
  solve_head: 0  # first fit a new head in closed form, to this many images
  rewind: false  # at the end, go part of the way back to the first weights, as far as val gains
  task: auto  # single-label or multi-label, as the data is; or retrieval
  embedding: 128  # retrieval: its length; 0 takes the backbone's features as they are

  epochs: 8  # 0 keeps the weights, head and all
  minutes: null  # a time for training, which then sets the epochs, up to four times those above
  seed: 0
  batch_size: 64  # over all devices
  sampler: shuffle  # or balanced (every class equally often), or pk (P classes x K images)
  images_per_class: 4  # pk's K
  start_size: 1  # the images' side in the first epoch, as a share; the last third is at full size
  augment:
    tested: [flip, jitter, crop]  # each is left out if it changes labels; one not listed is used as set
    crop: pad  # center, random_resized, or a shift that fills in black (pad) or a mirror
    padding: 1  # pad, mirror: pixels on each side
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

  # Any of cross_entropy, bce, focal, js, distillation, mimicry, triplet, center, arcface and circle,
  # as in {cross_entropy: {class_weights: balanced}, triplet: {weight: 0.5}}.
  # See docs/training.md.
  losses: {}  # none: the task's own, and distillation if there is a teacher
  label_smoothing: 0.1
  auxiliary_weight: 0.3  # of auxiliary heads, such as GoogLeNet's
  hint_weight: 10  # of learning the features of search.teacher, and again of its feature map

  optimizer: adamw  # adam, momentum, rmsprop or muon
  momentum: 0.9  # momentum, rmsprop, muon
  nesterov: false  # momentum
  betas: [0.9, 0.999]  # adam, adamw, muon
  rho: 0.95  # rmsprop
  epsilon: 1e-8
  lr: 6e-3  # the peak, reached after the warm-up
  relative_lr: false  # lr suits filters whose weights are about 0.1; scale it to this network's
  head_lr: null  # the head's own peak
  warmup: 0.15  # share of all steps
  schedule:  # its rates are shares of the peak
    kind: cosine  # linear, step, piecewise or constant
    start: 0  # of the warm-up
    end: 0  # cosine, linear
    power: 1  # linear
    every: 30  # step: epochs between cuts
    gamma: 0.1  # step, piecewise: what a cut multiplies by
    milestones: []  # piecewise: the epochs of the cuts
    factors: []  # piecewise: the rate after each, in place of gamma
  weight_decay: 0.05
  regularizer: l2  # or l1
  no_decay: [norm, bias, pos_embed, cls_token]  # norm, bias, or parts of names
  freeze: []  # layers, as in [conv1, "layer[12]"]; backbone: all but the head; front: to stride 4
  clip: {norm: null, per_tensor: false}  # of the gradient
  ema: 0  # the decay of a moving average of the weights, which is then the result

  patience: null  # stop after this many evaluations without a better score
  evaluate_every: 1  # epochs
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
  macs: 0.5  # the share of multiply-accumulates to keep
  size_mb: null  # further limits, which must all hold
  latency_ms: null
  precision: int8  # the form that those two refer to; or fp32
  search: uniform  # sensitivity, or anneal: over widths, residual blocks and the image size
  trials: 60  # of anneal
  criterion: reconstruction  # from the data; or fpgm, l1 or l2, from the weights
  multiple: 16  # widths are multiples of this, which the runtime is fast at
  images: 192  # for the criterion, the search and the reconstruction
  reconstruct: true  # fit the kept weights to base's activations, by least squares
  steps: 1  # prune gradually, with the epochs shared among this many cuts
  epochs: 3  # of fine-tuning, with train's other settings; null: as many as base had
  lr: 3e-3
  distillation: 1  # the weight of learning base's outputs
  mimicry: 0  # and its last feature map; 10 suits a pretrained base

quantize:
  max_drop: 0.01  # on val
  method: auto  # minmax, percentile, entropy, layers in float, then qat, until within max_drop
  calibration: data/none  # a folder or archive of unlabelled images, in place of train's
  calibration_images: 256
  weight_bits: 7  # 8 is a little finer, but saturates on x86 processors without VNNI
  epochs: 2  # of qat
  lr: 3e-5

export:
  precision: null  # mark answers as unsure, so that this share of the rest is right on val
  unsure: null  # mark samples that are unlike train's as unsure, at the cost of this share of val
  out_of_scope: data/none  # examples of those, without labels
  runtime: auto  # the fastest that keeps the accuracy; or onnxruntime, openvino or openvino-bf16
  formats: []  # beside ONNX and Paddle Inference: with_resize, triton, ort, ncnn, paddle_lite

benchmark:
  runtimes: null  # those to time beside the bundle's own and onnxruntime; null: all that are installed
  threads: 1  # for the latency that decides
  seconds: 1.0  # per variant for latency, and as much again for throughput
  batch_sizes: [1, 8]  # for throughput
  thread_counts: null  # for throughput; null: `threads`, and all cores

scaling:
  devices: null  # the most to try; null: every GPU or, without one, every core
  seconds: 10  # for each number of devices, with and without mixed precision

# Looks for wrong labels in every split. With no network and `bundle: data/none`, it is off.
review:
  network: null  # a pretrained one whose features judge the labels, such as convnext_tiny
  bundle: results/export/base  # without a network, this one's features do

report:
  goal: fastest  # within max_drop; or most_accurate
  max_drop: 0.01  # as estimated on val
  against: base  # what max_drop is counted from; or best, the most accurate variant
  latency_of: file  # from a file's bytes to the answer; array, from decoded pixels; or network
  max_latency_ms: null  # limits for either goal
  max_size_mb: null
  min_accuracy: null  # of the task's metric, on val
  min_recall: {}  # by class, as in {crack: 0.95}
