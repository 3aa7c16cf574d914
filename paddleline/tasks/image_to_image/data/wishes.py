"""What a caller asks of an image: a domain, or attributes to add and to remove."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paddleline.data.names import class_finder
from paddleline.generative.names import id_of

WITHOUT = "no-"

Wish = dict[int, int]  # by the id of a class: 1 to have it, and -1 to lack it


class Request(NamedTuple):
    picture: Any
    wish: Wish | None = None
    half: str | None = None  # of a file that holds a pair, the input's


def wish_for(to: str, classes: Sequence[str], are_attributes: bool) -> Wish:
    is_known = class_finder(classes)
    if not are_attributes or is_known(to):
        return {id_of(to, classes): 1}
    wish = {}
    for name in map(str.strip, to.split(",")):
        is_removed = name.lower().startswith(WITHOUT) and not is_known(name)
        wish[id_of(name[len(WITHOUT) :] if is_removed else name, classes)] = -1 if is_removed else 1
    return wish


def usual_wish(count: int) -> Wish:
    """The last class, so that A turns into B."""
    return {count - 1: 1} if count else {}


def change_of(has: Sequence[int], to: int) -> Wish:
    """The wish that changes one class of an image."""
    return {to: -1 if to in has else 1}


def in_words(wish: Wish, classes: Sequence[str]) -> str:
    return ",".join(WITHOUT * (sign < 0) + classes[id_] for id_, sign in wish.items())


def as_inputs(wish: Wish, count: int) -> dict[str, np.ndarray]:
    signs = [wish.get(id_, 0) for id_ in range(count)]
    return {"conditions": np.array(signs, np.float32)} if count else {}
