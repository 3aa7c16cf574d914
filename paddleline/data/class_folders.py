"""Labels and splits from the folders that images are filed in."""

from paddleline.data.filenames import may_be_image, split_named
from paddleline.data.listing import Entry, Listing, Problem
from paddleline.data.text import tidy


def read_class_folders(names: list[str]) -> Listing:
    files = [name for name in names if not name.endswith("/") and may_be_image(name)]
    folders = {_folder_of(file) for file in files}
    top = _wrapper(folders)
    folders = {folder[len(top) :] for folder in folders if folder[: len(top)] == top}
    # A class may be called `train` too, but its images sit directly inside it.
    splits_first = any(len(f) > 1 and split_named(f[0]) for f in folders) and not any(
        len(f) == 1 and split_named(f[0]) == "train" and not _has_subfolders(f, folders)
        for f in folders
    )
    splits_last = not splits_first and all(len(f) > 1 and split_named(f[1]) for f in folders if f)
    class_depth = 1 if splits_first else 0

    listing = Listing()
    labels: dict[str, tuple[str]] = {}  # shared between entries, which may number millions
    for file in files:
        whole = _folder_of(file)
        folder = whole[len(top) :] if whole[: len(top)] == top else ()
        split = split_named(folder[0]) if splits_first and folder else None
        if len(folder) <= class_depth or (splits_first and not split):
            cause = f"left out, as it is not in a {'split and ' * splits_first}class folder"
            listing.remarks.append(Problem.of(Entry(file, ()), "unlabelled", cause))
            continue
        if (name := folder[class_depth]) not in labels:
            labels[name] = (tidy(name),)
        listing.entries.append(
            Entry(file, labels[name], split_named(folder[1]) if splits_last else split)
        )

    for name in names:
        whole = _folder_of(name) if name.endswith("/") else ()
        folder = whole[len(top) :] if whole[: len(top)] == top else ()
        is_class_folder = (
            len(folder) == class_depth + 1 and bool(split_named(folder[0])) == splits_first
        )
        if is_class_folder and folder[-1] not in labels:
            listing.empty_folders.append(name)
    listing.merge_spellings()
    return listing


def _folder_of(name: str) -> tuple[str, ...]:
    return tuple(name.split("/")[:-1])


def _has_subfolders(folder: tuple[str, ...], folders: set[tuple[str, ...]]) -> bool:
    return any(len(other) > len(folder) and other[: len(folder)] == folder for other in folders)


def _wrapper(folders: set[tuple[str, ...]]) -> tuple[str, ...]:
    """The folders that only wrap the data set, as an archive's top folder does."""
    top: tuple[str, ...] = ()
    while True:
        inside = {folder[: len(top) + 1] for folder in folders if len(folder) > len(top)}
        if len(inside) != 1:
            return top
        (only,) = inside
        if split_named(only[-1]) or not _has_subfolders(only, folders):
            return top
        top = only
