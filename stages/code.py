"""Write down what DVC cannot see, such as a hash of each other stage's code.

It runs at every `dvc repro`, so it is started as `python -m stages.code`, without the runner.
"""

import gc
from pathlib import Path

from paddleline.config.tasks import use_own_tasks
from paddleline.errors import exit_on_user_error
from paddleline.workspace import derived
from paddleline.workspace.code import require_current
from paddleline.workspace.pin import warn_if_not_pinned

if __name__ == "__main__":
    with exit_on_user_error():
        use_own_tasks(Path.cwd())
        require_current(Path.cwd())
        warn_if_not_pinned(Path.cwd())
        derived.refresh()
    gc.freeze()  # which spares the last collection
