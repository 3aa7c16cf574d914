import json
import random
import subprocess
import sys
import time

import pytest
from imports import ROOT
from networks import model_for, same_weights
from samples import cached, colour_dataset, environment, run, write

from paddleline.errors import UserError
from paddleline.tasks.classification.model.params import FitParams
from paddleline.training import checkpoints
from paddleline.training.fit import fit

# Everything that carries state from step to step.
STATEFUL = {
    "epochs": 4,
    "batch_size": 8,
    "ema": 0.9,
    "amp": "fp16",
    "losses": {"cross_entropy": {}, "center": {"weight": 0.01}},
    "augment": {"mixup": {"chance": 0.5}},
}


def interrupt_after(number):
    def callback(epoch):
        if epoch.number == number:
            raise KeyboardInterrupt

    return callback


def trained(data, folder, callback=None, name="ResNet8", start=0, **changes):
    model, history = model_for(data, start, name), []
    params = FitParams(**STATEFUL | changes)
    fit(model, data, params, [history.append, *filter(None, [callback])], checkpoints=folder)
    return model.weights(), history


def interrupted(data, folder, **options):
    with pytest.raises(KeyboardInterrupt):
        trained(data, folder, interrupt_after(2), **options)


@pytest.mark.parametrize(
    "options",
    [
        {"name": "PPLCNet_x0_25"},
        {"optimizer": "momentum"},
        {"optimizer": "muon"},
        {"optimizer": "rmsprop", "lr": 1e-4},
    ],
)
def test_a_resumed_run_gives_the_same_weights_and_history(colours, tmp_path, capsys, options):
    straight, history = trained(colours, None, **options)
    interrupted(colours, tmp_path, **options)
    resumed, resumed_history = trained(colours, tmp_path, **options)
    assert "resuming after epoch 2" in capsys.readouterr().err
    assert same_weights(resumed, straight)
    assert resumed_history == history


def test_a_checkpoint_of_other_params_weights_or_data_is_never_picked_up(colours, tmp_path, capsys):
    other = cached(colour_dataset(tmp_path / "other", size=(41, 32)), tmp_path / "cache")
    interrupted(colours, tmp_path)
    for data, changes in ((colours, {"lr": 1e-3}), (colours, {"start": 1}), (other, {})):
        interrupted(data, tmp_path, **changes)
    assert "resuming" not in capsys.readouterr().err


def test_a_damaged_checkpoint_starts_afresh_and_a_newer_one_is_refused(colours, tmp_path, capsys):
    interrupted(colours, tmp_path)
    (file,) = tmp_path.iterdir()
    whole = file.read_bytes()
    write(file, whole[:-9])
    assert checkpoints.read_checkpoint(file) is None
    assert "damaged" in capsys.readouterr().err
    write(file, whole.replace(b'format_version\\":1', b'format_version\\":9'))
    with pytest.raises(UserError, match="format version 9"):
        trained(colours, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_three_kills_at_random_moments_change_nothing(colours, tmp_path, seed):
    params = json.dumps(STATEFUL | {"model": "MobileNetV3_small_x0_35", "batch_size": 4})
    command = [
        sys.executable,
        ROOT / "tests/fit_script.py",
        colours.folder,
        "out",
        params,
    ]
    straight, killed, chance = tmp_path / "straight", tmp_path / "killed", random.Random(seed)
    straight.mkdir(), killed.mkdir()
    with subprocess.Popen(command, cwd=straight, env=environment(), stderr=subprocess.PIPE) as job:
        ends = [time.monotonic() for line in job.stderr if line.startswith(b"epoch")]
    for _ in range(3):
        with subprocess.Popen(
            command, cwd=killed, env=environment(), stderr=subprocess.PIPE
        ) as job:
            assert any(line.startswith((b"epoch", b"resuming")) for line in job.stderr)
            time.sleep(chance.uniform(0, 1.2) * (ends[-1] - ends[0]) / 3)
            job.kill()
    assert "resuming" in run(*command, cwd=killed).text
    assert len({(f / "out/model.safetensors").read_bytes() for f in (straight, killed)}) == 1
