# These replace the default file's sections.
prepare:
  task: detection
  source: data/none  # a folder or an archive
  labels: data/none  # a label file, or a folder of them; without, they are found in the source
  corrections: data/none  # your edited copy of mistakes.csv or suspects.csv, which overlays the labels
  added: data/none  # a folder of further batches, which `paddleline add` fills
  classes: []  # all their names, in the order of the model's ids; empty: as the data has them
  # How to read the labels. What is null or auto is inferred, and `paddleline check` shows the outcome.
  layout: auto  # coco, voc, yolo, table, label_studio, cvat, labelme, jingling, create_ml, keras, lines or wider
  unlisted: auto  # what images without a label file or a row are: background or unlabelled
  split_names: {}  # your own names for splits, as {learn: train, exam: test}
  label_file: null  # within the source; it may be a pattern, as annotations/instances_*.json
  class_names: null  # YOLO's file of class names, within the source
  encoding: null  # of label files, as cp1251 or shift_jis
  name_encoding: null  # of file names that are not UTF-8; null: as encoding
  box_format: auto  # of a table's four numbers: xyxy, xywh or cxcywh
  delimiter: null  # between a table's columns: a character, tab or space
  sheet: null  # of an xlsx file
  image_column: null  # a heading, or a number from 1
  label_column: null
  split_column: null  # none: do not look for one
  group_column: null  # a group's images stay in one split
  max_unusable: 0.05  # stop if a larger share of the images is missing or unreadable
  splits:
    draw: true  # given splits are honoured, and missing ones drawn; false only scores a lone split
    val_share: 0.15
    test_share: null  # null: as val_share, but only where no split is given; 0: never draw one
    use_val_as: val  # train, val or test
    use_test_as: test
    seed: 0

preprocess:
  size: 416  # the side of the input, or [height, width], in multiples of 32. `init` fits it to the data.
  fit: letterbox  # which adds bars; or stretch
  backend: fast  # resizes by halving, which spares a JPEG most of its decoding; or opencv, or pil
  interpolation: bilinear  # nearest, bicubic, lanczos or area
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  value_range: auto  # the values for black and white in 16-bit or float images, as [0, 4095]
  jpeg_quality: 95  # of cached training photos; null stores raw pixels

# Chooses the backbone and the image size of the light detector. `--recipe search` turns it on.
search:
  variants: []  # [base] turns it on
  networks: []  # the candidate backbones (see `paddleline models`), or PP-PicoDets, as pp_picodet-PPLCNet_x0_75
  finalists: []  # names for further variants to train beside base
  rivals: 0  # how many of those are other networks within the budget; the rest are ever faster
  plan: data/none  # results/search/base while it is on, which makes train wait for the choice
  sizes: [256, 320, 416]  # the images' shorter sides to try, up to that of preprocess.size
  images: 96  # on which the candidates are ranked
  teacher: null  # the backbone of a model that is fine-tuned first, and labels the unlabelled samples
  teacher_reads: train.device  # the settings that the teacher depends on: train, if it is fine-tuned
  unlabelled: data/none  # a folder or archive of more images, without labels
  timings: data/none  # a kit's, from the device that will run the model; data/none: this machine's
  speedup: null
  minutes: null  # a rough time for the whole run, which sets the epochs; null: train.epochs

train:
  # light, picodet, pp_picodet, retinanet, yolov3, ssd, faster_rcnn or cascade_rcnn. A backbone may follow: ssd-ResNet18.
  model: light
  model_options: {}  # such as width; for a ResNet also deformable: true
  code: data/none  # detection runs no code of your own
  pretrained: null  # the backbone's weights. null: its usual ones; a Hugging Face name; false: none
  use_ssld: false  # PaddleClas's distilled weights
  weights: data/none  # or local ones, of a classifier; or an earlier detector or its bundle
  teacher:
    weights: data/none  # an earlier detector of the same family, size and classes
  max_boxes: null  # for one image; null: 100, or more where the data's images are fuller
  nms_iou: 0.6  # a box is dropped if a surer one of its class overlaps it more

  epochs: 40  # `init` fits them to the data
  minutes: null  # a time for training, which then sets the epochs, up to four times those above
  seed: 0
  batch_size: 8  # over all devices
  augment:
    tested: [flip, jitter, crop]  # each is left out if it changes labels; one not listed is used as set
    flip: 0.5  # chance of a horizontal flip
    vertical_flip: 0
    scale: [0.65, 1.5]  # of the image, against its size in prediction
    stretch: 0.15  # the most by which its proportions change
    mosaic: 0.75  # chance that a view is made of four images
    calm: 0.2  # the share of the epochs, at the end, with no mosaic and milder scales
    jitter: {brightness: 0.25, contrast: 0.2, saturation: 0.3, hue: 0}
  label_weight: 1  # of the family's own losses
  distillation: 1  # the weight of learning a teacher's boxes and scores

  optimizer: adamw  # adam, momentum, rmsprop or muon
  momentum: 0.9  # momentum, rmsprop, muon
  nesterov: false  # momentum
  betas: [0.9, 0.99]  # adam, adamw, muon
  rho: 0.95  # rmsprop
  epsilon: 1e-8
  lr: 1e-3  # the backbone's peak, reached after the warm-up
  relative_lr: true  # lr suits filters whose weights are about 0.1; scale it to this network's
  head_lr: 4e-3  # the peak of the neck and the head
  warmup: 0.05  # share of all steps
  schedule:  # its rates are shares of the peak
    kind: cosine  # linear, step, piecewise or constant
    start: 0  # of the warm-up
    end: 0.02  # cosine, linear
  weight_decay: 0.05
  no_decay: [norm, bias]  # norm, bias, or parts of names
  freeze: [front]  # layers; backbone: all of it; front: the backbone, to stride 4
  clip: {norm: null, per_tensor: false}  # of the gradient
  ema: 0.99  # the decay of a moving average of the weights, which is then the result

  patience: null  # stop after this many evaluations without a better score
  evaluate_every: 10  # epochs
  save_every: 1  # epochs between checkpoints

  device: auto  # cpu or gpu
  processes: auto  # on each host; auto: one per visible GPU, or one on a CPU
  hosts: 1  # see docs/devices.md
  sync_batch_norm: false  # across GPUs
  accumulate: 1  # save memory: take each batch in this many parts
  recompute: false  # save memory: compute activations again in the backward pass
  amp: none  # on a GPU: fp16 or bf16
  kernels: auto  # on a CPU: auto (oneDNN, in bf16 where the processor has it), fp32 or stock
