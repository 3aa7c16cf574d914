"""dvc.yaml against the code that it runs."""

import inspect
from importlib import import_module
from pathlib import Path

import pytest
from imports import ROOT

from paddleline.config.section import INPUT_KEYS
from paddleline.report.results import Results
from paddleline.workspace.documents import read_document
from paddleline.workspace.params import _UNSEEN_BY_DVC, sections_of
from stages.__main__ import _SHARED

STAGES = {n: s.get("do", s) for n, s in read_document(ROOT / "dvc.yaml")["stages"].items()}
MAY_BE_FOLDERS = set(INPUT_KEYS) - {"search.timings"}
TASKS = [folder.name for folder in ROOT.glob("paddleline/tasks/[a-z]*")]


def arguments(stage):
    return dict(word.split("=") for word in stage["cmd"].split() if "=" in word)


@pytest.mark.parametrize("name", sorted(STAGES.keys() - {"code"}))
def test_a_stage_declares_its_code_and_exactly_the_params_and_results_that_it_is_given(name):
    stage = STAGES[name]
    given = arguments(stage)
    read = {value[1:] for value in given.values() if value.startswith("@")}
    for sections in map(sections_of, TASKS):
        for section in read & sections.keys():
            unseen = sections[section].model_fields.keys() & _UNSEEN_BY_DVC
            read |= {f"{section}.{key}" for key in unseen}
    assert read == set(stage.get("params", []))
    outputs = {value for key, value in given.items() if key.startswith("out")}
    declared = [*stage.get("outs", []), *stage.get("metrics", [])]
    places = tuple(output.removesuffix(".json") for output in outputs)
    assert all(output.startswith(places) for output in declared)
    assert all(any(own.startswith(output) for own in declared) for output in outputs)
    inputs = {value for value in given.values() if value.startswith("results/")} - outputs
    wanted = inspect.signature(import_module(f"stages.{name}").run).parameters
    inputs |= {str(path) for key, path in _SHARED.items() if key in wanted}
    if name == "report":
        inputs |= set(map(str, vars(Results(Path("results"))).values()))
    if any(f"${{{key}}}" in stage["deps"] for key in MAY_BE_FOLDERS):
        inputs.add("results/links.txt")
    assert inputs | {f"results/code/{name}"} == {
        dep for dep in stage["deps"] if dep.startswith("results/")
    }
