import hashlib
import json
import shutil
from functools import partial, reduce
from http.server import HTTPServer, SimpleHTTPRequestHandler
from operator import getitem
from pathlib import Path
from threading import Thread

import pytest
from imports import ROOT
from samples import colour_dataset, run, write
from workspaces import TWO_VARIANTS, contents, init, library_copy, ran, set_params

from paddleline.errors import UserError
from paddleline.tasks.classification.advice import suggest_recipe
from paddleline.workspace.create import create_workspace
from paddleline.workspace.documents import read_document
from paddleline.workspace.params import load_params
from paddleline.workspace.recipes import budget_settings, recipe, with_fine_tuned_teacher
from paddleline.workspace.template import default_params_with

COUNTS = {"blue": 20, "green": 20, "red": 20}


def prepared_counts(workspace):
    assert "prepare" in ran(workspace, "dvc", "prepare")
    return json.loads((workspace / "results/prepare/audit.json").read_text())["counts"]


def test_a_recipe_and_settings_reach_a_params_file_that_keeps_its_comments(tmp_path):
    run("paddleline", "init", tmp_path, "--recipe", "finetune", "--set", "train.epochs=2")
    params = load_params(tmp_path / "params.yaml")
    assert (params["train"].model, params["train"].epochs) == ("ResNet18", 2)
    assert (tmp_path / params["prepare"].source).is_file()
    assert "# The share of base's multiply-accumulates" in (tmp_path / "params.yaml").read_text()


@pytest.mark.parametrize(
    "file", [*sorted(ROOT.glob("examples/*.yaml")), ROOT / "params.yaml"], ids=lambda f: f.stem
)
def test_a_file_of_settings_is_a_recipe(tmp_path, file):
    teacher = {"train.teacher.weights": write(tmp_path / "teacher", "")}
    create_workspace(tmp_path / "work", None, recipe(str(file)) | teacher)
    params = load_params(tmp_path / "work/params.yaml")
    assert params["train"].epochs == read_document(file)["train"]["epochs"]
    assert (tmp_path / "work" / params["prepare"].source).is_file()


def test_data_with_an_awkward_path_stays_where_it_is_and_stays_text(tmp_path):
    data = colour_dataset(tmp_path / "my 猫 $(touch ran); 'photos'")
    before = contents(data)
    assert prepared_counts(init(tmp_path / "work", data)) == COUNTS
    assert contents(data) == before
    assert not list(tmp_path.rglob("ran"))


def test_a_label_file_is_taken_as_data(tmp_path):
    data = colour_dataset(tmp_path / "data")
    rows = "".join(f"{name}/{i}.jpg,{name}\n" for name in ("blue", "red") for i in range(9))
    workspace = init(tmp_path / "work", write(data / "mine.csv", rows))
    assert prepared_counts(workspace) == {"blue": 9, "red": 9}


@pytest.mark.slow
def test_a_url_is_imported_by_dvc(tmp_path):
    shutil.make_archive(tmp_path / "set", "zip", colour_dataset(tmp_path / "data"))
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        workspace = init(tmp_path / "work", f"http://127.0.0.1:{server.server_port}/set.zip")
        server.shutdown()
    assert (workspace / "data/set.zip.dvc").exists()
    assert prepared_counts(workspace) == COUNTS
    assert ran(workspace, "snakemake", "preprocess") == {"preprocess"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "train.epoch=3"], "Did you mean train.epochs?"),
        (["--set", "train.epochs"], "write KEY=VALUE"),
        (["--recipe", "best"], "Choose from default, few, scratch, search, cross_validated"),
        (["--min-accuracy", "high"], "write it as 0.9 or 90%"),
        (["--max-latency-ms", "0"], "report.max_latency_ms is 0"),
        (["--unlabelled", ".."], "lies inside search.unlabelled"),
        (["--recipe", "search", "--set", "train.model=VGG11"], "the search chooses that"),
        (["--data", "nowhere"], "nowhere does not exist"),
        (["--data", "."], "lies inside prepare.source"),
    ],
)
def test_a_refused_init_leaves_nothing_behind(tmp_path, options, message):
    assert message in run("paddleline", "init", "work", *options, cwd=tmp_path, status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("side", "name", "model"), [(32, "few", "ResNet8"), (120, "cross_validated", "ResNet8")]
)
def test_init_says_which_recipe_suits_the_data_and_why(tmp_path, side, name, model):
    data = colour_dataset(tmp_path / "data", 4, (200, side))
    said = run("paddleline", "init", tmp_path / "work", "--data", data).text
    assert f"Recipe: {name}. There are 12 images, about {side} px" in said
    assert load_params(tmp_path / "work/params.yaml")["train"].model == model


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"report.goal": "fastest", "report.against": "best", "report.max_drop": 0.01}),
        ({"max_latency_ms": 3}, {"report.goal": "most_accurate", "report.max_latency_ms": 3}),
        ({"min_accuracy": "92.5%"}, {"report.min_accuracy": 0.925, "report.max_drop": 1}),
        ({"min_accuracy": "90", "minutes": 9}, {"report.min_accuracy": 0.9, "search.minutes": 9}),
    ],
)
def test_a_budget_becomes_the_goal(options, expected):
    params = default_params_with(recipe("search") | budget_settings(**options))
    assert {key: reduce(getitem, key.split("."), params) for key in expected} == expected


