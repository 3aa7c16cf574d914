"""Makes more texts of those in train, for a teacher to answer (Tang et al., 2019)."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.tasks.text.data.params import IDS, SEGMENTS, as_inputs

# The mean chances that a token gives way to a similar one, gives way to any, or is left out.
SIMILAR = 0.07
ANY = 0.03
DROPPED = 0.05
NEIGHBOURS = 8
_TOKENS_AT_ONCE = 1024


def altered(
    texts: Sequence[Tensors], copies: int, words: np.ndarray, marks: Collection[int], seed: int
) -> Iterator[Tensors]:
    """`words` are the teacher's embeddings. `marks` are the tokens around a text, which stay."""
    random = np.random.default_rng(seed)
    is_word = ~np.isin(np.arange(len(words)), list(marks))
    tokens = np.concatenate([own[IDS] for own in texts])
    tokens = tokens[is_word[tokens]]
    if not len(tokens):
        return
    nearest = _nearest(words, np.unique(tokens), is_word)
    for _ in range(copies):
        for text in texts:
            ids, count = text[IDS], len(text[IDS])
            chances = np.cumsum([SIMILAR, ANY, DROPPED]) * random.uniform(0, 2)
            draws = np.where(is_word[ids], random.random(count), 1)
            similar = nearest[ids, random.integers(NEIGHBOURS, size=count)]
            other = random.choice(tokens, count)
            ids = np.select([draws < chances[0], draws < chances[1]], [similar, other], ids)
            kept = (draws < chances[1]) | (draws >= chances[2])
            yield as_inputs(ids[kept], text[SEGMENTS][kept].tolist())


def _nearest(words: np.ndarray, wanted: np.ndarray, is_word: np.ndarray) -> np.ndarray:
    """By token. They bring in words that train lacks."""
    centred = words - words.mean(0)
    directions = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    nearest = np.zeros((len(words), NEIGHBOURS), int)
    for start in range(0, len(wanted), _TOKENS_AT_ONCE):
        own = wanted[start : start + _TOKENS_AT_ONCE]
        distances = np.where(is_word, -directions[own] @ directions.T, np.inf)
        distances[np.arange(len(own)), own] = np.inf
        nearest[own] = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return nearest
