"""Writes a new params.yaml: the main settings, and those that are not at their default."""

import ast
import inspect
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, get_args

from ruamel.yaml import CommentedMap

from paddleline.config.section import NO_INPUT, Section
from paddleline.config.tasks import DEFAULT_TASK, base_of, task_folders
from paddleline.training.params import Adaptable
from paddleline.workspace.documents import read_document
from paddleline.workspace.params import (
    FORMAT_VERSION,
    RETIRED_KEYS,
    parse_params,
    sections_of,
    task_in,
)
from paddleline.workspace.recipes import Settings, apply_settings, flattened

HEADING = """\
Change a setting, and only the stages that read it run again. Paddleline's docs/params.md lists
more that you can add. Shares are fractions: 0.01 is one point. data/none stands for "no file".
"""

# Each section opens with these, if the task has them.
MAIN = """
    report.goal report.max_drop report.max_latency_ms report.max_size_mb report.min_accuracy
    prepare.task prepare.source prepare.labels preprocess.size preprocess.frames
    train.model train.weights train.epochs train.minutes train.batch_size train.lr train.seed
    prune.macs quantize.max_drop quantize.method export.runtime export.formats
""".split()
# DVC knows nothing of our defaults, so the file must have all that dvc.yaml names.
READ_BY_DVC = """
    report.latency_of prepare.task prepare.source prepare.labels prepare.corrections prepare.added
    preprocess.size train.weights train.epochs train.device train.code train.teacher.weights
    quantize.calibration export.runtime export.out_of_scope
    branches.prune branches.quantize branches.export branches.scaling
    search.variants search.networks search.frozen search.sizes search.finalists search.images
    search.teacher search.unlabelled search.timings review.bundle benchmark.threads profile scaling
""".split()


def default_params_with(settings: Settings, name: str = "params.yaml") -> Any:
    """The checked and commented document."""
    task = task_in({"prepare": {"task": settings.get("prepare.task", DEFAULT_TASK)}}, name)
    document = bare_params(task)
    apply_settings(document, _starting_values(task) | settings)
    sections = parse_params(document, name)
    for section in sections.keys() & document.keys():
        _comment(document[section], sections[section])
        document.yaml_set_comment_before_after_key(section, before="\n")
    document.yaml_set_start_comment(HEADING)
    return document


def bare_params(task: str) -> Any:
    """The keys that every file shows, at the values that leaving them out would give."""
    document = CommentedMap(format_version=FORMAT_VERSION)
    shown = list(dict.fromkeys(MAIN + READ_BY_DVC))
    for name, schema in sections_of(task).items():
        document[name] = CommentedMap()
        defaults = dict(_defaults(schema.model_construct(), name))
        # An inner section's own defaults would take over as soon as one of its keys is set.
        unusual = [key for key, (_, is_usual) in defaults.items() if not is_usual]
        apply_settings(
            document, {key: defaults[key][0] for key in shown + unusual if key in defaults}
        )
    return document


def descriptions(schema: type[Section]) -> dict[str, str]:
    """The docstring under each field. Pydantic would read them at every import, which is slow."""
    classes = [own for own in reversed(schema.__mro__) if issubclass(own, Section)]
    return {name: text for own in classes for name, text in _docstrings(own).items()}


def _starting_values(task: str) -> Settings:
    """The task's params.yaml or, without one, that of the task that it builds on."""
    adapted = {"train.adapt": list(get_args(Adaptable))}
    if task == DEFAULT_TASK:
        return adapted
    files = [task_folders()[name] / "params.yaml" for name in (task, base_of(task))]
    own = next((dict(flattened(read_document(file))) for file in files if file.exists()), {})
    kept = {key: value for key, value in own.items() if key not in RETIRED_KEYS}
    return adapted | {"prepare.source": NO_INPUT.as_posix()} | kept


def _defaults(section: Section, prefix: str) -> Iterator[tuple[str, tuple[Any, bool]]]:
    """By dotted key: the value as YAML holds it, and whether it is its field's own default."""
    values = section.model_dump(mode="json")
    for name, value in section:
        if isinstance(value, Section):
            yield from _defaults(value, f"{prefix}.{name}")
        else:
            usual = type(section).model_fields[name].get_default(call_default_factory=True)
            yield f"{prefix}.{name}", (values[name], value == usual)


def _comment(mapping: Any, section: Section) -> None:
    """Give each key the first sentence of its description. Keys that share a line get none."""
    if not isinstance(mapping, CommentedMap) or mapping.fa.flow_style():
        return
    notes = descriptions(type(section))
    for key, value in section:
        if isinstance(value, Section):
            _comment(mapping.get(key), value)
        elif key in mapping and key in notes:
            first_sentence = re.split(r"(?<=\.) (?=[A-Z`])", notes[key])[0]
            mapping.yaml_add_eol_comment(first_sentence, key, column=0)


@cache
def _docstrings(schema: type) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(schema)).body
    found = {}
    for statement, following in pairwise(getattr(definition, "body", ())):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found
