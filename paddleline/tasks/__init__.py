"""A folder for each task. PADDLELINE_TASKS names further folders that hold tasks of your own."""

import os

__path__.extend(filter(None, os.environ.get("PADDLELINE_TASKS", "").split(os.pathsep)))
