"""Where a run's results lie, and what the report reads of them."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

from paddleline.data.cache import PackedSplit, open_originals
from paddleline.data.manifest import read_manifest
from paddleline.deploy.bundle import Bundle, open_bundle
from paddleline.measure.summary import Variant
from paddleline.stored import read_json
from paddleline.tasks.task import Floats


@dataclass(frozen=True)
class Results:
    prepared: Path
    preprocessed: Path
    curves: Path
    models: Path
    bundles: Path
    evaluations: Path
    benchmarks: Path

    def variant(self, name: str) -> Variant:
        folders = self.evaluations, self.benchmarks
        return Variant(self.bundles / name, *(read_json(f / f"{name}.json") for f in folders))

    def bundle(self, name: str) -> Bundle:
        return open_bundle(self.bundles / name)

    def outputs(self, name: str, split: str) -> Floats:
        return load_file(self.evaluations / f"{name}.safetensors")[split]

    def accounts(self, names: list[str], kind: str) -> dict[str, Any]:
        """What `pruning` or `quantization` did to each of the variants."""
        return {name: read_json(self.models / name / f"{kind}.json") for name in names}

    def scaling(self, name: str) -> list[dict[str, Any]]:
        return list(read_json(self.benchmarks / f"{name}.scaling.json")["runs"])

    def search(self) -> dict[str, Any]:
        return dict(read_json(self.benchmarks / "base.search.json"))

    def training_curves(self) -> dict[str, list[list[float]]]:
        """By name, the epochs and their values."""
        folder, curves = self.curves / "plots/metrics", {}
        for file in sorted(folder.rglob("*.tsv")):
            _, *rows = csv.reader(file.read_text().splitlines(), delimiter="\t")
            name = " ".join(file.relative_to(folder).with_suffix("").parts)
            curves[name] = [list(map(float, column)) for column in zip(*rows, strict=True)]
        return curves

    @cached_property
    def held_out(self) -> dict[str, PackedSplit]:
        return open_originals(self.preprocessed / "originals")

    @cached_property
    def file_names(self) -> dict[str, list[str]]:
        samples = read_manifest(self.prepared / "manifest.jsonl").samples
        return {split: [s.file for s in samples if s.split == split] for split in self.held_out}
