"""What the probe's findings make of the settings. tests/simulated has the real probe."""

from types import SimpleNamespace

import pytest
from networks import model_for

from paddleline.tasks.classification.model.params import FitParams
from paddleline.training import adaptation
from paddleline.training.loop import Run
from paddleline.workspace.create import create_workspace
from paddleline.workspace.params import load_params

EVERYTHING = ["batch_size", "lr", "epochs", "amp"]


@pytest.fixture
def adapted(colours, monkeypatch, tmp_path):
    """On made-up devices, whose step takes the same time up to a batch of `flat`."""
    model = model_for(colours)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(adaptation, "paddle", SimpleNamespace(get_device=lambda: "npu:0"))
    monkeypatch.setattr(adaptation, "half_precisions", lambda: ["bf16"])
    monkeypatch.setattr(adaptation, "can_synchronize_batch_norm", lambda device: True)

    def call(devices, samples, flat, room=1000, half_gain=1, adapt=EVERYTHING):
        def rate(run, batch, amp):
            return (batch <= room) * min(batch, flat) * (half_gain if amp == "bf16" else 1)

        monkeypatch.setattr(adaptation, "device_count", lambda device: devices)
        monkeypatch.setattr(adaptation, "_rate", rate)
        params = FitParams(batch_size=8, lr=0.001, epochs=10, adapt=adapt)
        return adaptation.adapted(Run(model, SimpleNamespace(train=range(samples)), params))

    return call


def test_a_larger_batch_gets_the_root_of_its_growth_in_rate_and_epochs(adapted):
    longer = {"epochs": 40, "evaluate_every": 4, "save_every": 4}
    expected = {"batch_size": 128, "lr": 0.004, "amp": "bf16", **longer}
    assert adapted(devices=4, samples=10_000, flat=32, half_gain=2) == expected


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ({"devices": 1, "samples": 10_000, "flat": 8}, {}),
        ({"devices": 1, "samples": 10_000, "flat": 999}, {"batch_size": 128}),
        ({"devices": 32, "samples": 10_000, "flat": 999}, {"batch_size": 256}),
        ({"devices": 1, "samples": 10_000, "flat": 999, "room": 40}, {"batch_size": 32}),
        ({"devices": 1, "samples": 10_000, "flat": 999, "room": 3}, {"accumulate": 4}),
        ({"devices": 8, "samples": 50, "flat": 999}, {"batch_size": 32, "sync_batch_norm": True}),
    ],
)
def test_the_batch_stays_within_the_speed_the_memory_and_the_data(adapted, machine, expected):
    assert adapted(**machine, adapt=["batch_size"]) == expected


def test_a_batch_that_the_user_set_stays_and_is_spread_with_synchronized_batch_norm(adapted):
    changes = adapted(devices=8, samples=10_000, flat=999, adapt=["lr", "epochs"])
    assert changes == {"sync_batch_norm": True}


def test_init_leaves_the_users_own_values_out_of_adapt(tmp_path):
    create_workspace(tmp_path / "work", None, {"train.epochs": 3, "train.lr": 0.1}, git=False)
    assert load_params(tmp_path / "work/params.yaml")["train"].adapt == ("batch_size", "amp")
