"""The report of real runs, in a real browser."""

import csv
import re
import shutil

import numpy as np
import onnxruntime
import pytest
from browsers import needs_chromium
from bundles import bundle_of
from networks import model_for
from playwright.sync_api import expect, sync_playwright
from reports import assert_gives_reasons, assert_is_readable, linked_files
from samples import COLOURS, colour_dataset, encoded, picture, relative_error, run, write
from workspaces import TWO_VARIANTS, init, ran, summary

from paddleline.classifiers.scope import with_scope
from paddleline.deploy.bundle import open_bundle
from paddleline.tasks.classification.model.params import FitParams
from paddleline.tasks.classification.report.activation_maps import class_maps
from paddleline.training.fit import fit

NAMES = {"blue": "<img src=x onerror=alert(1)>", "green": "=1+1 $x^$", "red": "向日葵"}
MISFILED = "test/向日葵/misfiled.jpg"


def awkward_names(folder):
    for colour, tint in COLOURS.items():
        for split, count in (("train", 16), ("val", 6), ("test", 6)):
            for i in range(count):
                write(
                    folder / split / NAMES[colour] / f"{i}.jpg",
                    encoded(picture((colour, split, i), tint=tint)),
                )
    write(folder / MISFILED, encoded(picture("misfiled", tint=COLOURS["blue"])))
    shutil.copy(folder / "train/向日葵/0.jpg", folder / "train/向日葵/copy.jpg")
    return folder


def a_thousand_classes(folder):
    for label, tint in enumerate(np.random.default_rng(0).integers(120, size=(1000, 3))):
        for i, split in enumerate(("train", "train", "val", "test")):
            write(
                folder / split / f"class {label}" / f"{i}.jpg",
                encoded(picture((label, i), tint=tint)),
            )
    return folder


def several_labels(folder):
    rows = ["path,labels"]
    for i, flags in enumerate(np.random.default_rng(0).integers(2, size=(200, 3))):
        if flags.any():
            write(folder / f"{i}.jpg", encoded(picture(i, tint=60 * flags[::-1])))
            rows.append(f"{i}.jpg,{'|'.join(np.array(list(COLOURS))[flags == 1])}")
    write(folder / "labels.csv", "\n".join(rows))
    return folder


@pytest.fixture
def report_of(tmp_path):
    """Runs the pipeline and opens its page, which must be small, quiet and fit a phone."""
    with sync_playwright() as playwright:

        def opened(make_data, **settings):
            workspace = init(
                tmp_path / "work", make_data(tmp_path / "data"), **TWO_VARIANTS | settings
            )
            ran(workspace, "dvc")
            file, events = workspace / "results/report/index.html", []
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 390, "height": 800})
            for event in ("console", "dialog", "pageerror"):
                page.on(event, events.append)
            page.on("request", lambda request: events.append(request.url))
            page.goto(file.as_uri())
            assert events == [file.as_uri()]
            assert file.stat().st_size < 10e6
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
            return workspace, page

        yield opened


@needs_chromium
@pytest.mark.pipeline
def test_the_page_gives_the_verdict_finds_the_faults_and_keeps_names_as_text(report_of):
    workspace, page = report_of(awkward_names, **{"train.epochs": 8})
    best = summary(workspace)["recommended"]
    expect(page.locator("h1")).to_have_text(f"Ship {best}")
    expect(page.locator("header pre")).to_contain_text(f"paddleline serve results/export/{best}")
    assert set(page.locator(".tall tbody th").all_inner_texts()) == set(NAMES.values())
    mistake = page.locator("#mistakes figure").first
    expect(mistake).to_contain_text(MISFILED)
    expect(mistake.locator("img")).to_have_count(2)
    expect(page.locator("#data figure")).to_contain_text("copy.jpg")
    for table in ("report/mistakes.csv", "review/suspects.csv"):
        with (workspace / "results" / table).open(encoding="utf-8") as file:
            first = next(csv.DictReader(file))
        assert (first["file"], first["suggested"]) == (MISFILED, NAMES["blue"])
    expect(page.locator("#compression tbody")).to_contain_text("minmax")
    assert_gives_reasons(page, summary(workspace))
    assert_is_readable(page)
    shared = shutil.copytree(workspace / "results/report", workspace.with_name("shared"))
    assert {"mistakes.csv", "suspects.csv", "audit.json"} <= linked_files(page, shared)
    rows = (shared / "mistakes.csv").read_text().count(",test,")
    expect(page.locator("#mistakes")).to_contain_text(f"errs on {rows} of")
    expect(page.locator("#mistakes")).to_contain_text(re.compile(f"{rows} of test|lists them all"))
    speeds = page.locator("#speed tbody tr").first.locator("td").all_inner_texts()
    network, rate = float(speeds[4]), float(speeds[8].replace(",", ""))
    assert network * rate == pytest.approx(1000, rel=0.01)
    with (workspace / "results/report/plots/classes.csv").open(encoding="utf-8") as file:
        assert "'=1+1 $x^$" in [row["class"] for row in csv.DictReader(file)]


