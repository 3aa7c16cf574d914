"""Which stages' hashes an edit of the installed library changes."""

import json

import pytest
from imports import ROOT
from samples import run, write
from workspaces import edit, library_copy, set_params

from paddleline.config.tasks import task_folders
from paddleline.workspace.code_hash import Code
from paddleline.workspace.imports import outline

STAGES = {file.stem for file in ROOT.glob("stages/[a-z]*.py")} - {"code"}
WITH_A_MODEL = set(
    "probe teach survey train finalist profile prune quantize export scaling".split()
)
OWN_PART = """
from . import helper
PART = helper.LABELS
"""


@pytest.fixture
def library(tmp_path):
    return library_copy(tmp_path / "installed")


def hashes(library, task, **variables):
    set_params(library, **{"prepare.task": task})
    run("python", "-m", "stages.code", cwd=library, **variables)
    return {file.name: file.read_text() for file in (library / "results/code").iterdir()}


def changed(before, after):
    return {stage for stage in before if before[stage] != after[stage]}


@pytest.mark.parametrize(
    ("task", "by_file"),
    [
        (
            "classification",
            {
                "report/page.py": {"report"},
                "report/templates/style.css": {"report"},
                "tasks/classification/report/galleries.py": {"report"},
                "tasks/classification/review.py": {"review"},
                "compress/quantize/int8.py": {"probe", "teach", "survey", "profile", "quantize"},
                "server/app.py": set(),
                "image_labels/layouts/choose.py": {"prepare"},
                "tasks/classification/model/objective.py": WITH_A_MODEL,
                "vision/images/decode.py": STAGES - {"choose"},
                "vision/clips/reading.py": set(),
                "tasks/detection/model/losses.py": set(),
            },
        ),
        ("text", {"vision/images/decode.py": set()}),
        ("instances", {"tasks/detection/model/losses.py": WITH_A_MODEL | {"review"}}),
    ],
)
def test_an_edit_changes_the_hashes_of_just_the_stages_that_run_it(library, task, by_file):
    before = hashes(library, task)
    assert before.keys() == STAGES
    for name, stages in by_file.items():
        edit(library / "paddleline" / name)
        after = hashes(library, task)
        assert (name, changed(before, after)) == (name, stages)
        before = after


def test_a_users_task_counts_with_all_that_its_part_holds(library, tmp_path):
    own = tmp_path / "mine/letters"
    for name, text in {"__init__.py": "", "labels/part.py": OWN_PART}.items():
        write(own / name, text)
    write(own / "labels/helper.py", "from ..alphabet import LABELS")
    write(own / "alphabet.py", "LABELS = 1")
    write(own / "labels/vowels.txt", "aeiou")
    before = hashes(library, "letters", PADDLELINE_TASKS=str(own.parent))
    for name in ("alphabet.py", "labels/vowels.txt"):
        edit(own / name)
        after = hashes(library, "letters", PADDLELINE_TASKS=str(own.parent))
        assert "prepare" in changed(before, after)
        assert "train" not in changed(before, after)
        before = after


def test_the_hashes_are_the_same_wherever_the_library_lies(library, tmp_path):
    assert hashes(library, "video") == hashes(library_copy(tmp_path / "another place"), "video")


def test_a_digest_changes_with_what_the_code_does_and_not_with_its_words():
    def digest(source):
        return outline(source.encode(), "paddleline").digest

    plain = digest("def f(x):\n    return x + 1\n")
    assert digest('"""A."""\n\ndef f(x):\n    """B."""\n    return (x+1)  # c\n') == plain
    assert digest("def f(x):\n    return x + 2\n") != plain


def test_each_template_and_table_of_the_library_belongs_to_a_stage(monkeypatch):
    monkeypatch.chdir(ROOT)
    codes = map(Code, task_folders())
    hashed = {file for code in codes for stage in STAGES for file in code.files_of(stage).values()}
    tracked = run("git", "ls-files", "paddleline", cwd=ROOT).stdout.split()
    others = {ROOT / name for name in tracked if not name.endswith((".py", "/params.yaml"))}
    of_commands = {"figures.csv", "page.html", "page.js", "ask.js"}
    of_commands |= {file.name for file in ROOT.glob("paddleline/package/templates/*")}
    assert {file.name for file in others - hashed} == of_commands


@pytest.mark.parametrize("stage", ["prepare", "train", "report"])
def test_python_imports_no_module_for_a_stage_that_its_hash_lacks(stage, monkeypatch):
    program = f"import sys, json, stages.{stage}; print(json.dumps(list(sys.modules)))"
    printed = run("python", "-c", program, cwd=ROOT).stdout
    imported = {name for name in json.loads(printed) if name.startswith("paddleline.")}
    monkeypatch.chdir(ROOT)
    left_out = imported - Code("classification").files_of(stage).keys()
    assert len(imported) > 20
    assert {name.removeprefix("paddleline.") for name in left_out} <= set(
        "console errors extras quiet terminal threads".split()
    )
