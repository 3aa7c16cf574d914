"""`predict --out` shows what an answer rests on."""

import json

import numpy as np
import pytest
from answers import STORED
from PIL import Image
from samples import run, write

import paddleline
from paddleline.deploy.part import Encoded
from paddleline.tasks.text.inference.words import deciding_words
from paddleline.vision.heat_maps import CELLS, heat_maps


@pytest.mark.parametrize(("row", "column"), [(1, 5), (6, 0)])
def test_the_hottest_cell_is_the_one_that_the_model_looks_at(row, column):
    info = paddleline.load(STORED / "classification/bundle").info
    image = np.full((10 * CELLS, 20 * CELLS, 3), 255, np.uint8)

    def looking(batch):
        logits = np.zeros((len(batch), len(info.classes)))
        logits[:, 1] = [own.inputs["images"][10 * row + 5, 20 * column + 5, 0] for own in batch]
        return {"logits": logits}

    (heat,) = heat_maps(Encoded({"images": image}), info.classes[1:2], info, looking)
    assert np.argwhere(heat == heat.max()).tolist() == [[row, column]]


@pytest.mark.parametrize("task", ["classification", "video"])
def test_each_file_gets_a_picture_and_an_edited_one_stays(task, tmp_path):
    (file,) = (STORED / task).glob("input.*")
    command = "paddleline", "predict", STORED / task / "bundle", file, "--out", tmp_path
    run(*command)
    picture = tmp_path / "heat_maps" / f"{file.name}.jpg"
    assert Image.open(picture).width > 800
    write(picture, "mine")
    run(*command)
    assert picture.read_text() == "mine"


def test_the_word_that_decides_is_marked_and_markup_stays_text(tmp_path):
    bundle, text = STORED / "text/bundle", "😀 there was <rain> today"
    run("paddleline", "predict", bundle, "--text", text, "--text", "rain", "--out", tmp_path)
    first, alone = map(json.loads, (tmp_path / "words.jsonl").read_text().splitlines())
    best = max(first["words"], key=lambda own: own["weight"])
    assert (first["name"], text[best["start"] : best["end"]]) == ("weather", "rain")
    assert [own["text"] for own in alone["words"]] == ["rain"]
    page = (tmp_path / "words.html").read_text()
    assert ">rain</mark>" in page
    assert "<rain" not in page and "&lt;" in page


@pytest.mark.parametrize("text", ["rain\tyes", "rain\x1fyes", "the rain " * 200 + "\nyes"])
def test_a_pair_stays_one_whatever_is_left_out(text):
    model = paddleline.load(STORED / "text/bundle")
    rules = model.info.preprocessing.model_copy(update={"pairs": True})
    info, sizes = model.info.model_copy(update={"preprocessing": rules}), []

    def counting(batch):
        sizes.append(len(batch))
        return model.run(batch)

    deciding_words(text, "weather", info, counting)
    assert 3 <= sum(sizes) <= 65
