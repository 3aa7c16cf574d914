"""Takes rare tokens out of a tokenizer. A word that loses its token falls into smaller pieces."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from paddleline.tasks.text import PAIR_MARK
from paddleline.tasks.text.data.tokenizer import packed, tokenizer_of, unpacked


def narrowed(stored: str, texts: Iterable[str], common: int) -> tuple[str, list[int]]:
    """A tokenizer that splits these texts as before, and the former id of each of its tokens.

    It also keeps the first `common` tokens, since a vocabulary lists the frequent ones first, and
    every single character.
    """
    tokenizer = tokenizer_of(stored)
    document = json.loads(unpacked(stored))
    model = document["model"]
    ids: dict[str, int] = tokenizer.get_vocab()
    kept = {id_ for token, id_ in ids.items() if id_ < common or len(token.removeprefix("##")) == 1}
    kept |= {token["id"] for token in document["added_tokens"]}
    for text in texts:
        for part in text.split(PAIR_MARK):
            kept.update(tokenizer.encode(part).ids)
    if model["type"] == "BPE":
        kept |= _ancestors(kept, model["merges"], ids)
        model["merges"] = [pair for pair in model["merges"] if ids["".join(pair)] in kept]

    former = sorted(kept)
    new_id = {old: new for new, old in enumerate(former)}
    if model["type"] == "Unigram":
        model["vocab"] = [model["vocab"][old] for old in former if old < len(model["vocab"])]
        model["unk_id"] = new_id.get(model["unk_id"])
    else:
        model["vocab"] = {
            token: new_id[old] for token, old in model["vocab"].items() if old in kept
        }
    for token in document["added_tokens"]:
        token["id"] = new_id[token["id"]]
    _renumber(document["post_processor"], new_id)
    return packed(json.dumps(document, ensure_ascii=False)), former


def _ancestors(kept: set[int], merges: list[list[str]], ids: dict[str, int]) -> set[int]:
    """The tokens that byte-pair encoding may pass through on its way to these."""
    halves: dict[int, list[int]] = defaultdict(list)
    for pair in merges:
        halves[ids["".join(pair)]] += [ids[half] for half in pair]
    found: set[int] = set()
    pending = kept
    while pending:
        pending = {half for id_ in pending for half in halves[id_]} - found
        found |= pending
    return found


def _renumber(processor: dict[str, Any], new_id: dict[int, int]) -> None:
    """The marks that a post-processor puts around a text."""
    for inner in processor.get("processors", ()):
        _renumber(inner, new_id)
    for token in processor.get("special_tokens", {}).values():
        token["ids"] = [new_id[old] for old in token["ids"]]
    for key in processor.keys() & {"cls", "sep"}:
        processor[key][1] = new_id[processor[key][1]]
