"""Runs bundles on a labelled source that they need not have met, with classes matched by name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from paddleline.data.cache import data_part
from paddleline.data.names import class_finder, some
from paddleline.deploy.bundle import read_seen, short
from paddleline.deploy.predictor import Predictor
from paddleline.errors import UserError
from paddleline.measure.evaluation import Scored, outputs_on
from paddleline.sources.manifest import Manifest, Sample
from paddleline.sources.packing import pack_originals, source_of

SplitChoice = Literal["auto", "test", "val", "train", "all", "unseen"]
_PACKED_AS: Literal["test"] = "test"


class ScoredBundle:
    """A bundle, and how its classes meet the data's."""

    def __init__(self, folder: Path, runtime: str | None) -> None:
        self.folder = folder
        self.predictor = Predictor(folder, runtime=runtime)
        self.info = self.predictor.info
        self.seen = read_seen(self.predictor.bundle, folder)
        self.classes = data_part(self.info.task).scored_classes(self.info)

    def ids_for(self, classes: list[str]) -> dict[int, int]:
        """From each of the data's ids to its own, where it has that class."""
        if self.classes is None:
            return {id_: id_ for id_ in range(len(classes))}
        named = class_finder(self.classes)
        own: dict[str | None, int] = {name: id_ for id_, name in enumerate(self.classes)}
        return {id_: own[named(name)] for id_, name in enumerate(classes) if named(name)}

    def unknown(self, classes: list[str]) -> list[str]:
        ids = self.ids_for(classes)
        return [name for id_, name in enumerate(classes) if id_ not in ids]

    def split_of(self, sample: Sample) -> str | None:
        """The split that the file was in when the model was made, unless it is new to it."""
        return (self.seen or {}).get(short(sample.digest))

    def count_trained_on(self, samples: list[Sample]) -> int | None:
        if self.seen is None:
            return None
        return sum(self.split_of(sample) == "train" for sample in samples)


@dataclass(frozen=True)
class Trial:
    split: str
    classes: list[str]  # the data's
    samples: list[Sample]  # those that every bundle can be right about
    left_out: int
    scored: list[Scored]  # for each bundle
    trained_on: list[int | None]  # likewise: how many of the split's samples, if it can say


@contextmanager
def tried(
    bundles: Sequence[ScoredBundle], manifest: Manifest, source: Path, split: SplitChoice
) -> Iterator[Trial]:
    """The samples are copied into a temporary folder, which lasts as long as the context.

    Between several bundles, a sample that any was trained on would be no fair test.
    """
    part = data_part(bundles[0].info.task)
    split, chosen = _chosen(manifest.samples, split, bundles)
    trained_on = [own.count_trained_on(chosen) for own in bundles]
    if len(bundles) > 1:
        chosen = [s for s in chosen if all(own.split_of(s) != "train" for own in bundles)]
        if not chosen:
            raise UserError("One of the models was trained on each sample. Compare on other data.")
    all_ids = [tested.ids_for(manifest.classes) for tested in bundles]
    shared = set.intersection(*map(set, all_ids))
    shared_ids = [{id_: ids[id_] for id_ in shared} for ids in all_ids]

    def target(sample: Sample, place: int) -> Any:
        return part.with_class_ids(sample.labels, shared_ids[place], bundles[place].info)

    can_match = shared or not manifest.classes
    samples = [sample for sample in chosen if can_match and target(sample, 0) is not None]
    if not samples:
        raise _no_class_in_common(bundles, manifest)

    with TemporaryDirectory() as scratch:
        stem = Path(scratch, _PACKED_AS)
        packed = replace(manifest, samples=[s._replace(split=_PACKED_AS) for s in samples])
        pack_originals(packed, source_of(manifest, source), stem.parent)
        scored = []
        for place, tested in enumerate(bundles):
            part.write_targets([target(sample, place) for sample in samples], stem)
            own = part.open_split(stem, [])
            info = tested.info
            if tested.classes is None:
                info = info.model_copy(update={"classes": manifest.classes})
            outputs = outputs_on(tested.predictor, own)
            files = packed.files(_PACKED_AS)
            scored.append(Scored(tested.folder, info, split, own, files, outputs))
        yield Trial(
            split, manifest.classes, samples, len(chosen) - len(samples), scored, trained_on
        )


def _chosen(
    samples: list[Sample], split: SplitChoice, bundles: Sequence[ScoredBundle]
) -> tuple[SplitChoice, list[Sample]]:
    present = {sample.split for sample in samples}
    if split == "auto":
        split = "all" if len(present) == 1 else "test" if "test" in present else "val"
    if split == "all":
        return split, samples
    if split != "unseen":
        if split not in present:
            raise UserError(
                f"The data gives no {split} split. `--split unseen` takes what the model has not "
                "seen, such as the test split that the pipeline drew."
            )
        return split, [sample for sample in samples if sample.split == split]
    for tested in bundles:
        if tested.seen is None:
            raise UserError(f"{tested.folder} does not record what it has seen. Export it again.")
    unseen = [s for s in samples if not any(tested.split_of(s) for tested in bundles)]
    if not unseen:
        raise UserError("Every sample of the data was trained on, or guided the choices as val.")
    return split, unseen


def _no_class_in_common(bundles: Sequence[ScoredBundle], manifest: Manifest) -> UserError:
    theirs = [f"{own.folder} has {some(own.classes)}" for own in bundles if own.classes]
    return UserError(
        f"Classes are matched by name, and no sample can be scored. The data has "
        f"{some(manifest.classes)}; {'; '.join(theirs)}."
    )
