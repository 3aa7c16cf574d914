"""Bundles that answer with images: tiles, the commands and the server's page."""

import json
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
import paddle
import pictured
import pytest
from answers import STORED
from browsers import chromium, needs_chromium, quiet_page
from bundles import bundle_of, served
from hypothesis import given
from hypothesis import strategies as st
from pictured import clean, noisy, pixels_in, png
from PIL import Image
from playwright.sync_api import expect
from samples import run, write

import paddleline
from paddleline.errors import UserError
from paddleline.generative.pictures import as_pixels, as_planes
from paddleline.models.storage import load_model
from paddleline.tasks.image_to_image.data.params import Preprocessing
from paddleline.tasks.image_to_image.data.tiles import joined, tiles
from paddleline.workspace.trial import Trial

DENOISER, GENERATOR = (STORED / task / "bundle" for task in ("image_to_image", "generation"))
sides = st.integers(1, 150)


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    settings = {"train.model": "attgan", "train.model_options": {"width": 8}}
    settings["prepare.source"] = str(pictured.celeba(folder / "files"))
    trial = Trial.of("image_to_image", folder, settings)
    return bundle_of(trial.start, trial.data, folder)


def opened(file):
    return np.asarray(Image.open(file))


@given(sides, sides, st.sampled_from([0, 8, 16]), st.integers(1, 3), st.sampled_from([1, 3]))
def test_tiles_cover_an_image_of_any_size(height, width, overlap, scale, channels):
    rules = Preprocessing(size=(32, 64), overlap=overlap, scale=scale)
    image = np.random.default_rng(0).integers(256, size=(height, width, channels), dtype=np.uint8)

    def enlarged(pixels):
        return pixels.repeat(scale, 0).repeat(scale, 1)

    outputs = (as_planes(enlarged(tile)) for tile in tiles(image, rules))
    np.testing.assert_array_equal(joined(outputs, image.shape, rules), enlarged(image))


def test_tiles_leave_no_seam():
    image = noisy(clean(0, (300, 200)))
    (answer,) = paddleline.load(DENOISER).predict(image)
    network = load_model(DENOISER.with_name("model")).network
    whole = as_pixels(network(paddle.to_tensor(as_planes(image[None]))).numpy()[0])
    assert np.abs(whole - 1.0 * image).mean() > 10
    assert np.abs(whole - 1.0 * pixels_in(answer))[:-8, :-8].max() <= 2


def test_predict_writes_a_png_for_each_image_and_replaces_none(tmp_path):
    photos, out = tmp_path / "photos", tmp_path / "out"
    write(photos / "colour.png", png(noisy(clean(0, (131, 70)))))
    write(photos / "inner/grey.png", png(noisy(clean(1, (9, 5))[..., 0])))
    for _ in range(2):
        run("paddleline", "predict", DENOISER, photos, "--out", out)
    assert np.abs(opened(out / "colour.png") - 1.0 * clean(0, (131, 70))).mean() < 12
    assert opened(out / "inner/grey.png").shape == (5, 9)
    refused = run("paddleline", "predict", DENOISER, photos, "--out", photos, status=1)
    assert "would be replaced by its answer" in refused.stderr


def test_to_names_the_attributes_to_add_and_to_remove(editor):
    predictor, image = paddleline.load(editor), png(pictured.figure(0)[0])
    wishes = {"round": "Round", "no-round": "no-Round", "Warm, NO-frame": "Warm,no-Frame"}
    answers = [predictor.to(wish).predict(image)[0] for wish in wishes]
    assert [own["to"] for own in answers] == list(wishes.values())
    assert len({own["image"] for own in answers}) == 3
    with pytest.raises(UserError, match="Choose from Frame, Round, Warm"):
        predictor.to("hat")


def test_generate_gives_the_asked_class_and_the_same_images_for_a_seed(tmp_path):
    def generated(name, *options):
        run("paddleline", "generate", GENERATOR, "--count=5", "--out", tmp_path / name, *options)
        return [opened(file) for file in sorted((tmp_path / name).glob("*.png"))]

    first = generated("first", "--class=Green")
    assert [own.mean((0, 1)).argmax() for own in first] == [1] * 5
    np.testing.assert_array_equal(first, generated("again", "--class=green"))
    both = [*first, *generated("other", "--class=green", "--seed=1")]
    assert len({own.tobytes() for own in both}) == 10
    refused = run("paddleline", "predict", GENERATOR, tmp_path / "first", status=1)
    assert "Use `paddleline generate`" in refused.stderr


@needs_chromium
def test_the_server_and_its_page_return_the_image(editor, tmp_path):
    file = write(tmp_path / "figure.png", png(pictured.figure(0)[0]))
    (expected,) = paddleline.load(editor).to("no-Round").predict(file)
    with served(editor, "--workers=1") as server, chromium() as browser:
        answer = json.load(urlopen(f"{server.url}/predict?to=no-round", file.read_bytes()))
        assert answer["image"] == expected["image"]
        with pytest.raises(HTTPError, match="400"):
            urlopen(f"{server.url}/predict?to=hat", file.read_bytes())
        with quiet_page(browser) as page:
            page.goto(server.url)
            page.set_input_files("input[type=file]", file)
            expect(page.locator("#made")).to_be_visible()
            page.select_option("#to", "no-Round")
            source = f"data:image/png;base64,{expected['image']}"
            expect(page.locator("#made")).to_have_attribute("src", source)
            expect(page.locator("#preview")).to_be_visible()


@needs_chromium
def test_a_generators_page_makes_an_image_of_the_chosen_class():
    with served(GENERATOR, "--workers=1") as server, chromium() as own, quiet_page(own) as page:
        page.goto(server.url)
        page.select_option("#to", "green")
        page.click("#generate")
        expect(page.locator("#made")).to_be_visible()
        image = page.locator("#made").get_attribute("src").partition(",")[2]
    assert pixels_in({"image": image}).mean((0, 1)).argmax() == 1
