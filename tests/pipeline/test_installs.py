"""The main job outside the checkout, in new environments. They install what is committed."""

import json
import os
import re
import subprocess
from urllib.request import urlopen

import pytest
from imports import ROOT
from samples import colour_dataset, run
from workspaces import (
    ENGINES,
    TINY,
    TWO_VARIANTS,
    commit,
    git,
    installed,
    kill_group,
    path_without_ours,
    summary,
)

pytestmark = pytest.mark.slow

SETTINGS = [f"--set={key}={value}" for key, value in (TINY | TWO_VARIANTS).items()]


def main_job(there, folder, engine, *options):
    workspace = folder / "mes données é"
    there(
        "paddleline",
        "init",
        workspace,
        "--data",
        colour_dataset(workspace / "photos"),
        *SETTINGS,
        *options,
    )
    there(*ENGINES[engine], cwd=workspace)
    bundle = summary(workspace)["variants"]["base-int8"]["bundle"]
    answer = there("paddleline", "predict", bundle, "photos/red/0.jpg", "--json", cwd=workspace)
    assert json.loads(answer.stdout)["labels"][0]["name"] == "red"
    return workspace


def test_a_wheel_runs_the_main_job_without_git(tmp_path):
    run("uv", "build", "--wheel", "--out-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    there = installed(tmp_path / "env", f"{wheel}[pipeline,cpu]")
    workspace = main_job(there, tmp_path, "snakemake", "--no-git")
    assert not (workspace / ".git").exists()
    assert "Stage 'report' didn't change" in there("dvc", "repro", cwd=workspace).text


def test_a_deployment_times_a_bundle_and_names_the_extra_for_the_rest(bundle, tmp_path):
    there = installed(tmp_path / "env", ROOT)
    timed = there("paddleline", "benchmark", bundle, "--seconds=0.1", "--json")
    assert json.loads(timed.stdout)["bundles"][0]["latency_ms"] > 0
    assert "onnxruntime" in there("paddleline", "benchmark", bundle, "--seconds=0.1").stdout
    photos = colour_dataset(tmp_path / "photos")
    for command in (
        ["check", photos],
        ["speed"],
        ["evaluate", bundle, photos],
        ["compare", bundle, bundle, photos],
        ["init", tmp_path / "work"],
        ["join"],
    ):
        said = there("paddleline", *command, status=1).stderr
        assert re.fullmatch(r'error: .* Install "paddleline\[pipeline(,cpu)?\]"\.\n', said), said


def test_a_git_url_runs_the_main_job_and_so_does_a_clone_from_its_pin(tmp_path):
    there = installed(tmp_path / "env", f"paddleline[pipeline,cpu] @ git+{ROOT.as_uri()}")
    commit(workspace := main_job(there, tmp_path, "dvc"))
    git(tmp_path, "clone", workspace, clone := tmp_path / "clone")
    elsewhere = installed(tmp_path / "other", "--requirement", clone / "workflow/requirements.txt")
    elsewhere(*ENGINES["snakemake"], "train", cwd=clone)
    weights = "results/models/base/model.safetensors"
    assert (clone / weights).read_bytes() == (workspace / weights).read_bytes()


def test_the_readmes_commands_lead_to_a_served_model(tmp_path):
    blocks = re.findall(r"(?s)```bash\n(.*?)```", (ROOT / "README.md").read_text())
    lines = [line.split("  #")[0] for line in "".join(blocks).splitlines() if "pytest" not in line]
    script = "\n".join(lines).replace("~/", f"{tmp_path}/") + " --port 0"
    git(tmp_path, "clone", ROOT, "clone")
    photo = colour_dataset(tmp_path / "photos") / "red/0.jpg"
    (tmp_path / "new.jpg").write_bytes(photo.read_bytes())
    with subprocess.Popen(
        ["bash", "-ec", script], cwd=tmp_path / "clone", start_new_session=True,
        env=os.environ | {"PATH": path_without_ours()}, stderr=subprocess.PIPE, text=True,
    ) as shell:  # fmt: skip
        said = []
        while (line := shell.stderr.readline()) and not line.startswith("Serving at"):
            said.append(line)
        assert line, "".join(said)
        try:
            answer = json.load(urlopen(f"{line.split()[-1]}/predict", photo.read_bytes()))
        finally:
            kill_group(shell)
    assert answer["labels"][0]["name"] == "red"
    assert summary(tmp_path / "clone")["variants"]["base"]["top1"] >= 0.87
