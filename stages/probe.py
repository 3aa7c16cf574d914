"""Score one pretrained network on the data, frozen, at each image size and precision."""

from pathlib import Path

from paddleline.data.cache import open_cache
from paddleline.search.measurements import PROBE_FILE
from paddleline.search.probe import probe_network
from paddleline.stored import write_json
from paddleline.training.devices import use_device


def run(sizes: list[int], images: int, cache_dir: Path, out: Path) -> None:
    use_device("cpu")  # Paddle only exports here
    write_json(out / PROBE_FILE, probe_network(out.name, open_cache(cache_dir), sizes, images, out))
