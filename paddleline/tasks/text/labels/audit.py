"""What a data set of texts holds, and what is wrong with it."""

import re
import string
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from paddleline.data.pack import digest_of
from paddleline.labels.audit import SampleAudit
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem
from paddleline.sources.manifest import Manifest
from paddleline.tasks.text import MULTI_LABEL, TASK, TOKEN, USUAL_MOST_TOKENS
from paddleline.tasks.text.labels.listing import TextListing

_PIECE = re.compile(TOKEN)
_NO_SIGNS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


def estimated_tokens(text: str) -> int:
    """Before an encoder is chosen. Two tokens mark a text's ends."""
    return len(_PIECE.findall(text)) + 2


@dataclass
class TextAudit(SampleAudit):
    task: ClassVar[str] = TASK
    multi_label_task: ClassVar[str] = MULTI_LABEL
    noun: ClassVar[str] = "text"
    copies_share: ClassVar[tuple[str, str]] = "text", "wording"

    def found(self) -> dict[str, Any]:
        return {"columns": self.listing.columns} if self.listing.columns else {}

    def manifest(self) -> Manifest:
        contents = {own.digest: self.listing.texts[own.entry.file] for own in self.usable}
        return replace(super().manifest(), name_encoding=None, contents=contents)

    def as_json(self) -> dict[str, Any]:
        document = super().as_json()
        for problem in document["problems"]:
            if problem["file"] and problem["line"]:
                problem["file"] = problem["file"].removesuffix(f":{problem['line']}")
        return document


def inspect_texts(listing: TextListing) -> list[Inspected]:
    """Texts that differ only in letter case, spacing or punctuation are near duplicates."""
    inspected = []
    for entry in listing.entries:
        text = listing.texts[entry.file]
        data = text.encode()
        folded = unicodedata.normalize("NFKC", text).casefold().encode()
        wording = b" ".join(folded.translate(_NO_SIGNS).split()) or data
        inspected.append(Inspected(entry, digest_of(data), len(text), hash(wording)))
    return inspected


def length_problems(listing: TextListing) -> Iterator[Problem]:
    """A token has at least one character."""
    texts = (text for text in listing.texts.values() if len(text) + 2 > USUAL_MOST_TOKENS)
    long = sum(estimated_tokens(text) > USUAL_MOST_TOKENS for text in texts)
    if long:
        cause = (
            f"about {long / len(listing.texts):.1%} of the texts ({long:,}) are longer than "
            f"{USUAL_MOST_TOKENS} tokens, and will be cut off. preprocess.size goes up to 512"
        )
        yield Problem("cut_off", None, None, cause)
