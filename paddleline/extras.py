"""Names the extra to install, where a deployment lacks what a command imports."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from paddleline.errors import UserError

_OPTIONAL = """dvc dvclive filelock huggingface_hub jinja2 joblib matplotlib networkx onnx
    paddle paddle2onnx ruamel safetensors scipy sklearn snakemake threadpoolctl yaml""".split()
_TRACKERS = ("mlflow", "tensorboardX")
_OF_TASKS = {"av": "video", "tokenizers": "text"}
_WITHOUT_PADDLE = ("check", "compare", "evaluate", "import-config", "package", "track", "suggest")


def task_library(name: str) -> Any:
    """Import a library that only a task's own extra installs."""
    try:
        return import_module(name)
    except ModuleNotFoundError:
        extra = _OF_TASKS[name]
        raise UserError(f'For {extra}, install "paddleline[{extra}]", which has {name}.') from None


@contextmanager
def naming_extras(command: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        module = str(error.name).partition(".")[0]
        if module in _TRACKERS:
            raise UserError(f'For {module}, install "paddleline[trackers]".') from None
        if module not in _OPTIONAL:
            raise
        extras = "pipeline" if command in _WITHOUT_PADDLE else "pipeline,cpu"
        raise UserError(
            f"`{command}` needs {module}, which a deployment goes without. "
            f'Install "paddleline[{extras}]".'
        ) from None
