"""dvc.yaml against the code that it runs."""

import pytest
from imports import ROOT

from paddleline.config.section import INPUT_KEYS
from paddleline.workspace.documents import read_document
from paddleline.workspace.params import _UNSEEN_BY_DVC, sections_of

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
    assert outputs == {*stage.get("outs", []), *stage.get("metrics", [])}
    inputs = {value for value in given.values() if value.startswith("results/")} - outputs
    if any(f"${{{key}}}" in stage["deps"] for key in MAY_BE_FOLDERS):
        inputs.add("results/links.txt")
    assert inputs | {f"results/code/{name}"} == {
        dep for dep in stage["deps"] if dep.startswith("results/")
    }
