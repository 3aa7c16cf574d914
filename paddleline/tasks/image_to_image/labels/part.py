"""Reads pairs, domains or attributes, for `init`, `check` and the prepare stage."""

from pathlib import Path

from paddleline.config.section import given
from paddleline.generative.listing import (
    are_one_heap,
    are_side_by_side,
    has_only_images,
    images_of,
    opened,
    spread,
)
from paddleline.generative.pictures import halves
from paddleline.image_labels.images import Images
from paddleline.image_labels.layouts.reading import ClassLabels
from paddleline.image_labels.mask_files.reading import kind_of_masks
from paddleline.image_labels.pairing import Pairing
from paddleline.labels.listing import Entry, Listing, Unclear
from paddleline.labels.params import setting
from paddleline.sources.filenames import words_of
from paddleline.tasks.image_to_image.labels.audit import (
    TranslationAudit,
    audit_pairs,
    audit_unpaired,
)
from paddleline.tasks.image_to_image.labels.folders import LETTERS, levels, paired_folders
from paddleline.tasks.image_to_image.labels.params import PAIRS, SIDE_BY_SIDE, PrepareParams
from paddleline.tasks.image_to_image.labels.reading import (
    Pairs,
    in_folders,
    sampled_pairs,
    side_by_side,
)
from paddleline.tasks.image_to_image.labels.resemblance import are_related

_SURE_NAMES = ("input", "target")  # no one names classes so


class TranslationLabels(ClassLabels):
    audit_class = TranslationAudit
    params_class = PrepareParams
    outranks_classes = True

    def resembles(self, source: Path, labels: Path | None) -> bool:
        return False

    def recognises(self, source: Path, labels: Path | None) -> bool:
        """Class folders may have the same names and numbers, so the images must go together."""
        if labels:
            return False
        params = PrepareParams(source=source, classes=[])
        images = images_of(params)
        if not images.files:
            return False
        if are_one_heap(images, params):
            return has_only_images(images.source) and _holds_pairs(images)
        try:
            folders = paired_folders(images, params)
        except Unclear:
            return not kind_of_masks(source, None)
        if _lettered_domains(images, params):
            return True
        if not folders or not (folders.are_named or folders[:2] == LETTERS):
            return False
        is_sure = folders[:2] == _SURE_NAMES or are_related(sampled_pairs(images.source, folders))
        return is_sure and not kind_of_masks(source, None)

    def listed(self, params: PrepareParams) -> Listing:  # type: ignore[override]
        images, layout = images_of(params), params.layout
        may_be_pairs = layout == "auto" and images.files and not given(params.labels)
        if layout == SIDE_BY_SIDE or (may_be_pairs and _may_be_halved(images, params)):
            return side_by_side(images, params)
        folders = paired_folders(images, params) if may_be_pairs or layout == PAIRS else None
        is_asked = layout == PAIRS or params.input
        if folders and (
            is_asked
            or folders[:2] == _SURE_NAMES
            or (folders.are_named and len(folders.pairs) < 4)  # too few to tell
            or are_related(sampled_pairs(images.source, folders))
        ):
            return in_folders(images, folders, params)
        if is_asked:
            raise Unclear(
                "No two folders hold images of the same names. Name the folder of the inputs with "
                f"{setting('input')}. docs/images.md has the layouts."
            )
        lettered = layout in ("auto", "folders") and _lettered_domains(images, params)
        if lettered and params.classes:
            lettered.declare_classes(params.classes)
        return lettered or super().listed(params)

    def inspected(
        self, listing: Listing, params: PrepareParams, memo_dir: Path | None
    ) -> TranslationAudit:
        if isinstance(listing, Pairs):
            return audit_pairs(listing, memo_dir)
        return audit_unpaired(listing, memo_dir)


def _may_be_halved(images: Images, params: PrepareParams) -> bool:
    if not are_one_heap(images, params):
        return False
    return bool(params.input) or (has_only_images(images.source) and are_side_by_side(images))


def _holds_pairs(images: Images) -> bool:
    """Panoramas are twice as wide as high too, and may have classes in their names."""
    sampled = opened(images.source, spread(images.files))
    return are_side_by_side(images) and are_related([halves(own, "left") for _, own in sampled])


def _lettered_domains(images: Images, params: PrepareParams) -> Listing | None:
    """From trainA and trainB, as CycleGAN's data sets have them."""
    is_fused = any(
        len(words) == 2 and params.split_named(words[0]) and words[1] in LETTERS
        for folder in images.by_folder
        for words in map(words_of, folder)
    )
    sides = next(levels(images, params), {}) if is_fused else {}
    if sides.keys() != set(LETTERS):
        return None
    pairing = Pairing(images, params)
    entries = [
        Entry(file, (letter.upper(),), pairing.split_in_path(file))
        for letter in LETTERS
        for files in sides[letter].values()
        for file in files
    ]
    return Listing("folders", images.source, entries, ["Two domains, without pairs"])


PART = TranslationLabels()
