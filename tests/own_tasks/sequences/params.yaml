# These replace the default file's sections.
prepare: {task: sequences, source: data/none, labels: data/none, corrections: data/none}

preprocess:
  size: 12  # digits; the rest are dropped

search: {variants: [], networks: [], finalists: [], plan: data/none, sizes: [], images: 100, teacher: null, unlabelled: data/none}

train:
  model: wide
  code: data/none
  weights: data/none
  teacher: {weights: data/none}
  epochs: 10
  batch_size: 16
  device: auto
