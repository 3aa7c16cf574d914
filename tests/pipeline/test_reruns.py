"""What makes the first stages run again, and what a disturbed stage leaves behind."""

import pytest
from networks import random_model
from safetensors.numpy import save
from samples import colour_dataset, encoded, picture, run, write
from workspaces import (
    contents,
    copy_of,
    edit,
    in_the_first_epochs,
    init,
    kill_group,
    planned,
    ran,
    set_params,
    verbosely,
)

pytestmark = [pytest.mark.pipeline, pytest.mark.xdist_group("reruns")]

DATA_STAGES = {"prepare", "preprocess"}


def write_weights(path, seed):
    weights = random_model(seed=seed).weights()
    write(path, save({key: values for key, values in weights.items() if "fc." not in key}))


def write_list(workspace):
    files = sorted((workspace / "photos").glob("*/*"))
    rows = (f"{file.parent.name}/{file.name} {file.parent.name}\n" for file in files)
    write(workspace / "list.txt", "".join(rows))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    write_weights(workspace / "start.safetensors", 0)
    init(workspace, colour_dataset(workspace / "photos"), **{"train.weights": "start.safetensors"})
    assert ran(workspace, "dvc", "train") == {*DATA_STAGES, "train"}
    return workspace


@pytest.fixture
def trained(first_run, tmp_path):
    return copy_of(first_run, tmp_path)


@pytest.mark.parametrize(("engine", "listed"), [("snakemake", False), ("dvc", True)])
def test_editing_adding_or_deleting_one_image_reruns(trained, engine, listed):
    if listed:
        write_list(trained)
        set_params(trained, **{"prepare.labels": "list.txt"})
        ran(trained, engine, "preprocess")
    changes = [
        lambda: write(trained / "photos/red/0.jpg", encoded(picture("edited"))),
        lambda: write(trained / "photos/red/new.jpg", encoded(picture("added"))),
        (trained / "photos/red/1.jpg").unlink,
    ]
    for change in changes:
        before = contents(trained / "results/preprocess")
        change()
        write_list(trained)
        assert ran(trained, engine, "preprocess") == DATA_STAGES
        assert contents(trained / "results/preprocess") != before
    assert "train" in planned(trained)


def test_replacing_local_weights_retrains(trained):
    before = contents(trained / "results/models")
    write_weights(trained / "start.safetensors", 1)
    assert ran(trained, "snakemake", "train") == {"train"}
    assert contents(trained / "results/models") != before


@pytest.mark.parametrize(("killed", "next_"), [("snakemake", "dvc"), ("dvc", "snakemake")])
def test_a_killed_stage_is_not_taken_as_finished(trained, killed, next_):
    set_params(trained, **{"train.epochs": 12})
    with in_the_first_epochs(trained, killed) as process:
        kill_group(process)
    resumed = verbosely(trained, next_, "train")
    assert "resuming after epoch" in resumed
    assert "epoch 1/" not in resumed
    assert not list(trained.glob(".paddleline/checkpoints/*"))
    assert ran(trained, killed, "train") == set()


@pytest.mark.parametrize(
    "culprit",
    ["params.yaml", pytest.param("start.safetensors", marks=pytest.mark.slow), "The code"],
)
def test_a_stage_whose_inputs_change_under_it_is_void(trained, culprit):
    set_params(trained, **{"train.epochs": 12})
    with in_the_first_epochs(trained, "dvc") as process:
        if culprit == "params.yaml":
            set_params(trained, **{"train.epochs": 2})
        elif culprit == "start.safetensors":
            write_weights(trained / culprit, 1)
        else:
            edit(trained / "stages/train.py")
    assert process.returncode
    assert f"{culprit} changed while train ran" in process.text
    assert ran(trained, "dvc", "train") == {"train"}


OWN_MODEL = """
from paddle import nn

def Tiny(classes, width):
    body = nn.Conv2D(3, width, 3), nn.ReLU(), nn.AdaptiveAvgPool2D(1), nn.Flatten()
    return nn.Sequential(*body, nn.Linear(width, classes))
"""


def test_a_users_own_model_reaches_a_bundle_and_its_file_is_a_dependency(trained):
    write(trained / "nets/tiny.py", OWN_MODEL)
    own = {"model": "nets.tiny:Tiny", "model_options": {"width": 32}, "weights": "data/none"}
    set_params(trained, **{f"train.{key}": value for key, value in own.items()})
    assert "`code: nets/tiny.py`" in run("snakemake", "-n", cwd=trained, status=None).text
    set_params(trained, **{"train.code": "nets/tiny.py"})
    assert "export@pruned" in ran(trained, "dvc", "export@pruned")
    write(trained / "nets/tiny.py", OWN_MODEL.replace("ReLU", "Tanh"))
    assert "train" in planned(trained)


def test_listed_images_outside_the_source_are_refused(trained):
    write(trained / "other.jpg", encoded(picture(0)))
    write_list(trained)
    write(trained / "list.txt", (trained / "list.txt").read_text() + "../other.jpg red\n")
    set_params(trained, **{"prepare.labels": "list.txt"})
    done = run("dvc", "repro", "prepare", cwd=trained, status=None)
    assert "list.txt:61: ../other.jpg lies outside photos" in done.text


@pytest.mark.parametrize("engine", ["dvc", "snakemake"])
def test_a_change_within_a_linked_folder_reruns_what_reads_it(tmp_path, engine):
    data = colour_dataset(tmp_path / "data")
    (data / "red").rename(tmp_path / "elsewhere")
    (data / "red").symlink_to(tmp_path / "elsewhere")
    workspace = init(tmp_path / "work", data)
    assert "prepare" in ran(workspace, engine, "prepare")
    assert "prepare" not in ran(workspace, engine, "prepare")
    before = (workspace / "results/prepare/manifest.jsonl").read_text()
    write(tmp_path / "elsewhere/0.jpg", encoded(picture("another")))
    assert "prepare" in ran(workspace, engine, "prepare")
    assert (workspace / "results/prepare/manifest.jsonl").read_text() != before


def test_a_link_that_is_added_after_a_run_is_noticed(trained, tmp_path):
    (trained / "photos/more").symlink_to(colour_dataset(tmp_path / "elsewhere") / "red")
    assert "prepare" in planned(trained)
