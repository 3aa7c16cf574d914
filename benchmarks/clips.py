"""Fights in hockey

One run of `init` and `snakemake --cores 8` with no settings, scored on the 199 test clips. The last
row is the usual TSM, untrained. All are timed in turns in ONNX Runtime, on one thread. The test
split has been scored under earlier defaults too; the present ones were chosen on train's clips,
and on clips from surveillance cameras.
"""

from collections.abc import Iterator

from benchmarks.bench import Row, emptied
from benchmarks.whole_runs import COSTS, against_last, variants
from paddleline.models.export import export_model
from paddleline.tasks.video import TASK
from paddleline.tasks.video.data.params import Preprocessing
from paddleline.tasks.video.data.part import CacheInfo
from paddleline.tasks.video.model.params import TrainParams
from paddleline.tasks.video.model.part import starting_model

FORMATS = {"Top-1": "{:.1%}", **COSTS}


def usual_tsm() -> Row:
    rules = Preprocessing(size=224, frames=8)
    data = CacheInfo(task=TASK, classes=list("ab"), preprocessing=rules)
    model = starting_model(TrainParams(model="tsm-ResNet18"), data)
    network = f"{model.info.architecture}, {rules.size_in_words()}"
    return {"Model": "the usual", "Network": network, "file": export_model(model, emptied("tsm"))}


def measure() -> Iterator[Row]:
    return against_last([*variants("hockey", {"Top-1": "top1"}), usual_tsm()])
