"""What a data set of texts holds, and what is wrong with it."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from paddleline.data.pack import digest_of
from paddleline.labels.audit import (
    UNTRAINABLE,
    SampleAudit,
    class_problems,
    copy_problems,
    group_leaks,
    too_many_unusable,
    untrainable_classes,
)
from paddleline.labels.corrections import Corrections, Row, WholeSamples, corrections_for
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Entry, Problem
from paddleline.labels.splits import assign_splits
from paddleline.sources.manifest import Manifest, Sample
from paddleline.tasks.text import MULTI_LABEL, PAIR_MARK, TASK, TOKEN, USUAL_MOST_TOKENS
from paddleline.tasks.text.labels.listing import TextListing
from paddleline.tasks.text.labels.params import WrittenParams

_PIECE = re.compile(TOKEN)


def estimated_tokens(text: str) -> int:
    """Before an encoder is chosen. Two tokens mark a text's ends."""
    return len(_PIECE.findall(text)) + 2


@dataclass(frozen=True)
class TextAudit(SampleAudit):
    task: ClassVar[str] = TASK
    noun: ClassVar[str] = "text"

    listing: Any = None  # the `TextListing` of data that could be listed

    @classmethod
    def of(cls, listing: TextListing, params: WrittenParams, for_training: bool) -> Self:
        corrections = corrections_for(params, listing)
        reading = [*listing.description(), *corrections.description()]
        listing.declared_classes = listing.classes()  # before a class can be corrected away
        texts = _inspected(listing)
        assign_splits(texts, params.splits, for_training)
        texts = corrections.applied(texts, cls.corrector(corrections, listing))
        listing.remarks += corrections.remarks
        limit = params.max_unusable
        blockers = list(too_many_unusable(texts, listing.unusable, listing, limit, cls.noun))
        if len({PAIR_MARK in text for text in listing.texts.values()}) > 1:
            blockers.append("Some of the files hold pairs, and others single texts.")
        if for_training and not blockers:
            blockers += cls.untrainable(texts)
        problems = [
            *(Problem(UNTRAINABLE, None, None, why) for why in blockers),
            *listing.unusable,
            *listing.remarks,
            *copy_problems(texts, "text", "wording"),
            *group_leaks(texts),
            *class_problems(texts, listing.classes(), [], cls.noun),
            *cls.length_problems(listing),
        ]
        return cls(listing.classes(), texts, problems, listing.layout, reading, listing)

    @classmethod
    def corrector(
        cls, corrections: Corrections, listing: Any
    ) -> Callable[[Inspected, list[Row]], None]:
        return WholeSamples(corrections, listing)

    @classmethod
    def untrainable(cls, texts: list[Inspected]) -> Iterator[str]:
        return untrainable_classes(texts, cls.noun)

    @classmethod
    def length_problems(cls, listing: TextListing) -> Iterator[Problem]:
        long = sum(estimated_tokens(text) > USUAL_MOST_TOKENS for text in listing.texts.values())
        if long:
            cause = (
                f"about {long / len(listing.texts):.1%} of the texts ({long:,}) are longer than "
                f"{USUAL_MOST_TOKENS} tokens, and will be cut off. preprocess.size goes up to 512"
            )
            yield Problem("cut_off", None, None, cause)

    def kind(self) -> str:
        return MULTI_LABEL if self.listing.multi_label else TASK

    def target(self, entry: Entry, ids: dict[str, int]) -> Any:
        return tuple(ids[name] for name in entry.labels)

    def manifest(self) -> Manifest:
        ids = {name: id_ for id_, name in enumerate(self.classes)}
        samples = []
        for text in self.usable:
            entry = text.entry
            assert entry.split
            samples.append(Sample(entry.file, text.digest, entry.split, self.target(entry, ids)))
        contents = {own.digest: self.listing.texts[own.file] for own in samples}
        found = {"columns": self.listing.columns} if self.listing.columns else {}
        return Manifest(self.kind(), self.classes, samples, contents=contents, found=found)

    def as_json(self) -> dict[str, Any]:
        document = super().as_json()
        for problem in document["problems"]:
            if problem["file"] and problem["line"]:
                problem["file"] = problem["file"].removesuffix(f":{problem['line']}")
        return document


def _inspected(listing: TextListing) -> list[Inspected]:
    """Texts that differ only in letter case, spacing or punctuation are near duplicates."""
    wordings: dict[str, int] = {}
    inspected = []
    for entry in listing.entries:
        text = listing.texts[entry.file]
        folded = unicodedata.normalize("NFKC", text).casefold()
        wording = re.sub(r"[ \t\n!-/:-@\[-`{-~]+", " ", folded).strip() or text
        number = wordings.setdefault(wording, len(wordings))
        inspected.append(Inspected(entry, digest_of(text.encode()), len(text), number))
    return inspected
