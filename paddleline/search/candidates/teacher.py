"""Fine-tunes the teacher on the labelled samples, so that it can label the others."""

import math
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from paddleline.console import headline, progress
from paddleline.data.cache import Cache, data_part
from paddleline.deploy.packing import pack_bundle
from paddleline.deploy.params import ExportParams
from paddleline.deploy.predictor import Predictor
from paddleline.models.export import export_model
from paddleline.models.metric import metric_of
from paddleline.models.storage import load_model
from paddleline.sources.manifest import Manifest
from paddleline.sources.unlabelled import each_sample, new_samples
from paddleline.threads import thread_limit
from paddleline.training.params import BaseTeacherParams, BaseTrainParams
from paddleline.training.whole_run import train_model


def teach_by_labels(
    train: Any, preprocess: Any, data: Cache, manifest: Manifest, unlabelled: Path, out: Path
) -> dict[str, Any]:
    """Write a train split with the unlabelled samples added. `train` describes the teacher."""
    part = data_part(data.info.task)
    pack = partial(part.pack, preprocess.with_found(manifest.found), "train")
    known = {sample.digest for sample in manifest.samples}
    records = new_samples(unlabelled, "search.unlabelled", part.files, known, pack)
    given = {}
    with TemporaryDirectory() as scratch:
        teacher = _trained(train, data, Path(scratch))
        with progress("labelling", len(records)) as advance:
            for digest, file in each_sample(unlabelled, part.files, records):
                given[digest] = _pseudo_label(teacher, file)
                advance()
    own = [sample.labels for sample in manifest.of_split("train")]
    data.train.extended({digest: records[digest] for digest in given}, out / "train")
    part.write_targets([*own, *given.values()], out / "train")

    metric = metric_of(data.info.task)
    score = metric.unit.text(teacher.bundle.val[metric.name])
    headline(f"{train.model} reaches {score} {metric.name}, and labels {len(given):,} more")
    growth = 1 + len(given) / len(own)
    # As the recipes have it, four times the samples take twice the time.
    epochs = math.ceil(train.epochs / math.sqrt(growth))
    return {"samples": round(growth * len(data.train)), "epochs": epochs}


def _trained(train: BaseTrainParams, data: Cache, scratch: Path) -> Predictor:
    """As a bundle, whose thresholds are tuned on val."""
    folder, bundle = scratch / "teacher", scratch / "bundle"
    untaught = train.model_copy(update={"teacher": BaseTeacherParams()})
    train_model(untaught, data, folder, scratch / "curves")
    model = load_model(folder)
    bundle.mkdir()
    export_model(model, bundle)
    pack_bundle(bundle, model.info, data.val, ExportParams(runtime="onnxruntime"), folder, [])
    return Predictor(bundle, thread_limit())


def _pseudo_label(teacher: Predictor, file: bytes) -> Any:
    samples = [teacher.encode(file)]
    outputs = teacher.run(samples)
    (context,) = teacher.finished(outputs, samples)
    return teacher.part.pseudo_label(outputs, context, teacher.info)
