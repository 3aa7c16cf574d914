"""dvc.yaml against the code that it runs."""

import ast
import re

import pytest
from imports import ROOT, imported_files, source_closure

from paddleline.tasks.classification.params import SECTIONS
from paddleline.workspace.documents import read_document
from paddleline.workspace.params import _UNSEEN_BY_DVC

STAGES = {n: s.get("do", s) for n, s in read_document(ROOT / "dvc.yaml")["stages"].items()}


def modules(path):
    files = [ROOT / path, *(ROOT / path).rglob("*")]
    return {
        f.relative_to(ROOT).as_posix() for f in files if f.suffix == ".py" and f.stem != "__init__"
    }


def arguments(stage):
    return dict(word.split("=") for word in stage["cmd"].split() if "=" in word)


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_exactly_the_code_that_it_imports(name):
    declared = {module for dep in STAGES[name]["deps"] for module in modules(dep)}
    assert declared == source_closure(f"stages/{name}.py")


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_declares_exactly_the_params_and_results_that_it_is_given(name):
    stage = STAGES[name]
    given = arguments(stage)
    read = {value[1:] for value in given.values() if value.startswith("@")}
    for section in read & SECTIONS.keys():
        unseen = SECTIONS[section].model_fields.keys() & _UNSEEN_BY_DVC
        read |= {f"{section}.{key}" for key in unseen}
    assert read == set(stage.get("params", []))
    outputs = {value for key, value in given.items() if key.startswith("out")}
    assert outputs == {*stage.get("outs", []), *stage.get("metrics", [])}
    inputs = {value for value in given.values() if value.startswith("results/")} - outputs
    assert inputs == {dep for dep in stage["deps"] if dep.startswith("results/")}


def test_no_package_imports_its_modules_eagerly():
    for init in [*ROOT.glob("paddleline/**/__init__.py"), ROOT / "stages/__init__.py"]:
        statements = map(ast.unparse, ast.parse(init.read_bytes()).body)
        assert not [s for s in statements if re.match(r"(from|import) (paddleline|stages|\.)", s)]


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("paddleline", ("stages/", "workflow/")),
        ("stages", ("workflow/",)),
        (
            "paddleline/deploy",
            ("paddleline/training/", "paddleline/compress/", "paddleline/kernels/"),
        ),
        ("paddleline/training", ("paddleline/compress/",)),
    ],
)
def test_imports_go_one_way(package, forbidden):
    imported = {file for module in modules(package) for file in imported_files(module)}
    assert imported
    assert not [file for file in imported if file.startswith(forbidden)]
