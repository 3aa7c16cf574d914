"""Score a bundle as it will be used: in its runtime, from files."""

from pathlib import Path

from safetensors.numpy import save_file

from paddleline.config.stored import write_json
from paddleline.console import headline
from paddleline.data.cache import open_originals
from paddleline.deploy.predictor import Predictor
from paddleline.measure.evaluation import evaluate_bundle
from paddleline.models.metric import metric_of
from paddleline.models.optimism import read_optimism
from paddleline.threads import thread_limit


def run(bundle: Path, model_dir: Path, originals: Path, out: Path) -> None:
    predictor = Predictor(bundle, thread_limit())
    splits = open_originals(originals, predictor.info.task)
    splits["val"].optimism = read_optimism(model_dir)
    figures, outputs = evaluate_bundle(predictor, splits)
    write_json(out, figures)
    metric = metric_of(predictor.info.task)
    scores = [f"{metric.unit.text(figures[split][metric.name])} on {split}" for split in splits]
    headline(f"{metric.name} {', '.join(scores)}")
    save_file(outputs, out.with_suffix(".safetensors"))
