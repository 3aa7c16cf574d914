from collections import Counter
from dataclasses import dataclass

from paddleline.data.pack import digest_of
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Entry
from paddleline.labels.part import BaseAudit, LabelsPart, Prepared
from paddleline.labels.splits import assign_splits
from paddleline.sources.manifest import Manifest, Sample
from paddleline.sources.source import open_source


@dataclass
class Audit(BaseAudit):
    manifest: Manifest

    @property
    def blockers(self):
        return ["There must be two classes."] if len(self.manifest.classes) < 2 else []

    def as_json(self):
        classes, samples = self.manifest.classes, self.manifest.samples
        return {
            "task": "sequences",
            "layout": "folders",
            "classes": classes,
            "counts": Counter(classes[sample.labels] for sample in samples),
            "splits": Counter(sample.split for sample in samples),
            "problems": [],
        }

    def summary(self):
        return [f"{len(self.manifest.samples)} sequences"]


class Labels(LabelsPart):
    def recognises(self, source, labels):
        return source.is_dir() and any(source.glob("*/*.seq"))

    def audit(self, params, memo_dir=None):
        source = open_source(params.source)
        files = [name for name in source.names if name.endswith(".seq")]
        entries = [Entry(file, (file.partition("/")[0],)) for file in files]
        found = [Inspected(e, digest_of(source.read(e.file)), 0, n) for n, e in enumerate(entries)]
        assign_splits(found, params.splits)
        classes = sorted({entry.labels[0] for entry in entries})
        samples = [
            Sample(entry.file, own.digest, entry.split, classes.index(entry.labels[0]))
            for entry, own in zip(entries, found, strict=True)
        ]
        return Audit(Manifest("sequences", classes, samples))

    def prepared(self, audit, params):
        return Prepared(audit.manifest, {})


PART = Labels()
