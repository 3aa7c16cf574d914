"""The flags that say how to read a data set's labels. Each is a key of `prepare` in params.yaml."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from paddleline.config.tasks import DEFAULT_TASK, task_folders, task_module
from paddleline.errors import UserError

DataPath = Annotated[Path, Argument(help="A folder, an archive or a label file.")]
Root = Annotated[
    Path | None, Option(help="Where a label file's paths start. By default, its folder.")
]

_COLUMN = "A heading, or a number from 1."
_FLAGS: dict[str, tuple[type, str]] = {
    "task": (str, "Such as classification, detection, segmentation, image_to_image or generation."),
    "layout": (
        str,
        "folders, names or table; masks; pairs; or a format such as coco, voc or yolo.",
    ),
    "class_level": (int, "Which folder is the class, counted from 1 without split folders."),
    "split_names": (str, "Your own names for splits, as learn=train,exam=test."),
    "label_file": (str, "The label file within the data."),
    "class_names": (str, "The file of class names within the data."),
    "encoding": (str, "Of label files, as cp1251 or shift_jis."),
    "name_encoding": (str, "Of file names that are not UTF-8. By default, as --encoding."),
    "delimiter": (str, "Between a table's columns: a character, tab or space."),
    "sheet": (str, "Of an xlsx file."),
    "image_column": (str, _COLUMN),
    "text_column": (str, f"{_COLUMN} A pair's two are written 2,3."),
    "label_column": (str, f"{_COLUMN} Several are written 2,3 or ash:oak."),
    "split_column": (str, f"{_COLUMN} Or none."),
    "group_column": (str, f"{_COLUMN} A group's samples stay in one split."),
    "label_separator": (str, "Between the labels in one cell: a character, space or none."),
    "multi_label": (bool, "Whether a sample may have several labels."),
    "box_format": (str, "Of a table's four numbers: xyxy, xywh or cxcywh."),
    "ignore": (str, "The values or classes of masks that are not labels, as 11,255; or none."),
    "input": (str, "Of pairs of images: the inputs' folder, or their half, left or right."),
    "unlisted": (str, "What images without a label file or a row are: background or unlabelled."),
    "corrections": (Path, "A table that changes labels or drops samples, as mistakes.csv."),
}


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command those flags. It gets the ones that are set as `reading`."""

    @wraps(command)
    def with_flags(*arguments: Any, **options: Any) -> None:
        flags = {key: options.pop(key, None) for key in _FLAGS}
        reading = {key: value for key, value in flags.items() if value is not None}
        if "split_names" in reading:
            reading["split_names"] = _pairs(reading["split_names"])
        command(*arguments, **options, reading=reading)

    own = [p for p in signature(command).parameters.values() if p.name != "reading"]
    parameters = [*own, *(_flag(key, *_FLAGS[key]) for key in _FLAGS)]
    with_flags.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_flags


def parse_flags(task: str, flags: dict[str, Any]) -> Any:
    """The task's `prepare` section. A fault is named by its flag."""
    from paddleline.labels.params import BasePrepareParams, from_flags

    return from_flags(task_module(task, "params").SECTIONS.get("prepare", BasePrepareParams), flags)


def check_flags(flags: dict[str, Any]) -> None:
    """Before the data has been seen: unless the task is named, they must suit one of them."""
    faults = []
    for task in [flags["task"]] if "task" in flags else [DEFAULT_TASK, *task_folders()]:
        try:
            parse_flags(task, flags)
        except UserError as fault:
            faults.append(fault)
        else:
            return
    raise faults[0]


def _flag(key: str, kind: Any, help: str) -> Parameter:
    option = Option(help=help, rich_help_panel="Reading the labels (inferred unless set)")
    annotation = Annotated[kind | None, option]
    return Parameter(key, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _pairs(text: str) -> dict[str, str]:
    pairs = [pair.rpartition("=") for pair in text.split(",")]
    if not all(name for name, _, _ in pairs):
        raise UserError(f"--split-names {text}: write NAME=SPLIT, as in learn=train,exam=test.")
    return {name.strip(): split for name, _, split in pairs}
