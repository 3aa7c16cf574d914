"""Names the extra to install, where a deployment lacks what a command imports."""

from collections.abc import Iterator
from contextlib import contextmanager

from paddleline.errors import UserError

_OPTIONAL = """charset_normalizer dvc dvclive filelock huggingface_hub jinja2 joblib matplotlib
    networkx onnx openpyxl paddle paddle2onnx ruamel safetensors scipy snakemake yaml""".split()
_WITHOUT_PADDLE = ("check", "compare", "evaluate", "import-config")


@contextmanager
def naming_extras(command: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        module = str(error.name).partition(".")[0]
        if module not in _OPTIONAL:
            raise
        extras = "pipeline" if command in _WITHOUT_PADDLE else "pipeline,cpu"
        raise UserError(
            f"`{command}` needs {module}, which a deployment goes without. "
            f'Install "paddleline[{extras}]".'
        ) from None
