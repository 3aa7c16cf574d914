"""A task's smallest run: made-up files, read and packed as a user's are, and a model for them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paddleline.config.tasks import has_module, task_folders, task_module
from paddleline.data.cache import Cache, open_cache
from paddleline.labels.part import labels_part
from paddleline.models.model import Model
from paddleline.sources.packing import pack_cache, source_of
from paddleline.training.devices import use_device
from paddleline.training.loop import Run
from paddleline.training.params import BaseFitParams, fit_params_of
from paddleline.training.part import model_part
from paddleline.workspace.params import parse_params
from paddleline.workspace.recipes import Settings
from paddleline.workspace.template import default_params_with

_BRIEFLY = {
    "train.epochs": 3,
    "train.batch_size": 8,
    "train.lr": 1e-3,
    "train.head_lr": 1e-3,
    "train.processes": 1,
    "train.kernels": "fp32",
}


def tasks_with_trials() -> list[str]:
    return [task for task in task_folders() if has_module(task, "trial")]


def trial_settings(task: str, folder: Path) -> Settings:
    """Write the task's files into `folder`, and return the settings that train on them."""
    source = folder / "data"
    source.mkdir(parents=True)
    own: Settings = task_module(task, "trial").write_trial(source)
    return _BRIEFLY | own | {"prepare.task": task, "prepare.source": str(source)}


@dataclass(frozen=True)
class Trial:
    data: Cache
    start: Model
    params: BaseFitParams

    @classmethod
    def of(cls, task: str, folder: Path, settings: Settings | None = None) -> "Trial":
        use_device("cpu")  # each device would draw other first weights
        document = default_params_with(trial_settings(task, folder) | (settings or {}))
        sections: Any = parse_params(document)
        prepare, labels = sections["prepare"], labels_part(task)
        manifest, _ = labels.prepared(labels.audit(prepare, None), prepare)
        source = source_of(manifest, prepare.source)
        pack_cache(manifest, source, sections["preprocess"], folder / "cache", folder / "memo")
        data = open_cache(folder / "cache")
        start, _ = model_part(data.info.task).start(sections["train"], data)
        return cls(data, start, fit_params_of(sections["train"], start.info.task))

    @property
    def statistics(self) -> tuple[str, ...]:
        """The `train.freeze` that holds any batch norm's statistics."""
        return ("*._mean",) if any(key.endswith("._mean") for key in self.start.layout) else ()

    def new_run(self, **changes: object) -> Run:
        """With a copy of the starting model, on the default device."""
        model = self.start.with_weights(self.start.weights())
        return Run(model, self.data, self.params.model_copy(update=changes))
