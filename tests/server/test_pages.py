"""The page to drop an image on, and the API's docs, in a real browser."""

import json
import re
import signal
from contextlib import ExitStack
from fractions import Fraction
from urllib.request import urlopen

import clips
import numpy as np
import pillow_heif
import pytest
from answers import STORED
from browsers import chromium, needs_chromium, quiet_page
from bundles import scores_of, served, with_changes
from PIL import ExifTags, Image
from playwright.sync_api import expect
from samples import COLOURS, encoded, picture, write

import paddleline
from paddleline.vision.images.masks import to_text
from paddleline.vision.images.patches import Patch, to_rle

pytestmark = [needs_chromium, pytest.mark.xdist_group("pages")]
PHOTOS = {name: encoded(picture(name, tint=tint)) for name, tint in COLOURS.items()}
KEY = "sésame-猫"


@pytest.fixture(scope="module")
def browser():
    with chromium() as own:
        yield own


@pytest.fixture(scope="module")
def server(bundle):
    with served(bundle, "--workers=1") as process:
        yield process


@pytest.fixture
def page(browser, server):
    with quiet_page(browser) as own:
        own.goto(server.url)
        yield own


@pytest.fixture
def shows(page, bundle):
    def check(colour):
        names = list(scores_of(paddleline.load(bundle).predict(PHOTOS[colour])[0]))
        expect(page.locator("td:first-child")).to_have_text(names)
        expect(page.locator("#name")).to_have_text(f"{colour}.jpg")
        expect(page.locator("#preview")).to_be_visible()

    return check


@pytest.fixture
def files(tmp_path):
    return {name: write(tmp_path / f"{name}.jpg", photo) for name, photo in PHOTOS.items()}


def drop(page, *files, link=None, text=None):
    """Through the browser's own input, as a drag from the desktop arrives."""
    items = [{"mimeType": "text/uri-list", "data": link}] if link else []
    items += [{"mimeType": "text/plain", "data": text}] if text else []
    data = {"items": items, "files": list(map(str, files)), "dragOperationsMask": 1}
    box = page.locator("h1").bounding_box()
    session = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        event = {"type": kind, "x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        session.send("Input.dispatchDragEvent", event)


def says(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)
    expect(page.locator("td")).to_have_count(0)


def test_choosing_a_file_again_after_a_drop_gives_a_fresh_answer(page, files, shows):
    page.set_input_files("#file", files["red"])
    shows("red")
    drop(page, files["blue"])
    shows("blue")
    assert page.input_value("#file") == ""  # or the browser would report no change
    page.set_input_files("#file", files["red"])
    shows("red")


def test_what_is_not_one_image_replaces_the_answer_with_the_cause(page, files, shows, tmp_path):
    for dropped, link, cause in (
        ([], "http://127.0.0.1/photo.jpg", "a link"),
        ([tmp_path], None, "a folder"),
        ([files["red"], files["blue"]], None, "2 files"),
        ([write(tmp_path / "notes.jpg", "text")], None, "not an image"),
    ):
        drop(page, files["green"])
        shows("green")
        drop(page, *dropped, link=link)
        says(page, cause)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(503, '{"error": "At capacity."}', "At capacity."), (502, "<h1>Bad Gateway</h1>", "HTTP 502")],
)
def test_a_failed_request_gives_its_cause_and_can_be_tried_again(
    page, files, shows, status, body, cause
):
    page.route("**/predict", lambda route: route.fulfill(status=status, body=body), times=1)
    drop(page, files["red"])
    says(page, cause)
    page.get_by_role("button", name="Try again").click()
    shows("red")


def test_a_paused_server_is_given_up_on(page, server, files, shows):
    page.clock.install()
    server.send_signal(signal.SIGSTOP)
    try:
        with page.expect_request("**/predict"):
            drop(page, files["red"])
        page.clock.fast_forward(21_000)
        says(page, "has not answered in 20 seconds")
    finally:
        server.send_signal(signal.SIGCONT)
    page.get_by_role("button", name="Try again").click()
    shows("red")


