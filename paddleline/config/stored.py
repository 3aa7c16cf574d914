"""The JSON files that the pipeline writes."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from paddleline.errors import UserError


def write_json(path: Path, document: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(document, indent=2, ensure_ascii=False)
    # A file name that is not valid Unicode becomes a JSON escape.
    path.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


class Stored(BaseModel):
    """A file with a format version, so that a newer one is refused rather than misread."""

    model_config = ConfigDict(frozen=True)

    format_version: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.parse(path.read_bytes(), path)
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}.") from None

    @classmethod
    def parse(cls, text: str | bytes, path: Path) -> Self:
        newest = cls.model_fields["format_version"].default
        try:
            document = json.loads(text)
            version = Stored.model_validate(document).format_version
            if version > newest:
                raise UserError(
                    f"{path} has format version {version}, and this Paddleline reads up to "
                    f"{newest}. Upgrade Paddleline."
                )
            return cls.model_validate(document)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise UserError(f"{path} is damaged ({place}: {first['msg']}).") from None
        except ValueError as error:
            raise UserError(f"{path} is damaged ({error}).") from None

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json"))
