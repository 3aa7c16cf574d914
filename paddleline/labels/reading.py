"""How to read label files."""

from collections import Counter
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from paddleline.config.section import Section
from paddleline.sources.filenames import Split, split_named

NONE = "none"  # for a column or a separator: there is none, so do not look for one
_CHARACTERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("is not an encoding, such as utf-8, cp1251 or shift_jis") from None
    return name


def _character(word: str) -> str:
    character = _CHARACTERS.get(word.lower(), word.lower())
    if (len(character) != 1 and character != NONE) or character in '"\r\n':
        raise ValueError("must be one character, or comma, semicolon, tab, bar or space")
    return character


def _as_text(value: Any) -> Any:
    """YAML reads a column's number as a number, and several columns as a list."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value) if isinstance(value, int) else value


Encoding = Annotated[str, AfterValidator(_known_encoding)]
Character = Annotated[str, AfterValidator(_character)]
Name = Annotated[str, BeforeValidator(_as_text)]
SplitWord = Annotated[Split, BeforeValidator(lambda word: split_named(str(word)) or word)]


def _all_different(classes: list[str]) -> list[str]:
    for name, count in Counter(classes).items():
        if count > 1:
            raise ValueError(f"has {name} more than once")
    return classes


ClassNames = Annotated[list[Name], AfterValidator(_all_different), Field(default_factory=list)]


class FileParams(Section):
    """How to read label files, whatever the task. What is left unset is inferred."""

    split_names: dict[Name, SplitWord] = Field(default_factory=dict)
    """Your own names for splits, as in `{learn: train, exam: test}`."""
    label_file: str | None = None
    """The label file within the source. Boxes, masks and texts also take a pattern."""
    class_names: str | None = None
    """The file of class names within the source."""
    encoding: Encoding | None = None
    """The encoding of label files, such as cp1251 or shift_jis."""
    name_encoding: Encoding | None = None
    """The encoding of file names that are not UTF-8. Null is as `encoding`."""
    delimiter: Character | None = None
    """What separates a table's columns: a character, `tab` or `space`."""
    sheet: Name | None = None
    """The sheet of an xlsx file."""
    label_column: Name | None = None
    """A heading, or a number from 1. Write several as `[2, 3]` or `ash:oak`."""
    split_column: Name | None = None
    """The column that names each row's split. `none` does not look for one."""
    group_column: Name | None = None
    """Samples with the same value in this column stay in one split."""

    def split_named(self, word: str) -> Split | None:
        for name, split in self.split_names.items():
            if name.lower() == word.lower():
                return split
        return split_named(word)


class LabelParams(FileParams):
    """Where a sample as a whole has a class, or several."""

    label_separator: Character | None = None
    """What separates the labels in one cell: a character, `space` or `none`."""
    multi_label: bool | None = None
    """Whether a sample may have several labels. True also merges a sample's rows."""
