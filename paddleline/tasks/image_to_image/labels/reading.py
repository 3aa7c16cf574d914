"""Lists pairs of images, from two folders or from the halves of each file."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from paddleline.errors import UserError
from paddleline.generative.listing import opened, plain_entries, spread
from paddleline.generative.pictures import halves
from paddleline.image_labels.images import Images
from paddleline.image_labels.pairing import Pairing
from paddleline.labels.listing import Entry, Listing, Problem, Unclear
from paddleline.labels.params import setting
from paddleline.sources.source import Source
from paddleline.tasks.image_to_image.labels import resemblance
from paddleline.tasks.image_to_image.labels.folders import LETTERS, Folders
from paddleline.tasks.image_to_image.labels.params import PAIRS, SIDE_BY_SIDE, PrepareParams
from paddleline.tasks.image_to_image.labels.resemblance import Pair

MOST_SCALE = 8
_HALVES = ("left", "right")


class Partner(NamedTuple):
    file: str  # that holds the target
    half: str | None = None  # the input's, where they share the file


@dataclass
class Pairs(Listing):
    by_file: ClassVar[tuple[str, ...]] = ()

    partners: dict[str, Partner] = field(default_factory=dict)
    scale: int = 1
    are_alike: bool = False  # whether each target shows its input's own light and shade
    gains_colour: bool = False

    def take_in(self, batch: Listing, prefix: str) -> None:
        if not isinstance(batch, Pairs) or batch.layout != self.layout:
            raise UserError(f"{prefix} must hold its pairs in the same way as the data does.")
        super().take_in(batch, prefix)
        for file, partner in batch.partners.items():
            self.partners[prefix + file] = partner._replace(file=prefix + partner.file)

    def conclude(self, sampled: list[Pair], inputs: str, targets: str, reason: str) -> None:
        self.scale = min(max(1, round(resemblance.scale_of(sampled))), MOST_SCALE)
        self.are_alike = resemblance.are_alike(sampled)
        self.gains_colour = resemblance.gains_colour(sampled)
        times = f", at {self.scale} times the size" if self.scale > 1 else ""
        self.facts += [
            f"Pairs: {len(self.partners):,}, from {inputs} to {targets}{times}",
            f"That is the input {reason}. To change it, see {setting('input')}",
        ]


def sampled_pairs(source: Source, folders: Folders) -> list[Pair]:
    names = {file: folders.pairs[file] for file in spread(list(folders.pairs))}
    images = dict(opened(source, [*names, *names.values()]))
    return [(images[a], images[b]) for a, b in names.items() if a in images and b in images]


def in_folders(images: Images, folders: Folders, params: PrepareParams) -> Pairs:
    sampled = _some(sampled_pairs(images.source, folders))
    reason = "by its name"
    if not folders.are_named:
        is_swapped, reason = _direction(sampled, folders[:2])
        if is_swapped:
            folders, sampled = folders.swapped(), [(b, a) for a, b in sampled]
    pairing = Pairing(images, params)
    entries = [Entry(file, (), pairing.split_in_path(file)) for file in sorted(folders.pairs)]
    partners = {file: Partner(target) for file, target in folders.pairs.items()}
    listing = Pairs(PAIRS, images.source, entries, partners=partners)
    cause = "the other folder has no image of this name, so it is left out"
    listing.remarks += [Problem.of_file(file, "no_partner", cause) for file in folders.strays]
    example = next((own for own in entries if own.split == "train"), entries[0]).file
    inputs, targets = (f"{own.rpartition('/')[0]}/" for own in (example, folders.pairs[example]))
    listing.conclude(sampled, inputs, targets, reason)
    return listing


def side_by_side(images: Images, params: PrepareParams) -> Pairs:
    wholes = [pixels for _, pixels in opened(images.source, spread(images.files))]
    wholes = [pixels for pixels in wholes if pixels.shape[1] > 1]
    half, reason = (params.input or "").lower(), "as you have set it"
    if not half:
        is_swapped, reason = _direction(_some([halves(own, "left") for own in wholes]), _HALVES)
        half = _HALVES[is_swapped]
    if half not in _HALVES:
        raise UserError(f"{setting('input', half)} must be left or right: each file holds a pair.")
    partners = {file: Partner(file, half) for file in images.files}
    listing = Pairs(SIDE_BY_SIDE, images.source, plain_entries(images, params), partners=partners)
    sampled = _some([halves(own, half) for own in wholes])
    listing.conclude(sampled, f"the {half} half of each file", "the other", reason)
    return listing


def _some(sampled: list[Pair]) -> list[Pair]:
    if not sampled:
        raise UserError("None of the pairs that were tried can be opened as images.")
    return sampled


def _direction(sampled: list[Pair], names: tuple[str, ...]) -> tuple[bool, str]:
    """Whether the second is the input, and why the input is."""
    for is_swapped, pairs in ((False, sampled), (True, [(b, a) for a, b in sampled])):
        quality = resemblance.why_first_is_input(pairs)
        if quality:
            return is_swapped, f"because it is {quality}"
    if names == LETTERS:
        return False, "by its name"
    raise Unclear(
        f"The images are pairs, but which is the input? Set {setting('input', names[0])}, "
        f"or --input {names[1]}."
    )
