"""Which image a label file means, where several have one name."""

import re

from paddleline.image_labels.images import Images, folded, plain_path
from paddleline.image_labels.params import TableParams
from paddleline.sources.filenames import Split, split_of_list, stem_of, words_of

_FOR_VIEWING = re.compile(r"(visuali[sz]|overlay|preview)[^/]*/", re.I)


def is_for_viewing(file: str) -> bool:
    """Whether it lies in a folder of copies with the labels drawn on them, as LabelMe exports."""
    return bool(_FOR_VIEWING.search(file))


class Ambiguous(Exception):
    """Its arguments are the images."""


class Pairing:
    def __init__(self, images: Images, params: TableParams) -> None:
        self._images = images
        self._params = params
        # A folder that holds everything says nothing, even if it is called training_data.
        self._common = set.intersection(*map(set, images.by_folder or [()]))

    def split_in_path(self, path: str) -> Split | None:
        """Of the innermost folder that names one, as `valid` and `train2017` do."""
        folders = [name for name in path.split("/")[:-1] if name not in self._common]
        return next(filter(None, map(self._split_in_name, reversed(folders))), None)

    def split_of_file(self, name: str) -> Split | None:
        """For a label file of many images, such as instances_val2017.json."""
        return split_of_list(name) or self._split_in_name(stem_of(name)) or self.split_in_path(name)

    def candidates(self, written: str) -> list[str]:
        """Label Studio's prefix may be on the file's name too."""
        name = written.replace("\\", "/").rpartition("/")[2]
        found = self._images.with_stem_of(name) or self._images.with_stem_of(written)
        return [file for files in found.values() for file in files]

    def image(self, written: str, listed_in: str, split: Split | None) -> str | None:
        """`split` is the label file's. It rules out another split's image of the same name."""
        path = folded(plain_path(written)).split("/")
        places = {*map(folded, listed_in.split("/")[:-1]), *words_of(stem_of(listed_in))}

        def merit(file: str) -> tuple[int, ...]:
            own = folded(file).split("/")
            pairs = zip(reversed(own[:-1]), reversed(path[:-1]), strict=False)
            return (
                next((n for n, (a, b) in enumerate([*pairs, (0, 1)]) if a != b), 0),
                split is not None and self.split_in_path(file) == split,
                not is_for_viewing(file),
                len(places.intersection(own[:-1])),
                own[-1] == path[-1],
                stem_of(own[-1]) in (path[-1], stem_of(path[-1])),
                not own[-1].endswith(".png"),  # of a photo and its mask
            )

        merits = {file: merit(file) for file in self.candidates(written)}
        best = [file for file, own in merits.items() if own == max(merits.values())]
        if len(best) > 1:
            raise Ambiguous(*best)
        return best[0] if best else None

    def own_image(self, label_file: str, written: str) -> str | None:
        """For a file of one image. Its own name counts first: the one inside is often stale."""
        split = self.split_in_path(label_file)
        for name in filter(None, (stem_of(label_file), written)):
            file = self.image(name, label_file, split)
            if file and (not split or self.split_in_path(file) in (None, split)):
                return file
        return None

    def _split_in_name(self, name: str) -> Split | None:
        named = map(self._params.split_named, [name, *words_of(name)])
        splits = set(filter(None, named))
        return splits.pop() if len(splits) == 1 else None