@needs_chromium
@pytest.mark.slow
@pytest.mark.parametrize(
    ("make_data", "settings", "text"),
    [
        (
            a_thousand_classes,
            {"train.epochs": 1, "train.batch_size": 64},
            "most confused of 1,000 classes",
        ),
        (several_labels, {}, "reaches its threshold"),
        (colour_dataset, {"train.task": "retrieval"}, "takes the class of its nearest"),
    ],
    ids=["thousand", "multi_label", "retrieval"],
)
def test_each_kind_of_run_has_its_own_view(report_of, make_data, settings, text):
    _, page = report_of(make_data, **settings)
    expect(page.locator("#classes")).to_contain_text(text)
    assert page.locator(".matrix tbody tr").count() <= 30


@needs_chromium
@pytest.mark.slow
def test_on_a_phone_names_stay_and_differ_and_a_class_with_no_images_is_shown(colours, tmp_path):
    prefix = "Inspection result of the left-hand production line, "
    model = model_for(colours, classes=[prefix + colour for colour in COLOURS])
    fit(model, colours, FitParams(epochs=4, batch_size=8))
    data = colour_dataset(tmp_path / "data")
    (data / "blue").rename(data / f"{prefix}red")  # so blue is often the answer, and never right
    (data / "green").rename(data / f"{prefix}green")
    shutil.rmtree(data / "red")
    run("paddleline", "evaluate", bundle_of(model, colours, tmp_path), data, "--out", tmp_path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto((tmp_path / "index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        table = page.locator("#classes .scroll").first
        assert table.evaluate("table => (table.scrollLeft = 1000, table.scrollLeft)") > 0
        names = table.locator("tbody th")
        assert sorted(names.all_inner_texts()) == [f"…{colour}" for colour in COLOURS]
        assert all(name.bounding_box()["x"] >= 0 for name in names.all())
        expect(page.locator(".matrix tbody th")).to_contain_text(list(COLOURS))


def test_an_activation_map_averages_to_the_models_logits(bundle):
    images = np.stack([picture(i, (16, 16)) for i in range(4)])
    maps = class_maps(bundle / "model.onnx", images)
    (logits,) = onnxruntime.InferenceSession(bundle / "model.onnx").run(None, {"images": images})
    assert relative_error(maps.mean((1, 2)), logits) < 1e-4
    assert maps.std((1, 2)).min() > 0


def test_a_model_that_can_be_unsure_has_the_same_activation_maps(bundle, colours, tmp_path):
    images = np.stack([picture(i, (16, 16)) for i in range(4)])
    file = shutil.copy(bundle / "model.onnx", tmp_path)
    with_scope(file, open_bundle(bundle).model, colours.train, [], 0.1)
    assert class_maps(file, images) == pytest.approx(class_maps(bundle / "model.onnx", images))


def a_leak_and_a_class_that_changes(folder):
    for colour, tint in COLOURS.items():
        for split, count in (("train", 16), ("val", 6), ("test", 6)):
            own = COLOURS["red"] if (colour, split) == ("green", "test") else tint
            for i in range(count):
                image = picture((colour, split, i), tint=own)
                write(folder / split / colour / f"{i}.jpg", encoded(image))
    shutil.copy(folder / "train/red/0.jpg", folder / "test/red/copy.jpg")
    return folder


@needs_chromium
@pytest.mark.pipeline
def test_the_verdict_names_a_leak_and_a_class_that_is_not_found_and_claims_no_review(report_of):
    settings = {"review.bundle": "data/none", "branches.export": ["base"], "train.epochs": 8}
    workspace, page = report_of(a_leak_and_a_class_that_changes, **settings)
    for text in (page.inner_text("header"), (workspace / "results/report/verdict.txt").read_text()):
        assert "it finds only 0.0% of green" in text
        assert "Images that leak between splits: 1," in text
    expect(page.locator("#mistakes")).to_contain_text("No review ran")
    assert "no review ran" in (workspace / ".paddleline/logs/review.log").read_text()
