"""What the core asks of a task's `labels` part, which needs no Paddle."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from paddleline.config.section import NO_INPUT
from paddleline.config.tasks import DEFAULT_TASK, base_of, load_part, task_folders
from paddleline.console import console
from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.labels.params import BasePrepareParams, SplitParams
from paddleline.sources.manifest import Manifest
from paddleline.sources.source import open_source


class BaseAudit(ABC):
    """What a data set holds, and what is wrong with it."""

    @property
    @abstractmethod
    def blockers(self) -> list[str]:
        """Why the data cannot be trained on, if it cannot."""

    @abstractmethod
    def as_json(self) -> dict[str, Any]:
        """With `task`, `layout`, `classes`, `counts`, `splits` and `problems`."""

    @abstractmethod
    def summary(self) -> Iterable[str]:
        """Lines for a terminal."""

    def sheet(self) -> bytes | None:
        """A JPEG of some samples with their labels drawn on them, if the task can draw those."""
        return None


class Prepared(NamedTuple):
    manifest: Manifest
    examples: dict[str, Any]  # of each kind of problem, for the task's part of the report


class Labelled(NamedTuple):
    manifest: Manifest
    remarks: list[str]  # how the labels were read, and what was left out


class LabelsPart(ABC):
    """`params` is the task's `prepare` section."""

    reads_corrections = False
    outranks_classes = False  # whether data that it recognises is its own, even in class folders
    params_class: type[BasePrepareParams] = BasePrepareParams

    def recognises(self, source: Path, labels: Path | None) -> bool:
        """Whether the data is surely this task's."""
        return False

    def resembles(self, source: Path, labels: Path | None) -> bool:
        """Whether the files are of this task's kind, if no task is sure of their labels."""
        return False

    def located(self, source: Path, labels: Path | None) -> tuple[Path, Path | None]:
        """The two paths that stages watch. A label file may hold its samples too."""
        return source, labels

    def can_read(self, settings: Mapping[str, Any]) -> bool:
        """Of the default task: whether data that another claims has its labels too."""
        return False

    def preview(self, params: Any) -> Iterable[str]:
        """Say how the labels are read, quickly: without opening every sample."""
        return ()

    @abstractmethod
    def audit(self, params: Any, memo_dir: Path | None = None) -> BaseAudit: ...

    @abstractmethod
    def prepared(self, audit: Any, params: Any) -> Prepared:
        """What later stages read of an audit that found no blocker."""

    def labelled(self, params: Any) -> Labelled:
        """Data to score a model on. No split is drawn, and it need not be fit to train on."""
        audit = self.audit(params.model_copy(update={"splits": SplitParams(draw=False)}))
        return Labelled(self.prepared(audit, params).manifest, [])

    def refused(self, error: UserError) -> BaseAudit:
        """The audit of data that cannot even be listed, for a task that can give one."""
        raise error


def labels_part(task: str) -> LabelsPart:
    return load_part(task, "labels", LabelsPart)


def recognised_task(
    source: Path, labels: Path | None, settings: Mapping[str, Any] | None = None
) -> str:
    """`settings` are any further keys of `prepare` that the user has set."""
    settings = settings or {}
    if "task" in settings:
        return str(settings["task"])
    parts = {name: labels_part(name) for name in task_folders()}
    # A named file that holds its own samples says more than whatever lies beside it.
    whole = [n for n, part in parts.items() if labels and part.located(source, labels)[0] == labels]
    for names in (whole, [name for name in parts if name not in whole]):
        claims = [name for name in names if parts[name].recognises(source, labels)]
        if claims:
            return _chosen(claims, {**settings, "source": source, "labels": labels or NO_INPUT})
    alike = [name for name, part in parts.items() if part.resembles(source, labels)]
    # An option such as --text-column says which is meant.
    unknown = {n: len(settings.keys() - parts[n].params_class.model_fields.keys()) for n in alike}
    return min(alike, key=unknown.__getitem__) if alike else _refuse(source, labels)


def _chosen(claims: list[str], settings: dict[str, Any]) -> str:
    is_contested = not any(labels_part(name).outranks_classes for name in claims)
    if is_contested and labels_part(DEFAULT_TASK).can_read(settings):
        console.print(
            f"The data also has labels for {claims[0]}. For those, set --task {claims[0]}."
        )
        return DEFAULT_TASK
    for name in claims[:]:
        if base_of(name) != name and base_of(name) in claims:  # whose data has less in it
            claims.remove(base_of(name))
            console.print(f"Task: {name}. The data also serves for --task {base_of(name)}.")
    if len(claims) > 1:
        raise UserError(
            f"{settings['source']} could be data for {' or '.join(claims)}. Set --task."
        )
    return claims[0]


def _refuse(source: Path, labels: Path | None) -> NoReturn:
    names = [labels.name] if labels else open_source(source).names
    kinds = Counter(Path(name).suffix.lower() for name in names if not name.endswith("/"))
    found = some([f"{n:,} {kind or 'without a suffix'}" for kind, n in kinds.most_common()])
    raise UserError(
        f"{labels or source} has no images, clips or texts in a format that is read. "
        f"Its files: {found or 'none'}. docs/data.md lists the formats."
    )
