# Several labels per image. The task follows from the label file, and needs no setting.
#   python examples/make_collages.py collages
#   paddleline init work --data collages --recipe examples/multi_label.yaml
preprocess: {size: 56}
train:
  epochs: 6
  batch_size: 32
  label_smoothing: 0
  losses: {bce: {weight: 10}, focal: {}}
prune: {epochs: 2}
