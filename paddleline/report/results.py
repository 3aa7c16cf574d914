"""Where a run's results lie, and what the report reads of them."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from paddleline.config.branches import BASE, INT8_SUFFIX
from paddleline.config.stored import read_json
from paddleline.data.cache import open_originals
from paddleline.deploy.bundle import Bundle, open_bundle
from paddleline.labels.doubts import Doubt, read_doubts
from paddleline.measure.evaluation import Scored
from paddleline.models.info import HISTORY_FILE
from paddleline.report.summary import Variant
from paddleline.sources.manifest import read_manifest
from paddleline.training.augmentation import AUGMENTATION_FILE, Augmentation


class Results:
    def __init__(self, root: Path) -> None:
        self.prepared = root / "prepare"
        self.preprocessed = root / "preprocess"
        self.models = root / "models"
        self.bundles = root / "export"
        self.evaluations = root / "evaluate"
        self.benchmarks = root / "benchmark"
        self.reviewed = root / "review"

    def variant(self, name: str) -> Variant:
        evaluation = read_json(self.evaluations / f"{name}.json")
        return Variant(self.bundles / name, evaluation, read_json(self.benchmarks / f"{name}.json"))

    def bundle(self, name: str) -> Bundle:
        return open_bundle(self.bundles / name)

    def outputs(self, name: str, split: str, output: str | None = None) -> np.ndarray:
        """A variant's raw output on a split: the first, unless a later one is named."""
        stored = load_file(self.evaluations / f"{name}.safetensors")
        return stored[f"{split}/{output}" if output else split]

    def scored(self, name: str, split: str) -> Scored:
        info = self.bundle(name).model
        first, *others = info.whole_outputs or info.outputs
        outputs = {first: self.outputs(name, split)}
        outputs |= {output: self.outputs(name, split, output) for output in others}
        files = self.file_names[split]
        return Scored(self.bundles / name, info, split, self.held_out[split], files, outputs)

    def suspects(self) -> list[Doubt] | None:
        """None if no review ran."""
        has_run = read_json(self.reviewed / "review.json")["ran"]
        return read_doubts(self.reviewed / "suspects.csv") if has_run else None

    def augmentation(self, name: str) -> list[str]:
        """What was chosen for the trained model that this variant comes from."""
        for trained in (name.removesuffix(INT8_SUFFIX), BASE):
            file = self.models / trained / AUGMENTATION_FILE
            if file.exists():
                return list(Augmentation(**read_json(file)).sentences())
        return []

    def accounts(self, names: list[str], kind: str) -> dict[str, Any]:
        """What `pruning` or `quantization` did to each variant."""
        return {name: read_json(self.models / name / f"{kind}.json") for name in names}

    def scaling(self, name: str) -> list[dict[str, Any]]:
        return list(read_json(self.benchmarks / f"{name}.scaling.json")["runs"])

    def search(self) -> dict[str, Any]:
        return dict(read_json(self.benchmarks / "base.search.json"))

    def epochs(self, name: str) -> list[dict[str, Any]]:
        """Of the last training that a float variant had."""
        file = self.models / name / HISTORY_FILE
        return list(read_json(file)["epochs"]) if file.exists() else []

    def curves(self, name: str, metric: str) -> dict[str, dict[int, float]]:
        """By title and epoch."""
        epochs = self.epochs(name)
        titles = {"loss": "train loss", "lr": "train lr", "val": f"val {metric}"}
        curves = {
            title: {own["number"]: own[key] for own in epochs if own[key] is not None}
            for key, title in titles.items()
        }
        return {title: by_epoch for title, by_epoch in curves.items() if by_epoch}

    @cached_property
    def audit(self) -> dict[str, Any]:
        return dict(read_json(self.prepared / "audit.json"))

    @cached_property
    def held_out(self) -> dict[str, Any]:
        return open_originals(self.preprocessed / "originals", self.bundle(BASE).model.task)

    @cached_property
    def file_names(self) -> dict[str, list[str]]:
        manifest = read_manifest(self.prepared / "manifest.jsonl")
        return {split: manifest.files(split) for split in ("train", *self.held_out)}
