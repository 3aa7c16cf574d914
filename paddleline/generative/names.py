"""From the name that a caller gives to one of a model's classes."""

from collections.abc import Sequence

from paddleline.data.names import class_finder, some
from paddleline.errors import BadInput


def id_of(name: str, classes: Sequence[str]) -> int:
    found = class_finder(classes)(name.strip())
    if found is None:
        choices = (
            f"Choose from {some(list(classes), 50)}" if classes else "It has nothing to choose from"
        )
        raise BadInput(f"The model does not know {name[:80]}. {choices}.")
    return classes.index(found)
