"""Score a bundle as it will be used: in its runtime, from files."""

from pathlib import Path

from safetensors.numpy import save_file

from paddleline.config.stored import write_json
from paddleline.data.cache import open_originals
from paddleline.deploy.predictor import Predictor
from paddleline.measure.evaluation import evaluate_bundle
from paddleline.threads import thread_limit


def run(bundle: Path, originals: Path, out: Path, out_outputs: Path) -> None:
    predictor = Predictor(bundle, thread_limit())
    figures, outputs = evaluate_bundle(predictor, open_originals(originals, predictor.info.task))
    write_json(out, figures)
    save_file(outputs, out_outputs)
