"""The review finds labels that were swapped on purpose, in a form that a correction can name."""

import pytest
import scenes
import sentences
from PIL import Image, ImageDraw
from samples import encoded, write

from paddleline.config.tasks import task_module
from paddleline.labels.doubts import read_doubts
from paddleline.labels.part import labels_part
from paddleline.workspace.create import create_workspace
from paddleline.workspace.params import load_params
from stages import prepare, preprocess, review

pytestmark = pytest.mark.pipeline


@pytest.fixture
def suspects_in(tmp_path, monkeypatch):
    def suspects(source, settings):
        work, out = tmp_path / "work", tmp_path / "work/out"
        create_workspace(work, str(source), settings, "finetune", git=False)
        monkeypatch.chdir(work)
        params = load_params(work / "params.yaml")
        manifest, packed = out / "manifest.jsonl", (out / "cache", out / "originals")
        prepare.run(params["prepare"], out)
        sources = params["prepare"].source, params["prepare"].added
        preprocess.run(params["preprocess"], *sources, manifest, out)
        review.run(params["review"], "cpu", manifest, *packed, out)
        return read_doubts(out / "suspects.csv")

    return suspects


def test_texts(suspects_in, tmp_path):
    rows = sentences.topical(90)
    rows[0] = rows[0][0], "sport"
    table = write(tmp_path / "texts.csv", "text,label\n" + "".join(f"{a},{b}\n" for a, b in rows))
    first = suspects_in(table, {})[0]
    assert (first.file, first.label, first.suggested) == ("texts.csv:2", "sport", "food")


def test_boxes_and_their_correction(suspects_in, tmp_path):
    made = scenes.scenes(24)
    (truth, box), other = made[8].objects  # which is in val
    (wrong,) = set(scenes.NAMES) - {truth}
    made[8].objects[:] = (wrong, box), other
    source = scenes.voc(tmp_path / "data", made)
    first = suspects_in(source, {"review.network": "mobilenetv3_small_100"})[0]
    assert first[:4] == ("JPEGImages/photo 8.jpg", "val", wrong, truth)

    heading, row, *_ = (tmp_path / "work/out/suspects.csv").read_text().splitlines()
    table = write(tmp_path / "corrections.csv", f"{heading}\n{row}{truth}\n")
    params = task_module("detection", "params").SECTIONS["prepare"]
    audit = labels_part("detection").audit(params(source=source, corrections=table))
    assert (truth, box) in [own[:2] for own in audit.boxes[first.file]]


def test_masks(suspects_in, tmp_path):
    for number, scene in enumerate(scenes.scenes(24)):
        mask = Image.new("L", scene.image.size)
        for name, (x0, y0, x1, y1) in scene.objects:
            id_ = 1 + (scenes.NAMES.index(name) + (number == 2)) % 2
            ImageDraw.Draw(mask).rectangle((x0, y0, x1 - 1, y1 - 1), id_)
        write(tmp_path / f"data/images/{number}.jpg", encoded(scene.image))
        write(tmp_path / f"data/masks/{number}.png", encoded(mask, "PNG"))
    settings = {"prepare.task": "segmentation", "review.network": "mobilenetv3_small_100"}
    assert suspects_in(tmp_path / "data", settings)[0].file == "images/2.jpg"
