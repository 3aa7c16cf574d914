"""Calls as the first release took them. The old import paths are the point here."""

from functools import partial

import numpy as np
from samples import colour_dataset


def test_a_program_of_the_first_release_trains_and_scores(tmp_path):
    from paddleline.config.prepare import SplitParams
    from paddleline.config.preprocess import Preprocessing
    from paddleline.config.train import TrainParams
    from paddleline.data.audit import audit_dataset
    from paddleline.data.locate import open_dataset
    from paddleline.data.manifest import Manifest
    from paddleline.data.packing import build_cache
    from paddleline.tasks.registry import TASKS, task_for
    from paddleline.training.start import starting_model

    from paddleline.data.cache import open_cache
    from paddleline.data.loader import TrainingLoader
    from paddleline.training.fit import fit
    from paddleline.training.loop import predict

    source, labels = open_dataset(colour_dataset(tmp_path / "photos"), None)
    audit = audit_dataset(source, labels, SplitParams(), 0)
    manifest = Manifest(task_for(audit.multi_label), audit.classes, list(audit.samples()))
    build_cache(manifest, source, Preprocessing(size=16), 95, tmp_path / "cache", tmp_path / "memo")
    data = open_cache(tmp_path / "cache")
    params = TrainParams(epochs=5, batch_size=8)
    model = starting_model(params, data.info)
    fit(model, data, params.fit)

    task = TASKS[model.info.task]
    assert task.evaluate(predict(model, data.val), data.val.labels, model.info)["top1"] > 0.9
    to_targets = partial(task.targets, classes=4)
    loader = TrainingLoader(data.train, data.info.preprocessing, params, to_targets, 1)
    images, targets = next(loader.epoch(1))
    assert (images.shape, images.dtype, targets.shape) == ((8, 16, 16, 3), np.uint8, (8, 4))
