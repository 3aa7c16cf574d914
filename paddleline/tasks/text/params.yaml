# These replace the default file's sections.
prepare:
  task: text
  source: data/none  # a file, a folder or an archive
  labels: data/none  # read in place of the source, if given
  corrections: data/none  # your edited copy of mistakes.csv or suspects.csv, which overlays the labels
  added: data/none  # a folder of further batches, which `paddleline add` fills
  classes: []  # all their names, in the order of the model's outputs; empty: as the data has them
  # How to read the labels. What is null or auto is inferred, and `paddleline check` shows the outcome.
  layout: auto  # table, lines (a label, then the text), fasttext or folders
  split_names: {}  # your own names for splits, as {learn: train, exam: test}
  label_file: null  # within the source; it may be a pattern, as *.csv
  class_names: null  # the file that names the labels' ids, within the source
  encoding: null  # of the files, as cp1251 or shift_jis
  name_encoding: null  # of file names that are not UTF-8; null: as encoding
  delimiter: null  # between a table's columns: a character or tab
  sheet: null  # of an xlsx file
  text_column: null  # a heading, or a number from 1; a pair's two are written [2, 3]
  label_column: null  # several, each of 0 and 1, are written [2, 3] or toxic:threat
  split_column: null  # none: do not look for one
  group_column: null  # a group's texts stay in one split
  label_separator: null  # between the labels in one cell: a character, space or none
  multi_label: null  # whether a text may have several labels, or none
  max_unusable: 0.05  # stop if a larger share of the texts is empty or unreadable
  splits:
    draw: true  # given splits are honoured, and missing ones drawn; false only scores a lone split
    val_share: 0.1
    test_share: null  # null: as val_share, but only where no split is given; 0: never draw one
    folds: 0  # for few samples: train on val too, and score by cross-validation in this many folds
    use_val_as: val  # train, val or test
    use_test_as: test
    seed: 0

preprocess:
  size: 128  # the most tokens of one input; the rest are cut off. `init` fits it to the data.
  typical: 32  # tokens, at which MACs are counted and candidates are timed. Likewise.

# Chooses the encoder, in place of train.model. `init` turns it on for a budget.
search:
  variants: []  # [base] turns it on
  networks: []  # the candidate encoders
  frozen: []  # those of them that are not fine-tuned: a linear head is fitted to their features
  finalists: []  # names for further variants to train beside base
  rivals: 0  # how many of those are other networks within the budget; the rest are ever faster
  plan: data/none  # results/search/base while it is on, which makes train wait for the choice
  sizes: [128]  # the numbers of tokens to try, up to preprocess.size
  images: 1000  # texts, on which the candidates are ranked
  teacher: null  # the encoder that labels the next
  teacher_reads: train.device  # the settings that the teacher depends on: train, if it is fine-tuned
  unlabelled: data/none  # a table, a file of lines or a folder, of more texts of the same classes
  timings: data/none  # a kit's, from the device that will run the model; data/none: this machine's
  speedup: null
  minutes: null  # a rough time for the whole run, which sets the epochs; null: train.epochs

train:
  model: minilm-l6  # see docs/text.md; or any Hugging Face name, as google-bert/bert-base-cased
  model_options: {}  # dropout
  code: data/none  # text runs no code of your own
  weights: data/none  # in place of model: a folder of Hugging Face's files, or an earlier model or bundle
  teacher:
    weights: data/none  # text takes none, except when it is pruned
  solve_head: 4000  # first fit the head in closed form, to this many texts. `init` sets 0 for a few classes.

  epochs: 4  # `init` fits them to the data
  minutes: null  # a time for training, which then sets the epochs, up to four times those above
  seed: 0
  batch_size: 32  # over all devices
  label_smoothing: 0.05

  optimizer: adamw  # adam, momentum, rmsprop or muon
  betas: [0.9, 0.99]  # adam, adamw, muon
  epsilon: 1e-8
  lr: 1.5e-4  # the peak, after the warm-up; `init` lowers it for a few classes. For an encoder wider than 384, it is scaled down.
  head_lr: 1e-3  # the head's own peak
  warmup: 0.1  # share of all steps
  schedule:  # its rates are shares of the peak
    kind: linear  # cosine, step, piecewise or constant
  weight_decay: 0.01
  no_decay: [norm, bias]  # norm, bias, or parts of names
  freeze: [encoder.words]  # layers; backbone: all but the head. `init` may set none for a few classes.
  clip: {norm: null, per_tensor: false}  # of the gradient
  ema: 0  # the decay of a moving average of the weights, which is then the result

  patience: null  # stop after this many evaluations without a better score
  evaluate_every: 1  # epochs
  save_every: 1  # epochs between checkpoints

  device: auto  # cpu or gpu
  processes: auto  # on each host; auto: one per visible GPU, or one on a CPU
  hosts: 1  # see docs/devices.md
  accumulate: 1  # save memory: take each batch in this many parts
  amp: none  # on a GPU: fp16 or bf16
  kernels: auto  # on a CPU: auto (oneDNN, in bf16 where the processor has it), fp32 or stock

prune:
  macs: 0.5  # the share of multiply-accumulates to keep
  layers: null  # the share to keep; null: the root of macs
  heads: null  # likewise. The feed-forward layers then narrow until the budget is met.
  vocabulary: 16000  # the commonest tokens to keep, beside those of train; null: all
  size_mb: null  # further limits, which must all hold
  latency_ms: null
  precision: int8  # the form that those two refer to; or fp32
  search: uniform  # or sensitivity
  criterion: reconstruction  # from the data; or fpgm, l1 or l2, from the weights
  multiple: 64  # widths are multiples of this, which the runtime is fast at
  images: 192  # texts, for the criterion, the search and the reconstruction
  reconstruct: true  # fit the kept weights to base's activations, by least squares
  steps: 1  # prune gradually, with the epochs shared among this many cuts
  epochs: null  # of fine-tuning, with train's other settings; null: as many as base had
  lr: 2e-4
  distillation: 1  # the weight of learning base's outputs
  mimicry: 3  # and its last layer's states

# A tiny classifier that base teaches. `branches.prune` names this section, as it does `prune`.
distill:
  student: cnn  # bag, which ignores the order of words; or gru
  hidden: 384  # the width of its layers
  vocabulary: 16000  # the commonest tokens to keep, beside those of train; null: all
  copies: null  # altered ones of each text; null: as many as base had epochs
  epochs: 3  # over the texts and all their copies
  lr: 2e-3
  mimicry: 10  # the weight of learning base's features, beside its outputs
