# Change a setting, and only the stages that read it run again. Paddleline's docs/params.md lists
# more that you can add. Shares are fractions: 0.01 is one point. data/none stands for "no file".
format_version: 1

report:
  goal: fastest # `fastest` within max_drop, or `most_accurate` within the limits.
  max_drop: 5 # How much worse the recommended variant may score on val, in the metric's unit.
  max_latency_ms: null # The most that one answer may take.
  max_size_mb: null # The most that the model's file may weigh.
  min_accuracy: null # The worst score on val that will do.
  latency_of: file # Where the clock starts: at a file's bytes, decoded pixels or the network's input.

prepare:
  task: generation # `init` recognises it from the data.
  source: data/samples # The samples: a folder, an archive or, for texts, a file.
  labels: data/none # A label file or a folder of them, if they are not in the source.
  corrections: data/none # Your edited copy of mistakes.csv or suspects.csv, which overrides the labels.
  added: data/none # A folder of further batches, which `paddleline add` fills.

preprocess:
  size: 16 # The side of the images that are made.

train:
  model: cgan # dcgan, or cgan for images of a chosen class.
  weights: data/none # Local weights to start from, or an earlier model or bundle.
  epochs: 25 # Passes over the training split. 0 keeps the starting weights.
  minutes: null # A time for training, which then sets the epochs, up to four times `epochs`.
  batch_size: 16 # Samples in one step, over all devices.
  lr: 1e-3 # The peak learning rate, reached after the warm-up.
  seed: 0 # Seeds the first weights, the order of the samples and augmentation.
  device: auto # cpu, gpu, or any other kind that Paddle has, such as xpu or npu.
  code: data/none # The file or folder of a network of your own.
  teacher:
    weights: data/none # An earlier model to distil from.
  adapt: [lr, amp] # What a probe may change on an accelerator, so remove a key to keep your own value.
  classification: 3 # The weight of the critic's loss in telling classes, domains or attributes.
  betas: [0.5, 0.99] # The decay rates of the moments, for adam, adamw and muon.
  warmup: 0.03 # The share of all steps over which the rate rises.
  schedule:
    kind: linear # The shape of the curve.
    power: 0.5 # The exponent, for linear.
  weight_decay: 0
  ema: 0.995 # The decay of a moving average of the weights, which is then the result.
  critic_augment: [shift, cutout] # Differentiable augmentation of all that the critic sees: colour, shift, cutout and noise.
  evaluate_every: 3 # Epochs between evaluations on val.
  save_every: 1 # Epochs between checkpoints.
  model_options: {width: 16} # Further arguments for the network.

prune:
  macs: 0.5 # The share of base's multiply-accumulates to keep.
  lr: 2e-3 # The peak learning rate of fine-tuning.
  multiple: 8 # Widths are multiples of this, which runtimes are fast at.
  epochs: 4 # Epochs of fine-tuning, with train's other settings.

quantize:
  max_drop: 5 # How much worse INT8 may score on val, in the metric's unit.
  method: minmax # `auto` tries ever slower methods until one is within max_drop.
  calibration: data/none # Unlabelled samples to calibrate on, in place of train's.

export:
  runtime: onnxruntime # `auto` is the fastest that keeps the accuracy.
  formats: [] # Further formats, beside ONNX and Paddle Inference.
  out_of_scope: data/none # Unlabelled examples of what `unsure` should catch.

branches:
  prune: {pruned: prune} # Each pruned variant, and the section that holds its budget.
  quantize: [pruned] # The variants to quantize.
  export: [base, pruned, pruned-int8] # The variants to bundle, measure and report.
  scaling: [] # Float variants whose training to time on 1 to N devices.

search:
  variants: [] # `[base]` turns the search on.
  networks: [] # The candidate networks.
  frozen: [] # The candidates that get a linear probe, and are not fine-tuned.
  sizes: [] # The input sizes to try: an image's shorter side, frames or tokens.
  finalists: [] # Names for further variants to train beside base.
  images: 1000 # How many samples the candidates are ranked on.
  teacher: null # The network that the finalists learn from, and that labels unlabelled samples.
  unlabelled: data/none # More samples, without labels.
  timings: data/none # A kit's timings, from the device that will run the model.

review:
  bundle: data/none # The bundle whose features judge the labels, if no `network` is named.

benchmark:
  threads: 1 # The threads of the latency that is judged.
  seconds: 0.01 # Time to spend on each variant's latency, and again on its throughput.
  runtimes: [] # Those to time beside the bundle's own and onnxruntime.

profile: {}

scaling: {}
