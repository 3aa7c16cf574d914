"""Labels from the files' own names, as in `cat.12.jpg` or `Abyssinian_100.jpg`."""

import re
from collections import Counter

from paddleline.data.names import some
from paddleline.image_labels.images import Images
from paddleline.image_labels.layouts.folder_names import split_above, split_folders
from paddleline.image_labels.params import ReadingParams
from paddleline.labels.listing import Entry, Listing, Problem
from paddleline.sources.filenames import split_named, stem_of, words_of
from paddleline.sources.text import tidy

LAYOUT = "names"
_NUMBERING = "0123456789 ._-()"
_DEFAULT_PREFIXES = set(
    """img image images im dsc dscn dscf dcim pxl dji gopr mvimg p pic picture photo photos scan
    screenshot screen shot frame file sample untitled whatsapp signal copy vid id isic""".split()
)
_LEAST_PER_CLASS = 3


def read_file_names(images: Images, params: ReadingParams) -> Listing:
    listing = Listing(LAYOUT, images.source)
    splits = split_folders(images.by_folder, params)
    unnamed = 0
    for folder, files in images.by_folder.items():
        split = split_above(folder, splits)
        for file in files:
            label = _label_in(stem_of(file))
            if label:
                listing.entries.append(Entry(file, (label,), split))
            elif split != "test":
                unnamed += 1
    if not listing.entries:
        return listing
    listing.merge_spellings()
    first = listing.entries[0]
    listing.facts = [f"Layout: labels in the files' names, so {first.file} is {first.labels[0]}"]
    counts = Counter(entry.labels[0] for entry in listing.entries)
    in_rare = sum(count for count in counts.values() if count < _LEAST_PER_CLASS)
    if unnamed + in_rare > 0.1 * counts.total():
        listing.doubts.append(f"the names share too little to be classes ({some(list(counts))})")
    if params.layout != LAYOUT:
        cause = f"nothing else labels it, so its class is guessed from its name: {first.labels[0]}"
        listing.remarks.append(Problem.of(first, "guessed_labels", cause))
    return listing


def _label_in(stem: str) -> str | None:
    """The name without its serial number, unless it is a default such as `IMG_0001`."""
    label = stem.rstrip(_NUMBERING)
    if label == stem or re.match(r"\d\d", label):  # the number comes first
        label = label.lstrip(_NUMBERING)
    words = words_of(label)
    if label == stem or re.search(r"\d\d", label) or not words:
        return None
    if words[0] in _DEFAULT_PREFIXES or all(map(split_named, words)):
        return None
    return tidy(label)