@pytest.mark.parametrize(
    ("settings", "model", "weights"),
    [
        ({"train.model": "resnet50"}, "ResNet50", "timm/resnet50.a1_in1k"),
        ({"train.model": "efficientnet_b0"}, "efficientnet_b0", "timm/efficientnet_b0.ra_in1k"),
        ({"train.pretrained": "timm/lcnet_050.x"}, "lcnet_050", "timm/lcnet_050.x"),
        ({"prune.macs": 0.3}, "ResNet18", "timm/resnet18.a1_in1k"),
    ],
)
def test_settings_that_fix_the_network_get_it_with_its_weights(tmp_path, settings, model, weights):
    data = colour_dataset(tmp_path / "data", 1, (100, 100))
    create_workspace(tmp_path / "work", str(data), settings, "auto")
    params = load_params(tmp_path / "work/params.yaml")
    assert (params["train"].model, params["train"].pretrained) == (model, weights)
    assert not params["search"].variants


@pytest.mark.parametrize(
    ("settings", "folds", "frozen"),
    [
        ({}, 5, True),
        ({"report.max_latency_ms": 5}, 5, False),
        ({"prepare.splits.folds": 0}, 0, True),
        ({"prepare.splits.folds": 3}, 3, True),
        ({"prepare.splits.val_share": 0.3}, 0, True),
    ],
)
def test_few_photos_are_cross_validated_and_no_budget_rules_out_no_network(
    tmp_path, settings, folds, frozen
):
    data = colour_dataset(tmp_path / "data", 2, (100, 100))
    create_workspace(tmp_path / "work", str(data), settings, "auto", git=False)
    params = load_params(tmp_path / "work/params.yaml")
    assert (params["prepare"].splits.folds, params["search"].speedup) == (folds, None)
    assert ("DINOv2_small" in params["search"].networks) == frozen


def test_minutes_without_a_search_are_those_of_training(tmp_path):
    settings = budget_settings(minutes=8) | TWO_VARIANTS
    create_workspace(tmp_path, None, settings, git=False)
    params = load_params(tmp_path / "params.yaml")
    assert (params["train"].minutes, params["search"].minutes) == (6, None)


def test_a_cross_validated_model_is_not_pruned():
    with pytest.raises(UserError, match="folds must be 0 where a model is pruned"):
        default_params_with({"prepare.splits.folds": 5})


def test_sync_brings_the_first_releases_params_forward_and_keeps_their_text(tmp_path):
    workspace = init(tmp_path / "work", colour_dataset(tmp_path / "data"))
    released = (ROOT / "tests/stored/v1/params.yaml").read_text()
    write(workspace / "params.yaml", released)
    before = load_params(workspace / "params.yaml")
    assert "`paddleline sync` adds it" in run("snakemake", "-n", cwd=workspace, status=None).text
    run("paddleline", "sync", workspace)
    migrated = (workspace / "params.yaml").read_text()
    remaining = iter(migrated.splitlines())
    assert all(line in remaining for line in released.splitlines())  # each is kept, in its order
    assert "  task: classification" in migrated.splitlines()
    assert load_params(workspace / "params.yaml") == before
    assert "train" in run("dvc", "stage", "list", "--name-only", cwd=workspace).stdout.split()


