import json
from collections import Counter
from dataclasses import dataclass

from paddleline.data.pack import digest_of
from paddleline.labels.part import BaseAudit, LabelsPart, Prepared
from paddleline.sources.manifest import Manifest, Sample


@dataclass
class Audit(BaseAudit):
    manifest: Manifest
    blockers = ()

    def as_json(self):
        splits = Counter(sample.split for sample in self.manifest.samples)
        about = {"task": self.manifest.task, "layout": "folders", "splits": splits}
        return about | {"classes": [], "counts": {}, "problems": []}

    def summary(self):
        return [f"{len(self.manifest.samples)} samples"]


class Labels(LabelsPart):
    """Reads SPLIT/NAME.TASK and SPLIT/NAME.answer."""

    def __init__(self, task):
        self._task = task

    def recognises(self, source, labels):
        return source.is_dir() and any(source.glob(f"*/*.{self._task}"))

    def audit(self, params, memo_dir=None):
        samples = []
        for file in sorted(params.source.glob(f"*/*.{self._task}")):
            split, answer = file.parent.name, json.loads(file.with_suffix(".answer").read_text())
            samples.append(
                Sample(f"{split}/{file.name}", digest_of(file.read_bytes()), split, answer)
            )
        return Audit(Manifest(self._task, [], samples))

    def prepared(self, audit, params):
        return Prepared(audit.manifest, {})


PART = Labels("signals")
