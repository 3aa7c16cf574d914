"""YAML documents, read and written with their comments and line numbers."""

from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from ruamel.yaml import YAML

from paddleline.config.yaml_limits import YamlFault, load_yaml
from paddleline.errors import UserError

MAX_BYTES = 1_000_000


def read_limited(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is over {MAX_BYTES:,} bytes, too large for a params file.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def read_document(path: Path) -> Any:
    try:
        return load_yaml(read_limited(path))
    except YamlFault as fault:
        raise UserError(fault.at(path.name)) from None


def write_document(document: Any, target: Path | BinaryIO) -> None:
    writer = YAML()
    writer.width = 200
    writer.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    writer.dump(document, target)


def as_text(document: Any) -> str:
    stream = BytesIO()
    write_document(document, stream)
    return stream.getvalue().decode()
