# Change a setting, and only the stages that read it run again. Paddleline's docs/params.md lists
# more that you can add. Shares are fractions: 0.01 is one point. data/none stands for "no file".
format_version: 1

report:
  goal: fastest # `fastest` within max_drop, or `most_accurate` within the limits.
  max_drop: 0.01 # How much worse the recommended variant may score on val, in the metric's unit.
  max_latency_ms: null # The most that one answer may take.
  max_size_mb: null # The most that the model's file may weigh.
  min_accuracy: null # The worst score on val that will do.
  latency_of: file # Where the clock starts: at a file's bytes, decoded pixels or the network's input.

prepare:
  task: classification # `init` recognises it from the data.
  source: data/fashion-mnist.tar.gz # The samples: a folder, an archive or, for texts, a file.
  labels: data/none # A label file or a folder of them, if they are not in the source.
  corrections: data/none # Your edited copy of mistakes.csv or suspects.csv, which overrides the labels.
  added: data/none # A folder of further batches, which `paddleline add` fills.

preprocess:
  size: 28 # The side of the model's input, or `[height, width]`.

train:
  model: ResNet8 # One of `paddleline models`, or your own as `module:Layer`.
  weights: data/none # An earlier model to distil from.
  epochs: 8 # Passes over the training split. 0 keeps the starting weights.
  minutes: null # A time for training, which then sets the epochs, up to four times `epochs`.
  batch_size: 64 # Samples in one step, over all devices.
  lr: 0.006 # The peak learning rate, reached after the warm-up.
  seed: 0 # Seeds the first weights, the order of the samples and augmentation.
  device: auto # cpu, gpu, or any other kind that Paddle has, such as xpu or npu.
  code: data/none # The file or folder of a network of your own.
  teacher:
    weights: data/none # An earlier model to distil from.
  adapt: [batch_size, lr, epochs, amp] # What a probe may change on an accelerator, so remove a key to keep your own value.

prune:
  macs: 0.5 # The share of base's multiply-accumulates to keep.

quantize:
  max_drop: 0.01 # How much worse INT8 may score on val, in the metric's unit.
  method: auto # `auto` tries ever slower methods until one is within max_drop.
  calibration: data/none # Unlabelled samples to calibrate on, in place of train's.

export:
  runtime: auto # `auto` is the fastest that keeps the accuracy.
  formats: [] # Further formats, beside ONNX and Paddle Inference.
  out_of_scope: data/none # Unlabelled examples of what `unsure` should catch.

branches:
  prune: {pruned: prune} # Each pruned variant, and the section that holds its budget.
  quantize: [base, pruned] # The variants to quantize.
  export: [base, pruned, base-int8, pruned-int8] # The variants to bundle, measure and report.
  scaling: [] # Float variants whose training to time on 1 to N devices.

search:
  variants: [] # `[base]` turns the search on.
  networks: [] # The candidate networks.
  frozen: [] # The candidates that get a linear probe, and are not fine-tuned.
  sizes: [96, 128, 160, 192] # The input sizes to try: an image's shorter side, frames or tokens.
  finalists: [] # Names for further variants to train beside base.
  images: 1000 # How many samples the candidates are ranked on.
  teacher: convnext_tiny # The network that the finalists learn from, and that labels unlabelled samples.
  unlabelled: data/none # More samples, without labels.
  timings: data/none # A kit's timings, from the device that will run the model.

review:
  bundle: results/export/base # The bundle whose features judge the labels, if no `network` is named.

benchmark:
  threads: 1 # The threads of the latency that is judged.

profile: {}

scaling: {}
