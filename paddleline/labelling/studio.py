"""Label Studio's tasks, each with a model's prediction, and the labelling interface for them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from paddleline.deploy.part import Labelled, inference_part
from paddleline.outputs import OutputFolder, names_of_copies

TASKS_FILE = "label-studio.json"
INTERFACE_FILE = "label-studio.xml"
_CONTROL = "label"
_OBJECTS = {"image": "image", "clip": "video", "text": "text"}  # by a sample's noun


def write_tasks(folder: Path, labelled: Sequence[Labelled], info: Any) -> None:
    part = inference_part(info.task)
    kind = _OBJECTS[info.preprocessing.noun]
    samples = [sample for sample, _ in labelled]
    if part.takes_text:
        texts = list(map(part.texts_of, samples))
        keys = [kind] if len(texts[0]) == 1 else ["text1", "text2"]
        data = [dict(zip(keys, own, strict=True)) for own in texts]
    else:
        keys = [kind]
        data = [{kind: f"/data/local-files/?d={quote(name)}"} for name in names_of_copies(samples)]
    link = {"from_name": _CONTROL, "to_name": keys[0]}
    tasks = []
    for own, (sample, answer) in zip(data, labelled, strict=True):
        results = [link | result for result in part.studio_results(sample, answer, info)]
        prediction = {"model_version": info.architecture, "result": results}
        tasks.append({"data": own, "predictions": [prediction]})
    out = OutputFolder(folder)
    out.write(TASKS_FILE, json.dumps(tasks, indent=1).encode())
    out.write(INTERFACE_FILE, _interface(kind, keys, str(part.studio_control), info))


def _interface(kind: str, keys: list[str], tag: str, info: Any) -> bytes:
    view = ElementTree.Element("View")
    for key in keys:
        ElementTree.SubElement(view, kind.capitalize(), name=key, value=f"${key}")
    control = ElementTree.SubElement(view, tag, name=_CONTROL, toName=keys[0])
    if getattr(info, "is_multi_label", False):
        control.set("choice", "multiple")
    for name in info.classes:
        ElementTree.SubElement(control, "Choice" if tag == "Choices" else "Label", value=name)
    ElementTree.indent(view)
    return bytes(ElementTree.tostring(view, "utf-8")) + b"\n"
