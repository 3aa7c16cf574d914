"""`python docs/make_params.py` writes params.md, from the params classes and their docstrings."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from paddleline.config.section import Section
from paddleline.config.tasks import DEFAULT_TASK, base_of, task_folders
from paddleline.workspace.params import parse_params
from paddleline.workspace.template import default_params_with, descriptions

INTRODUCTION = """\
# Params

A workspace's `params.yaml` shows the main settings, and those that its task or recipe has set. You
can add any other key from this page. Shares, accuracies and drops are fractions: 0.01 is one point.
`data/none` stands for "no file".

The first sections are an image classifier's, whose defaults are also what a missing key means. Each
further task then lists the keys that it adds, and the values that its workspaces start with.
`docs/make_params.py` generates this page."""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_NOUNS = {"string": "text", "boolean": "true or false", "array": "list", "object": "mapping"}


def page() -> str:
    parts = [INTRODUCTION]
    for name, section in _sections(DEFAULT_TASK).items():
        about = type(section).__doc__ if name not in ("preprocess", "train") else None
        parts += [f"## {name}", *filter(None, [about]), _table(list(_rows(section, "")))]
    for task in sorted(task_folders().keys() - {DEFAULT_TASK}):
        base = base_of(task) if base_of(task) != task else DEFAULT_TASK
        known = set(_all_rows(base))
        rows = [row for row in _all_rows(task) if row not in known]
        parts += [f"## For {task}", f"Where it differs from {base}:", _table(rows)]
    return "\n\n".join(parts) + "\n"


def _sections(task: str) -> dict[str, Section]:
    return parse_params(default_params_with({"prepare.task": task}))


def _all_rows(task: str) -> list[str]:
    return [row for name, own in _sections(task).items() for row in _rows(own, f"{name}.")]


def _table(rows: list[str]) -> str:
    return "\n".join(["| Key | Default | Takes | Meaning |", "|---|---|---|---|", *rows])


def _rows(section: Section, prefix: str) -> Iterator[str]:
    """An optional section that is left out shows the values that it has when given."""
    kind = type(section)
    notes, values = descriptions(kind), section.model_dump(mode="json")
    for name, schema in kind.model_json_schema()["properties"].items():
        annotation, note = kind.model_fields[name].annotation, notes.get(name, "")
        inner = [own for own in (annotation, *get_args(annotation)) if hasattr(own, "model_fields")]
        if inner:
            if note:
                yield f"| `{prefix}{name}` | | | {note} |"
            yield from _rows(getattr(section, name) or inner[0](), f"{prefix}{name}.")
        else:
            value = values[name]
            shown = value if isinstance(value, str) else json.dumps(value).replace('"', "")
            takes = ", or ".join(map(_described, schema.get("anyOf", [schema])))
            yield f"| `{prefix}{name}` | `{shown}` | {takes} | {note} |"


def _described(schema: Any) -> str:
    choices = schema.get("enum", [schema["const"]] if "const" in schema else None)
    if choices:
        return ", ".join(map(str, choices))
    kind = "path" if schema.get("format") == "path" else _NOUNS.get(schema["type"], schema["type"])
    bounds = [f"{sign} {schema[word]:,}" for word, sign in _BOUNDS.items() if word in schema]
    return f"{kind} {' and '.join(bounds)}".strip()


if __name__ == "__main__":
    Path(__file__).with_name("params.md").write_text(page(), encoding="utf-8")
