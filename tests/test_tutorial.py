"""Runs the tutorial's commands, on images small enough to need no download."""

import csv
import json
import re
from urllib.request import urlopen

import pytest
from bundles import served
from imports import ROOT
from samples import COLOURS, colour_dataset, encoded, picture, run, write
from workspaces import contents, installed

MISFILED = "red/misfiled.jpg"


def correct_the_misfiled_image(table):
    with table.open(newline="") as file:
        rows = list(csv.reader(file))
    (row,) = (row for row in rows if row[0] == MISFILED)
    row[-1] = row[3]
    with table.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def followed(tutorial, tmp_path, there=run):
    """What each command said, by its first two words."""
    photos = colour_dataset(tmp_path / "photos", 40)
    write(photos / MISFILED, encoded(picture("in val", tint=COLOURS["blue"])))
    write(tmp_path / "photo.jpg", encoded(picture("new", tint=COLOURS["green"])))
    for name, tint in COLOURS.items():
        for i in range(10):
            for batch in ("new", "kept"):
                file = tmp_path / f"{batch}-photos" / name / f"{batch}{i}.jpg"
                write(file, encoded(picture(f"{batch}{i}", tint=tint)))

    folder, said = tmp_path, {}
    commands = re.findall(r"(?m)^\$ (.*)", tutorial)
    for command in commands:
        words = command.split()
        if words[0] == "cd":
            folder /= words[1]
        elif words[:2] == ["paddleline", "serve"]:
            with served(folder / words[2]) as server:
                request = commands[commands.index(command) + 1]
                route = re.search(r"8000(/[^\s\"']+)", request)[1]
                answer = urlopen(server.url + route, (tmp_path / "photo.jpg").read_bytes())
                assert json.load(answer)["labels"][0]["name"] == "green"
        elif words[0] == "$EDITOR":
            correct_the_misfiled_image(folder / words[1])
        elif words[0] != "curl":
            before = contents(photos)
            said[" ".join(words[:2])] = there("bash", "-c", command, cwd=folder).text
            assert contents(photos) == before or words[0] == "cp"
    return said


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_tutorial_leads_from_photos_to_a_served_model_and_a_better_one(tmp_path, origin):
    """Installed outside the checkout. From git, that is what is committed."""
    source = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        run("uv", "build", "--wheel", "--out-dir", tmp_path, ROOT)
        source = next(tmp_path.glob("*.whl")).as_uri()
    there = installed(tmp_path / "env", f"paddleline[pipeline,cpu] @ {source}")
    said = followed((ROOT / "docs/tutorial.md").read_text(), tmp_path, there)
    assert "on 30 images" in said["paddleline evaluate"]
    stages = re.findall(r"done +(prepare|finalist|train|report)\b", said["paddleline retrain"])
    assert stages == ["prepare", "train", "report"]
    counts = json.loads((tmp_path / "work/results/prepare/audit.json").read_text())["counts"]
    assert counts == {"blue": 51, "green": 50, "red": 50}
    assert "95% interval" in said["paddleline compare"]
    assert "week1" in said["paddleline benchmark"]


@pytest.mark.slow
def test_the_last_releases_tutorial_still_runs(tmp_path):
    said = followed(run("git", "show", "549ac3f:docs/tutorial.md", cwd=ROOT).stdout, tmp_path)
    assert "on 30 images" in said["paddleline evaluate"]
    assert "95% interval" in said["paddleline compare"]
