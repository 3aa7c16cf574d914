"""Score one network cheaply on the data, at each input size and precision."""

from pathlib import Path

from paddleline.config.stored import write_json
from paddleline.data.cache import open_cache
from paddleline.errors import UserError
from paddleline.models.metric import metric_of
from paddleline.search.candidates.files import PROBE_FILE
from paddleline.search.candidates.part import search_part
from paddleline.training.devices import use_device


def run(sizes: list[int], frozen: list[str], samples: int, cache_dir: Path, out: Path) -> None:
    data = open_cache(cache_dir)
    if len(data.train) < 2:
        noun = data.info.preprocessing.noun
        raise UserError(f"The search needs training {noun}s. See prepare.splits.")
    use_device("cpu")  # Paddle only exports here
    part = search_part(data.info.task)
    if out.name in frozen or not part.takes_any_size(out.name):
        sizes = [max(sizes)]  # such a network is there for its accuracy, and is slow to probe
    scores = part.probe(out.name, data, sizes, samples, out)
    figure = part.figure or metric_of(data.info.task).name
    write_json(out / PROBE_FILE, {"metric": figure, "scores": scores})
