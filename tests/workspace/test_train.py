"""`paddleline.train`, and how a later call changes a workspace."""

import pytest
from samples import colour_dataset
from workspaces import TINY, set_params

import paddleline
from paddleline.errors import UserError
from paddleline.workspace import run as running
from paddleline.workspace.documents import read_document

BASE_ALONE = {"branches.prune": {}, "branches.quantize": [], "branches.export": ["base"]}


@pytest.mark.pipeline
def test_three_lines_go_from_a_folder_to_a_prediction(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo = colour_dataset(tmp_path / "photos") / "green/0.jpg"
    run = paddleline.train("photos", "work", settings=TINY | BASE_ALONE)
    assert run.load().predict(photo)[0]["labels"][0]["name"] == "green"
    assert (run.recommended, run.summary["recommended"]) == (
        tmp_path / "work/results/recommended",
        "base",
    )
    assert "Ship base" in run.report.read_text()
    assert "done   train" in capsys.readouterr().err  # where a notebook would show it

    unmet = paddleline.train(
        "photos", "work", settings=TINY | BASE_ALONE | {"report.max_size_mb": 0.01}
    )
    said = capsys.readouterr().err
    assert "done   report" in said and "done   train" not in said
    assert unmet.recommended is None
    for load in (unmet.load, lambda: paddleline.load(run.recommended)):
        with pytest.raises(UserError, match="variant met the goal"):
            load()


def test_a_later_call_undoes_what_it_no_longer_sets_and_keeps_a_users_edits(tmp_path, monkeypatch):
    class Stopped(Exception):
        pass

    def stop(folder):
        raise Stopped

    def train_section(**options):
        with pytest.raises(Stopped):
            paddleline.train(tmp_path / "photos", tmp_path / "work", **options)
        return read_document(tmp_path / "work/params.yaml")["train"]

    monkeypatch.setattr(running, "run_graph", stop)
    colour_dataset(tmp_path / "photos")
    assert train_section(settings={"train.seed": 5, "train.epochs": 2})["epochs"] == 2
    set_params(tmp_path / "work", **{"train.batch_size": 12, "train.lr": 0.5})
    train = train_section(settings={"train.lr": 0.25})
    assert [train[key] for key in ("seed", "epochs", "batch_size", "lr")] == [0, 30, 12, 0.25]
    assert train_section(recipe="default")["epochs"] == 8
    with pytest.raises(UserError, match=r"Did you mean train\.epochs"):
        paddleline.train(tmp_path / "photos", tmp_path / "work", settings={"train.epoch": 1})
    assert "epoch" not in read_document(tmp_path / "work/params.yaml")["train"]
