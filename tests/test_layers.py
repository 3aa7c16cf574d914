"""Imports go one way, so the folders have no cycle, and the core knows no task."""

import ast
import re

import pytest
from imports import ROOT, imported_files, modules

from paddleline.config.tasks import base_of

# From the lowest. A folder imports only those before it, and the modules beside them.
LAYERS = """config data sources labels models kernels training deploy labelling measure compress
    search report server package workspace cli classifiers vision image_labels generative
    tasks""".split()


def imports_of(path):
    found = {file for module in modules(path) for file in imported_files(module)}
    return {file for file in found if not file.startswith(f"{path}/")}


def test_every_folder_has_its_layer():
    assert {file.parent.name for file in ROOT.glob("paddleline/*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_lower_ones(layer):
    above = [f"paddleline/{name}/" for name in LAYERS[LAYERS.index(layer) + 1 :]]
    forbidden = (*above, "stages/", "workflow/")
    assert not [file for file in imports_of(f"paddleline/{layer}") if file.startswith(forbidden)]


@pytest.mark.parametrize(
    ("path", "forbidden"),
    [
        (
            "stages",
            ("workflow/", "paddleline/tasks/", "paddleline/vision/", "paddleline/image_labels/"),
        ),
        ("workflow", ("paddleline/tasks/", "paddleline/vision/", "paddleline/image_labels/")),
        ("paddleline/deploy", ("paddleline/training/", "paddleline/kernels/")),
        ("paddleline/server", ("paddleline/training/", "paddleline/compress/")),
    ],
)
def test_what_must_stay_apart_does(path, forbidden):
    assert imports_of(path)
    assert not [file for file in imports_of(path) if file.startswith(forbidden)]


def test_a_task_is_imported_only_by_itself_and_those_that_build_on_it():
    for module in modules("paddleline") | modules("stages") | modules("workflow"):
        for file in imported_files(module):
            task, own = (re.match(r"paddleline/tasks/(\w+)/", path) for path in (file, module))
            allowed = (own[1], base_of(own[1])) if own else ()
            assert not task or task[1] in allowed, f"{module} imports {file}"


def test_no_package_imports_its_modules_eagerly():
    """Or each stage that used one of them would depend on them all."""
    for init in [*ROOT.glob("paddleline/*/**/__init__.py"), ROOT / "stages/__init__.py"]:
        statements = map(ast.unparse, ast.parse(init.read_bytes()).body)
        assert not [s for s in statements if re.match(r"(from|import) (paddleline|stages|\.)", s)]