@pytest.mark.slow
def test_a_wrong_key_is_told_from_none_and_the_docs_can_try_every_call(page, bundle, files, shows):
    with served(bundle, "--workers=1", PADDLELINE_API_KEY=KEY) as server:
        page.goto(server.url)
        drop(page, files["red"])
        says(page, "needs its API key")
        for key in ("guess", KEY):
            page.fill("#key", key)
            page.press("#key", "Enter")
            says(page, "The API key is wrong.") if key != KEY else shows("red")

        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize").click()
        page.locator(".auth-container input").fill(KEY)
        page.get_by_label("Apply credentials").click()
        page.get_by_role("button", name="Close").last.click()
        calls = page.locator(".opblock").all()
        assert len(calls) == 9
        for call in calls:
            call.locator(".opblock-summary-control").click()
            expect(call.locator(".responses-wrapper")).not_to_contain_text("422")
            if "/predict" in call.locator(".opblock-summary").inner_text():
                for text in ('"labels"', "413", "at capacity"):
                    expect(call.locator(".responses-wrapper")).to_contain_text(text)
                call.locator("input[type=file]").set_input_files(files["red"])
            call.get_by_role("button", name="Execute").click()
            status = call.locator(".live-responses-table tbody .response-col_status")
            expect(status).to_have_text("200")


def answering(page, answer, file):
    page.route("**/predict", lambda route: route.fulfill(json=answer))
    page.set_input_files("#file", file)


def painted_share(page):
    """Of each quarter of the picture, in the order of reading."""
    expect(page.locator("#picture canvas")).to_be_visible()
    script = "c => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"
    alpha = np.reshape(page.locator("#picture canvas").evaluate(script), (2, 16, 2, 20, 4))[..., 3]
    return (alpha > 0).mean((1, 3)).ravel().tolist()


def test_boxes_and_their_masks_are_drawn_where_they_are(page, files):
    mask = to_rle(Patch(0, 20, np.ones((32, 10), bool)), (32, 40))
    found = {"name": "<b>x", "score": 0.9, "box": [20, 0, 30, 32], "mask": mask}
    answering(page, {"boxes": [found]}, files["red"])
    expect(page.locator("#picture span")).to_have_text("<b>x")
    frame, image = (page.locator(own).bounding_box() for own in ("#picture div", "#preview"))
    assert (frame["x"] - image["x"], frame["width"]) == pytest.approx((20, 10), abs=0.5)
    assert painted_share(page) == [0, 0.5, 0, 0.5]


def test_a_mask_tints_all_but_the_background(page, files):
    ids = np.zeros((32, 40), np.uint8)
    ids[16:, :20] = 2
    areas = {"background": 0.75, "7": 0, "<i>road": 0.25}
    answering(page, {"areas": areas, "classes": list(areas), "mask": to_text(ids)}, files["red"])
    expect(page.locator("td:first-child")).to_have_text(["background", "<i>road"])
    assert painted_share(page) == [0, 0, 1, 0]


@pytest.fixture
def serving(page):
    """Opens the page of a server for another bundle."""
    with ExitStack() as servers:

        def opened(bundle, *options, **variables):
            server = servers.enter_context(served(bundle, "--workers=1", *options, **variables))
            page.goto(server.url)
            return server

        yield opened


def rows(page):
    return page.locator("td:first-child")


@pytest.mark.parametrize("form", ["WEBP", "TIFF", "HEIF"])
def test_objects_are_drawn_in_place_on_a_turned_photo_of_any_format(page, serving, form, tmp_path):
    pillow_heif.register_heif_opener()
    bundle, upright = STORED / "instances/bundle", Image.open(STORED / "instances/input.jpg")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    file = write(
        tmp_path / "photo", encoded(upright.rotate(90, expand=True), form, exif=exif.tobytes())
    )
    (answer,) = paddleline.load(bundle).predict(file)
    serving(bundle)
    page.set_input_files("#file", file)
    expect(page.locator("#picture div")).to_have_count(len(answer["boxes"]))
    expect(page.locator("#picture canvas")).to_be_visible()
    frame, image = (page.locator(own).last.bounding_box() for own in ("#picture div", "#preview"))
    assert (image["width"], image["height"]) == upright.size
    corner = frame["x"] - image["x"], frame["y"] - image["y"]
    assert corner == pytest.approx(answer["boxes"][0]["box"][:2], abs=0.5)


