"""The page to drop an image on, and the API's docs, in a real browser."""

import re
import shutil
import signal

import numpy as np
import pytest
from bundles import scores_of, served
from playwright.sync_api import expect, sync_playwright
from samples import COLOURS, encoded, picture, write

import paddleline
from paddleline.vision.images.masks import to_text
from paddleline.vision.images.patches import Patch, to_rle

pytestmark = [
    pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed"),
    pytest.mark.xdist_group("pages"),
]
PHOTOS = {name: encoded(picture(name, tint=tint)) for name, tint in COLOURS.items()}
KEY = "sésame"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def server(bundle):
    with served(bundle, "--workers=1") as process:
        yield process


@pytest.fixture
def page(browser, server):
    """It may raise no error, and reach no other host."""
    page, trouble = browser.new_page(), []
    for event in ("dialog", "pageerror"):
        page.on(event, trouble.append)
    elsewhere = re.compile(r"^https?://(?!127\.0\.0\.1:)")
    page.route(elsewhere, lambda route: (trouble.append(route.request.url), route.abort()))
    page.goto(server.url)
    yield page
    page.close()
    assert not trouble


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


def drop(page, *files, link=None):
    """Through the browser's own input, as a drag from the desktop arrives."""
    items = [{"mimeType": "text/uri-list", "data": link}] if link else []
    data = {"items": items, "files": list(map(str, files)), "dragOperationsMask": 1}
    box = page.locator("#drop").bounding_box()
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


def test_a_wrong_key_is_told_from_none_and_the_docs_can_try_every_call(page, bundle, files, shows):
    with served(bundle, "--workers=1", PADDLELINE_API_KEY=KEY) as server:
        page.goto(server.url)
        drop(page, files["red"])
        says(page, "needs its API key")
        for key in ("guess", KEY):
            page.fill("#key", key)
            page.press("#key", "Enter")
            says(page, "The API key is wrong.") if key != KEY else shows("red")

    with served(bundle, "--workers=1", PADDLELINE_API_KEY="sesame") as server:
        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize").click()
        page.locator(".auth-container input").fill("sesame")
        page.get_by_label("Apply credentials").click()
        page.get_by_role("button", name="Close").last.click()
        calls = page.locator(".opblock").all()
        assert len(calls) == 9
        for call in calls:
            call.locator(".opblock-summary-control").click()
            if "/predict" in call.locator(".opblock-summary").inner_text():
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


def page_for(noun, page, server):
    def renamed(route):
        html = route.fetch().text()
        assert 'NOUN = "image"' in html
        route.fulfill(
            body=html.replace('NOUN = "image"', f'NOUN = "{noun}"'), content_type="text/html"
        )

    page.route(f"{server.url}/", renamed)
    page.reload()


def test_a_typed_text_is_sent_and_its_spans_are_marked_past_an_emoji(page, server):
    page_for("text", page, server)
    answer = {"spans": [{"name": "person", "score": 0.9, "start": 6, "end": 9}]}
    page.route("**/predict", lambda route: route.fulfill(json=answer))
    expect(page.locator("#drop")).to_be_hidden()
    page.fill("#text", "😀 <b> Zoë came")
    with page.expect_request("**/predict") as sent:
        page.get_by_role("button", name="Predict").click()
    assert sent.value.post_data == "😀 <b> Zoë came"
    expect(page.locator("#marked mark")).to_have_text("Zoë")
    expect(page.locator("#marked")).to_have_text("😀 <b> Zoë came")


def test_a_video_is_shown_with_its_spans_of_time(page, server, tmp_path):
    page_for("clip", page, server)
    label = {"name": "fight", "score": 0.9}
    answer = {"labels": [label], "spans": [label | {"start": 2, "end": 4.5}]}
    answering(page, answer, write(tmp_path / "a.mp4", b"frames"))
    expect(page.locator("td:first-child")).to_have_text(["fight", "fight, 2 to 4.5"])
    expect(page.locator("#player")).to_be_visible()
