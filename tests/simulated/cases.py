"""Every task, family and loss that has a step of its own."""

import numpy as np

from paddleline.data.cache import Batch
from paddleline.data.loader import Loader
from paddleline.tasks.detection.data.objects import PADDING
from paddleline.training.part import model_part
from paddleline.vision.images.masks import IGNORE
from paddleline.workspace.trial import Trial

BACKBONE = "mobilenetv3_small_100"
DETECTORS = ("picodet", "retinanet", "ssd", "yolov3", "faster_rcnn", "cascade_rcnn")
CASES = {
    "classification": ("classification", {"train.ema": 0.9, "train.clip.norm": 1}),
    "retrieval": ("classification", {"train.task": "retrieval"}),
    "triplet": ("classification", {"train.task": "retrieval", "train.losses": {"triplet": {}}}),
    "detection": ("detection", {}),
    **{name: ("detection", {"train.model": f"{name}-{BACKBONE}"}) for name in DETECTORS},
    "instances": ("instances", {}),
    "segmentation": ("segmentation", {}),
    "hard_pixels": ("segmentation", {"train.hard_pixels": 0.3, "train.dice": 1}),
    "video": ("video", {}),
    "text": ("text", {"train.mimicry": 1}),
    "tagging": ("tagging", {"train.mimicry": 1}),
    "image_to_image": ("image_to_image", {}),
    "pix2pix": ("image_to_image", {"train.model": "pix2pix", "train.model_options": {"width": 4}}),
    "generation": ("generation", {}),
}
GANS = ("pix2pix", "generation")
TASKS = sorted({task for task, _ in CASES.values()})
BATCH_SIZE = 7  # which no number of parts divides


def trial_of(case, folder):
    task, settings = CASES[case]
    return Trial.of(task, folder / case, settings)


def objective_of(run):
    """With a teacher that disagrees."""
    random = np.random.default_rng(0)
    weights = run.model.weights()
    teacher = run.model.with_weights(
        {
            key: own * random.uniform(0.8, 1.2, own.shape).astype("f4")
            for key, own in weights.items()
        }
    )
    if getattr(getattr(run.params, "losses", None), "triplet", None):  # its losses are all named
        teacher = None
    if run.model.info.architecture in ("pix2pix", "cgan"):  # a teacher would replace the critic
        teacher = None
    return model_part(run.model.info.task).objective(run.model, run.params, run.data, teacher)


def first_batch(run, rank=0, size=1):
    """Its last three samples have nothing labelled, so the last of several ranks has none."""
    params = run.params.model_copy(update={"batch_size": BATCH_SIZE})
    loader = Loader(run.data.train, run.model.info.preprocessing, params, 1, (rank, size))
    inputs, targets = next(loader.epoch(1))
    is_blank = np.array_split(range(BATCH_SIZE), size)[rank] >= BATCH_SIZE - 3
    blanks = {"judged": False, "regions": 0, "classes": PADDING if "boxes" in targets else IGNORE}
    for name in blanks.keys() & targets.keys():
        targets[name][is_blank] = blanks[name]
    return Batch(inputs, targets)
