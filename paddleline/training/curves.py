"""Training curves for `dvc plots show`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dvclive import Live

from paddleline.training.checkpoints import Epoch


class _Files(Live):
    """A `Live` that does not open the DVC repository, which would fail before a first commit."""

    def _init_dvc(self) -> None:
        pass


@contextmanager
def curves(folder: Path, metric: str) -> Iterator[Callable[[Epoch], None]]:
    """Yield a callback for `fit`."""
    # Left to its defaults, DVCLive would rewrite dvc.yaml and make git commits.
    with _Files(str(folder), save_dvc_exp=False, dvcyaml=None) as live:

        def record(epoch: Epoch) -> None:
            live.step = epoch.number
            live.log_metric("train/loss", epoch.loss)
            live.log_metric("train/lr", epoch.lr)
            if epoch.val is not None:
                live.log_metric(f"val/{metric}", epoch.val)
            live.make_summary()

        yield record