@pytest.mark.slow
def test_doctor_names_the_cpu_path_and_what_to_fix(tmp_path):
    workspace = init(tmp_path / "work", colour_dataset(tmp_path / "data"))
    assert "CPU path" in run("paddleline", "doctor", cwd=workspace).stdout
    shutil.rmtree(workspace / ".git")
    set_params(workspace, **{"train.epoch": 1})
    said = " ".join(run("paddleline", "doctor", cwd=workspace, status=1).stdout.split())
    assert "Did you mean train.epochs?" in said
    assert "git init" in said


@pytest.mark.parametrize(
    ("side", "copies", "expected"), [(96, 1, "search"), (32, 1, "few"), (32, 700, "default")]
)
def test_the_size_and_number_of_images_choose_the_recipe(tmp_path, side, copies, expected):
    for image in list(colour_dataset(tmp_path, per_class=1, size=(side, side)).rglob("*.jpg")):
        for copy in range(copies):
            shutil.copy(image, image.with_stem(f"copy {copy}"))
    assert suggest_recipe(tmp_path)[0] == expected


def test_init_overwrites_nothing(tmp_path):
    write(tmp_path / "params.yaml", "mine")
    assert "already has params.yaml" in run("paddleline", "init", tmp_path, status=1).stderr
    assert (tmp_path / "params.yaml").read_text() == "mine"


def test_after_an_upgrade_of_the_graph_a_workspace_asks_for_sync_and_keeps_the_users_edits(
    tmp_path,
):
    workspace = init(tmp_path / "work", colour_dataset(tmp_path / "data"))
    ran(workspace, "dvc", "prepare")
    newer = library_copy(tmp_path / "newer")
    for folder, name in ((newer, "stages/report.py"), (workspace, "stages/train.py")):
        write(folder / name, (folder / name).read_text() + "# changed\n")
    upgraded = partial(run, cwd=workspace, PYTHONPATH=str(newer))

    for command in (("snakemake", "--cores", "8"), ("dvc", "repro")):
        assert "paddleline sync" in upgraded(*command, status=None).text
    upgraded("paddleline", "sync")
    for name in ("report.py", "train.py"):
        assert (workspace / "stages" / name).read_text().endswith("# changed\n")
    assert "Stage 'prepare' didn't change" in upgraded("dvc", "repro", "preprocess").text

    write(newer / "stages/train.py", "# rewritten\n")
    assert "stages/train.py would be overwritten" in upgraded("paddleline", "sync", status=1).text
    upgraded("paddleline", "sync", "--force")
    assert (workspace / "stages/train.py").read_text() == "# rewritten\n"


def test_sync_removes_an_earlier_releases_library_but_no_edit_and_no_task_of_the_users(tmp_path):
    create_workspace(tmp_path, None, {}, git=False)
    assert len(list(tmp_path.rglob("*.py"))) <= 40
    record = json.loads((tmp_path / "paddleline.lock").read_text())
    for name in ("errors.py", "models/cost.py", "tasks/text/__init__.py", "tasks/mine/__init__.py"):
        write(tmp_path / "paddleline" / name, "# as copied")
        record["files"][f"paddleline/{name}"] = hashlib.sha256(b"# as copied").hexdigest()
    write(tmp_path / "paddleline.lock", json.dumps(record))
    edits = {"models/cost.py": b"# mine", "models/new.py": b"# mine too", ".notes": b"hidden"}
    for name, text in (edits | {"models/__pycache__/cost.pyc": b"compiled"}).items():
        write(tmp_path / "paddleline" / name, text)

    assert "library-edits" in run("paddleline", "sync", tmp_path).text
    assert "Files refreshed: 0" in run("paddleline", "sync", tmp_path, "--force").text
    assert not (tmp_path / "paddleline").exists()
    assert contents(tmp_path / "library-edits") == {Path(n): text for n, text in edits.items()}
    assert contents(tmp_path / "own_tasks") == {Path("mine/__init__.py"): b"# as copied"}


def test_minutes_leave_out_a_teacher_unless_the_user_names_one(capsys):
    settings = {"search.unlabelled": "more"}
    assert with_fine_tuned_teacher(settings, "large") == {"search.teacher": "large"}
    assert with_fine_tuned_teacher(settings | {"search.minutes": 10}, "large") == {}
    assert "The unlabelled samples are left out" in capsys.readouterr().err
    named = settings | {"search.minutes": 10, "search.teacher": "own"}
    assert with_fine_tuned_teacher(named, "large") == {"train.minutes": 3}
