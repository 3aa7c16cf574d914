"""The files that stand beside YOLO's labels: data.yaml, and lists of class names."""

from collections.abc import Iterator
from typing import Any

from paddleline.config.yaml_limits import YamlFault, load_yaml
from paddleline.errors import UserError
from paddleline.image_labels.objects.annotations import Reading, class_name
from paddleline.image_labels.prelabelled import Prelabelled
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.sources.source import Source

YAML_SUFFIXES = (".yaml", ".yml")
_LISTS_OF_NAMES = ("classes.txt", "_classes.txt", "labels.txt", "label_list.txt", "class_names.txt")
_LARGEST_YAML = 1_000_000


def settings_files(reading: Reading) -> dict[str, dict[str, Any]]:
    """Each data.yaml, under whatever name. One that the user gave stands alone."""
    if "settings" not in reading.memo:
        found = {
            name: _yaml(holder, name, reading)
            for holder, name in _files(reading)
            if name.lower().endswith(YAML_SUFFIXES) and holder.size(name) < _LARGEST_YAML
        }
        usable = {name: own for name, own in found.items() if "names" in own}
        given = reading.params.labels.name
        reading.memo["settings"] = {given: usable[given]} if given in usable else usable
    settings: dict[str, dict[str, Any]] = reading.memo["settings"]
    return settings


def name_of(id_: int, reading: Reading) -> str:
    """Raises UserError, as a wrong list of names spoils the whole data set."""
    if "names" not in reading.memo:
        file, names = reading.memo["names"] = _find_names(reading)
        reading.declared += names.values()
        origin = f"from {file}" if file else f"none were found. See {setting('class_names')}"
        reading.facts.append(f"Class names: {origin}")
    file, names = reading.memo["names"]
    if file and id_ not in names:
        hint = " Do the ids start at 1?" if id_ == len(names) else ""
        raise Unclear(f"class {id_} is out of range for the {len(names):,} in {file}.{hint}")
    return str(names.get(id_, id_))


def _find_names(reading: Reading) -> tuple[str | None, dict[int, str]]:
    wanted = reading.params.class_names
    predicted = [name for name in Prelabelled(reading.holder).written(".txt") if _is_list(name)]
    if not wanted and len(predicted) == 1 and reading.holder.has(predicted[0]):
        wanted = predicted[0]  # whatever other list lies among the images
    found = {}
    if not wanted:
        found = {name: _listed(own["names"]) for name, own in settings_files(reading).items()}
    for holder, name in () if found else _files(reading):
        if name == wanted if wanted else _is_list(name):
            found[name] = _names_in(holder, name, reading)
    if wanted and not found:
        raise Unclear(f"{setting('class_names', wanted)} is not in the data.")
    if len({tuple(names.items()) for names in found.values()}) > 1:
        raise Unclear(f"{' and '.join(found)} differ. Choose one with {setting('class_names')}.")
    return next(iter(found.items()), (None, {}))


def _is_list(name: str) -> bool:
    base = name.rpartition("/")[2].lower()
    return base in _LISTS_OF_NAMES or base.endswith((".names", ".labels"))


def _names_in(holder: Source, name: str, reading: Reading) -> dict[int, str]:
    if name.lower().endswith(YAML_SUFFIXES):
        return _listed(_yaml(holder, name, reading).get("names", []))
    lines = LabelFile(holder, name, reading.params.encoding).text.splitlines()
    return _listed([line for line in lines if line.strip()])


def _listed(names: Any) -> dict[int, str]:
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return dict(sorted((int(id_), class_name(name)) for id_, name in pairs))


def _files(reading: Reading) -> Iterator[tuple[Source, str]]:
    source = reading.images.source
    is_folder_of_labels = reading.holder is not source and reading.params.labels.is_dir()
    for holder in (reading.holder, source) if is_folder_of_labels else (source,):
        yield from ((holder, name) for name in holder.names if not name.endswith("/"))


def _yaml(holder: Source, name: str, reading: Reading) -> dict[str, Any]:
    text = LabelFile(holder, name, reading.params.encoding).text
    if "names" not in text:
        return {}
    try:
        document = load_yaml(text)
    except YamlFault as fault:
        raise Unclear(fault.at(name)) from None
    if isinstance(document, dict) and not isinstance(document.get("names", []), list | dict):
        raise UserError(f"{name}: `names` must list the classes.")
    return document if isinstance(document, dict) else {}
