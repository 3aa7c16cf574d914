"""Score a bundle as it will be used: in its runtime, from image files."""

from pathlib import Path
from typing import Any

from safetensors.numpy import save_file

from paddleline.data.cache import open_originals
from paddleline.deploy.predictor import Predictor
from paddleline.stored import write_json
from paddleline.tasks.registry import TASKS
from paddleline.threads import thread_limit


def run(bundle: Path, originals: Path, out: Path, out_outputs: Path) -> None:
    predictor = Predictor(bundle, thread_limit())
    task, outputs = TASKS[predictor.info.task], {}
    result: dict[str, Any] = {"metric": task.metric}
    for name, split in open_originals(originals).items():
        outputs[name] = logits = predictor.logits(map(split.file, range(len(split))))
        result[name] = task.evaluate(logits, split.labels, predictor.info)
        result[name]["images"] = task.image_scores(logits, split.labels).tolist()
        if name == "val":  # for the verdict
            soft_scores = task.soft_scores(logits, split.labels, predictor.info)
            result |= {"soft_scores": soft_scores.tolist(), "guessing": task.guessing(split.labels)}
    write_json(out, result)
    save_file(outputs, out_outputs)
