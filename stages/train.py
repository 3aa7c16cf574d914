"""Train the base model, and keep its best epoch."""

from pathlib import Path

from paddleline.config.train import TrainParams
from paddleline.data.cache import open_cache
from paddleline.models.classifier import Classifier
from paddleline.models.info import ModelInfo
from paddleline.models.pretrained import load_pretrained
from paddleline.models.storage import save_model
from paddleline.tasks.registry import TASKS
from paddleline.training.curves import curves
from paddleline.training.devices import use_device
from paddleline.training.loop import fit
from paddleline.training.recipe import write_recipe


def run(params: TrainParams, cache_dir: Path, out: Path, out_curves: Path) -> None:
    use_device(params.device)
    data = open_cache(cache_dir)
    model = Classifier(ModelInfo(architecture=params.model, **dict(data.info)), params.seed)
    if params.initial_weights:
        load_pretrained(model, params.initial_weights, keep_head=params.epochs == 0)
    with curves(out_curves, TASKS[data.info.task].metric) as record:
        fit(model, data, params.fit, [record])
    save_model(model, out)
    write_recipe(params.fit, out)
