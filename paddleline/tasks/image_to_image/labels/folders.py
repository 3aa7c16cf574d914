"""Finds the two folders whose images go together by name, wherever in the tree they lie."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from paddleline.data.names import some
from paddleline.generative.listing import plain_name
from paddleline.image_labels.images import Images, folded
from paddleline.image_labels.pairing import Pairing
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.sources.filenames import stem_of
from paddleline.tasks.image_to_image.labels.params import PrepareParams

LETTERS = ("a", "b")
_INPUTS = """input inputs source src noisy noise degraded corrupted blur blurry blurred hazy haze
    rain rainy low lr lq lowres before""".split()
_TARGETS = """target targets output outputs clean sharp clear norain high hr hq highres gt truth
    groundtruth original originals reference after""".split()
_ENDING = re.compile(rf"[-_. ](?:{'|'.join([*_INPUTS, *_TARGETS, *LETTERS])})$|(?<=\d)_?x[2-8]$")
_SCALE_FOLDER = re.compile(r"x[2-8]", re.I)  # as DIV2K has within its inputs

Side = dict[tuple[str | None, ...], list[str]]  # the files, by what partners have in common


class Folders(NamedTuple):
    first: str
    second: str
    pairs: dict[str, str]
    strays: list[str]  # the files without a partner
    are_named: bool  # whether their names say which is the input

    def swapped(self) -> "Folders":
        pairs = {b: a for a, b in self.pairs.items()}
        return self._replace(first=self.second, second=self.first, pairs=pairs)


def levels(images: Images, params: PrepareParams) -> Iterator[dict[str, Side]]:
    """For each depth of the tree, the folders there by their plain names."""
    pairing = Pairing(images, params)
    common = set.intersection(*map(set, images.by_folder or [()]))
    places = {}
    for folder in images.by_folder:
        names: list[str] = []
        for name in (name for name in folder if name not in common):
            if names and _SCALE_FOLDER.fullmatch(name):
                names[-1] += f" {plain_name(name, params)}"
            elif plain_name(name, params):
                names.append(plain_name(name, params))
        places[folder] = names
    for depth in range(max(map(len, places.values()), default=0)):
        sides: dict[str, Side] = defaultdict(lambda: defaultdict(list))
        for folder, names in places.items():
            for file in images.by_folder[folder] if len(names) > depth else ():
                key = pairing.split_in_path(file), *names[:depth], *names[depth + 1 :], _key(file)
                sides[names[depth]][key].append(file)
        yield sides


def paired_folders(images: Images, params: PrepareParams) -> Folders | None:
    for sides in levels(images, params):
        names = _chosen(list(sides), params)
        if names:
            first, second = (sides[name] for name in names)
            shared = first.keys() & second.keys()
            if len(shared) > min(len(first), len(second)) / 2:
                pairs = {a: _only(second[key], a) for key in shared for a in first[key]}
                spare = [side[key] for side in (first, second) for key in side.keys() - shared]
                are_named = bool(params.input) or _has_role(names[0], _INPUTS)
                strays = sorted(file for files in spare for file in files)
                return Folders(*names, dict(sorted(pairs.items())), strays, are_named)
    return None


def _chosen(names: list[str], params: PrepareParams) -> tuple[str, str] | None:
    """The inputs' folder and the targets', if that can be said, or else the only two."""
    if params.input:
        wanted = " ".join(
            filter(None, (plain_name(own, params) for own in params.input.split("/")))
        )
        inputs = [name for name in names if f" {name}".endswith(f" {wanted}")]
    else:
        inputs = [name for name in names if _has_role(name, _INPUTS)]
    others = [name for name in names if name not in inputs]
    targets = [name for name in others if _has_role(name, _TARGETS)]
    if len(targets) == 1 < len(inputs) and len(others) == 1:
        raise Unclear(f"{some(inputs)} could each be the inputs. Choose with {setting('input')}.")
    if len(inputs) == 1 == len(targets or others):
        return inputs[0], (targets or others)[0]
    if len(names) == 2 and not params.input:
        first, second = sorted(names, key=lambda name: (name in targets, name))
        return first, second
    return None


def _has_role(name: str, words: list[str]) -> bool:
    return not set(words).isdisjoint(name.split())


def _key(file: str) -> str:
    return _ENDING.sub("", folded(stem_of(file)))


def _only(targets: list[str], file: str) -> str:
    if len(targets) > 1:
        raise Unclear(f"{some(targets)} could each be the target of {file}. Keep only one.")
    return targets[0]
