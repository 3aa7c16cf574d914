"""Programs written against the first release still import, and still run."""

import sys
from importlib import import_module

import pytest
from imports import ROOT
from samples import run

_, *LINES = (ROOT / "tests/released/names.txt").read_text().splitlines()


def test_every_released_name_is_found_under_its_old_path():
    lost = []
    for module, *names in map(str.split, LINES):
        lost += [f"{module}.{name}" for name in names if not hasattr(import_module(module), name)]
    assert len(LINES) > 150
    assert lost == []


def test_a_name_that_never_was_is_still_an_import_error():
    with pytest.raises(ImportError, match="Nothing"):
        from paddleline.config.train import Nothing  # noqa: F401


def test_a_deployments_old_imports_need_no_paddle():
    program = """
import sys
from paddleline.deploy.gallery import Gallery
from paddleline.deploy.pictures import image_files
from paddleline.deploy.runtime import Runtime
from paddleline.deploy.server.app import create_app
from paddleline.models.info import ModelInfo
from paddleline.tasks.registry import TASKS
print(*sys.modules)
"""
    loaded = set(run(sys.executable, "-c", program).stdout.split())
    assert not loaded & {"paddle", "dvc", "scipy", "jinja2", "onnx", "safetensors", "joblib"}
