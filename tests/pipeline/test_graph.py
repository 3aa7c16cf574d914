"""dvc.yaml against the code that it runs."""

import pytest
from imports import ROOT, modules, source_closure

from paddleline.config.tasks import base_of
from paddleline.workspace.documents import read_document
from paddleline.workspace.params import _UNSEEN_BY_DVC, sections_of

STAGES = {n: s.get("do", s) for n, s in read_document(ROOT / "dvc.yaml")["stages"].items()}
TASKS = [folder.name for folder in ROOT.glob("paddleline/tasks/[a-z]*")]
# They decide how a stage speaks and how many threads it has, not what it computes.
UNDECLARED = {
    f"paddleline/{n}.py" for n in ("console", "errors", "extras", "quiet", "terminal", "threads")
}


def arguments(stage):
    return dict(word.split("=") for word in stage["cmd"].split() if "=" in word)


def code_deps(name, task):
    """By each dependency as it is written, its modules."""
    code = [dep for dep in STAGES[name]["deps"] if dep.startswith(("paddleline/", "stages/"))]
    return {
        dep: modules(
            dep.replace("${prepare.task}", task).replace("${prepare.builds_on}", base_of(task))
        )
        for dep in code
    }


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_all_the_code_that_it_runs_and_on_no_idle_folder(name):
    needed = set()
    for task in TASKS:
        closure = source_closure(f"stages/{name}.py", task) - UNDECLARED
        closure = {file for file in closure if not file.endswith("__init__.py")}
        declared = code_deps(name, task)
        assert closure - set().union(*declared.values()) == set()
        needed |= {dep for dep, files in declared.items() if files & closure}
    assert needed == declared.keys()


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_declares_exactly_the_params_and_results_that_it_is_given(name):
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
    assert inputs == {dep for dep in stage["deps"] if dep.startswith("results/")}
