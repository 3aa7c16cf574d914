"""The web package gives `predict`'s answers in a browser, and loads nothing from elsewhere."""

import shutil
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from answers import STORED, assert_same_answer
from browsers import chromium, needs_chromium, quiet_page
from playwright.sync_api import expect
from samples import run, write

import paddleline

pytestmark = [
    needs_chromium,
    pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed"),
    pytest.mark.xdist_group("web"),
]


@contextmanager
def hosted(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("task", "drawn"),
    [
        ("classification", "#preview"),
        ("detection", "#picture div"),
        pytest.param("instances", "#picture canvas", marks=pytest.mark.slow),
        pytest.param("segmentation", "#picture canvas", marks=pytest.mark.slow),
    ],
)
def test_the_page_answers_as_predict_does(task, drawn, tmp_path):
    bundle, photo = STORED / task / "bundle", STORED / task / "input.jpg"
    run("paddleline", "package", bundle, "--target=web", "--out", tmp_path / "a site")
    shutil.copy(photo, tmp_path / "a site")
    with hosted(tmp_path) as address, chromium() as browser, quiet_page(browser) as page:
        page.goto(f"{address}/a site/")
        ours = page.evaluate("async () => predict(await (await fetch('input.jpg')).blob())")
        assert_same_answer(ours | {"file": str(photo)}, paddleline.load(bundle).predict(photo)[0])
        page.set_input_files("#file", photo)
        expect(page.locator(drawn).first).to_be_visible()
        expect(page.locator("td").first).to_be_visible()
        page.set_input_files("#file", write(tmp_path / "notes.jpg", "text"))
        expect(page.get_by_role("status")).to_contain_text("cannot read the file as an image")


def test_a_model_for_texts_is_refused_and_nothing_is_written(tmp_path):
    command = "package", STORED / "text/bundle", "--target=web", "--out", tmp_path / "site"
    assert "Use --target python" in run("paddleline", *command, status=1).stderr
    assert not (tmp_path / "site").exists()
