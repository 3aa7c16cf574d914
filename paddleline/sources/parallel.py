"""Work on each file, spread over processes: small files spend their time in Python, not in C."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from joblib import Parallel, delayed

from paddleline.threads import thread_limit

T = TypeVar("T")

_CHUNK_BYTES = 2_000_000
_CHUNK_FILES = 1000
_FEW_CHUNKS = 8  # done sooner in this process than workers can start


def map_files(work: Callable[[bytes], T], files: Iterable[bytes]) -> Iterator[T]:
    """Like `map`, in order, reading only a little ahead."""
    chunks = _chunks(files)
    head = list(islice(chunks, _FEW_CHUNKS))
    workers = thread_limit() if len(head) == _FEW_CHUNKS else 1
    run = Parallel(workers, return_as="generator", batch_size=1)
    for results in run(delayed(_map_chunk)(work, chunk) for chunk in chain(head, chunks)):
        yield from results


def _map_chunk(work: Callable[[bytes], T], chunk: list[bytes]) -> list[T]:
    return [work(data) for data in chunk]


def _chunks(files: Iterable[bytes]) -> Iterator[list[bytes]]:
    chunk: list[bytes] = []
    size = 0
    for data in files:
        chunk.append(data)
        size += len(data)
        if size >= _CHUNK_BYTES or len(chunk) == _CHUNK_FILES:
            yield chunk
            chunk = []
            size = 0
    if chunk:
        yield chunk
