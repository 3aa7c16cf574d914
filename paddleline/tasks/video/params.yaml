# These replace the default file's sections.
prepare:
  task: video
  source: data/none  # a folder or an archive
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
  size: [192, 256]  # of a frame: its side, or [height, width]. `init` fits it to the data.
  frames: 8  # that the model is given, spread over the clip
  stored: 16  # frames of each clip in the cache, from which training draws
  seconds: 2  # of a usual clip. `predict` divides a long video into such windows. `init` fits it.
  fit: crop  # stretch, which resizes both sides; or letterbox, which adds bars and loses nothing
  backend: fast  # decodes only the frames that are needed, and resizes by halving; or opencv, or pil
  interpolation: bilinear  # nearest, bicubic, lanczos or area
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  value_range: auto  # the values for black and white in 16-bit or float images, as [0, 4095]
  tone_map: true  # HDR footage, to what an ordinary screen shows
  by_time: true  # frames are spread evenly over a clip's time; false: over its frames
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
  teacher: null  # the backbone of a model that is fine-tuned first, and labels the unlabelled samples
  teacher_reads: train.device  # the settings that the teacher depends on: train, if it is fine-tuned
  unlabelled: data/none  # a folder or archive of more clips, without labels
  timings: data/none  # a kit's, from the device that will run the model; data/none: this machine's
  speedup: null
  minutes: null  # a rough time for the whole run, which sets the epochs; null: train.epochs

train:
  model: tsm  # tsn or nextvlad. A backbone may follow: tsm-ResNet18.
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
  minutes: null  # a time for training, which then sets the epochs, up to four times those above
  seed: 0
  batch_size: 8  # clips, over all devices
  augment:
    tested: [flip, jitter, crop]  # each is left out if it changes labels; one not listed is used as set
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
  head_lr: 2e-3  # the peak of all that is not pretrained
  warmup: 0.1  # share of all steps
  schedule:  # its rates are shares of the peak
    kind: cosine  # linear, step, piecewise or constant
    start: 0  # of the warm-up
    end: 0.02  # cosine, linear
  weight_decay: 0.05
  no_decay: [norm, bias]  # norm, bias, or parts of names
  freeze: [front]  # layers; backbone: all of it; front: the backbone, to stride 4
  clip: {norm: null, per_tensor: false}  # of the gradient
  ema: 0.98  # the decay of a moving average of the weights, which is then the result

  patience: null  # stop after this many evaluations without a better score
  evaluate_every: 5  # epochs
  save_every: 1  # epochs between checkpoints

  device: auto  # cpu or gpu
  processes: auto  # on each host; auto: one per visible GPU, or one on a CPU
  hosts: 1  # see docs/devices.md
  sync_batch_norm: false  # across GPUs
  accumulate: 1  # save memory: take each batch in this many parts
  recompute: false  # save memory: compute activations again in the backward pass
  amp: none  # on a GPU: fp16 or bf16
  kernels: auto  # on a CPU: auto (oneDNN, in bf16 where the processor has it), fp32 or stock