def test_a_huge_file_is_refused_without_being_read(page, tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(300_000_000)
    page.evaluate("() => { Blob.prototype.arrayBuffer = window.fetch = undefined; }")
    page.set_input_files("#file", tmp_path / "huge.jpg")
    says(page, "huge.jpg has 300 MB, and this server takes up to 20 MB.")


@pytest.mark.parametrize(
    ("changes", "status", "count"),
    [
        ({"unsure_below": 2}, "The model is unsure.", 3),
        ({"task": "multi_label", "thresholds": [0, 0, 2]}, "", 2),
        ({"task": "multi_label", "thresholds": [2, 2, 2]}, "No class applies.", 0),
    ],
)
def test_unsure_and_multi_label_answers(
    page, serving, bundle, files, tmp_path, changes, status, count
):
    serving(with_changes(bundle, tmp_path, **changes))
    with page.expect_response("**/predict"):
        page.set_input_files("#file", files["red"])
    expect(page.get_by_role("status")).to_have_text(status)
    expect(rows(page)).to_have_count(count)


def test_a_retry_answers_the_text_that_is_shown(page, serving):
    serving(STORED / "text/bundle", PADDLELINE_API_KEY=KEY)
    page.fill("#text", "there was rain and fog today")
    page.get_by_role("button", name="Predict").click()
    says(page, "needs its API key")
    page.fill("#text", "there was soup and bread today")
    page.route(
        "**/predict", lambda route: route.fulfill(status=503, json={"error": "Busy."}), times=1
    )
    page.fill("#key", KEY)
    page.press("#key", "Enter")
    says(page, "Busy.")
    page.fill("#text", "there was tennis and a race today")
    page.get_by_role("button", name="Try again").click()
    expect(rows(page).first).to_have_text("sport")
    page.fill("#text", "there was")
    expect(rows(page)).to_have_count(0)


def test_a_sentence_can_be_dragged_pasted_or_tried_in_the_docs(page, serving):
    server = serving(STORED / "text/bundle")
    drop(page, text="there was rain and fog today")
    expect(rows(page).first).to_have_text("weather")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('there was soup and bread today')")
    page.keyboard.press("Control+V")
    expect(rows(page).first).to_have_text("food")
    expect(page.locator("#text")).to_have_value("there was soup and bread today")

    page.goto(f"{server.url}/docs")
    call = page.locator(".opblock", has_text="/predict")
    call.locator(".opblock-summary-control").click()
    call.locator("textarea").fill("there was tennis and a race today")
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table")).to_contain_text('"name": "sport"')


def test_a_pair_is_typed_on_two_lines(page, serving, tmp_path):
    bundle = with_changes(STORED / "text/bundle", tmp_path, {"pairs": True})
    serving(bundle)
    page.fill("#text", "rain")
    page.get_by_role("button", name="Predict").click()
    says(page, "takes a pair of texts")
    page.fill("#text", "the soup\nand bread")
    page.get_by_role("button", name="Predict").click()
    (answer,) = paddleline.load(bundle).predict([("the soup", "and bread")])
    expect(rows(page)).to_have_text(list(scores_of(answer)))


def test_spans_are_named_and_coloured_by_class_past_an_emoji(page, serving):
    bundle = STORED / "tagging/bundle"
    text = "😀 " + (STORED / "tagging/input.txt").read_text().strip() + " <b>"
    spans = paddleline.load(bundle).predict(text)[0]["spans"]
    serving(bundle)
    expect(page.locator("#drop")).to_be_hidden()
    page.fill("#text", text)
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("#marked")).to_have_text(text)
    expect(page.locator("mark")).to_have_text([own["text"] for own in spans])
    expect(rows(page)).to_have_text([f"{own['name']}: {own['text']}" for own in spans])
    script = "m => [getComputedStyle(m, '::after').content, getComputedStyle(m).backgroundColor]"
    names, colours = zip(*(own.evaluate(script) for own in page.locator("mark").all()), strict=True)
    assert list(map(json.loads, names)) == [own["name"] for own in spans]
    assert len(set(colours)) == len(set(names)) == 2


def test_a_long_video_shows_progress_lets_a_clip_pass_and_stops(page, serving, tmp_path):
    short = STORED / "video/input.mp4"
    # Each frame is shown for a minute, so the file is small and its windows are countless.
    film = clips.video([*clips.drifting(0, "left")] * 200, rate=Fraction(1, 60))
    server = serving(STORED / "video/bundle")
    page.set_input_files("#file", write(tmp_path / "film.mp4", film))
    page.wait_for_function("() => document.getElementById('done').value > 0")
    expect(page.locator("#done")).to_be_visible()
    assert json.load(urlopen(f"{server.url}/predict", short.read_bytes(), timeout=20))["labels"]
    expect(page.get_by_role("status")).to_have_text("Thinking…")

    page.set_input_files(
        "#file", write(tmp_path / "two.mp4", clips.video([*clips.drifting(0, "left")] * 4))
    )
    expect(rows(page).last).to_contain_text("to 4 s")
    expect(page.locator("#player")).to_be_visible()

    def model_runs():
        text = urlopen(f"{server.url}/metrics").read().decode()
        return re.search(r"batch_images_count (\S+)", text)[1]

    before = model_runs()
    page.wait_for_timeout(500)
    assert model_runs() == before
