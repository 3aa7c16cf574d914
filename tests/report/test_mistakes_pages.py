"""The pages of a detector and of a text model tell the truth about their mistakes."""

import csv
import re

import scenes
from answers import STORED
from browsers import chromium, needs_chromium, quiet_page
from bundles import with_changes
from playwright.sync_api import expect
from reports import linked_files
from samples import run, write

pytestmark = needs_chromium


def test_a_detectors_counts_agree_with_recall_and_its_cards_span_the_classes(tmp_path):
    # It has a class that the data lacks, and such thresholds that it misses most objects.
    stored = STORED / "detection/bundle"
    bundle = with_changes(
        stored, tmp_path, classes=[*scenes.NAMES, "unseen"], thresholds=[0.55, 2, 2]
    )
    data = scenes.roboflow_voc(tmp_path / "data", scenes.scenes(48))
    run("paddleline", "evaluate", bundle, data, "--split=all", "--out", tmp_path / "out")
    with chromium() as browser, quiet_page(browser) as page:
        page.goto((tmp_path / "out/index.html").as_uri())

        def table(section):
            rows = page.locator(f"#{section} .tall tbody tr").all()
            cells = (row.locator("th, td").all_inner_texts() for row in rows)
            return {name: rest for name, *rest in cells}

        classes, counts = table("classes"), table("mistakes")
        assert classes["unseen"][3:5] == ["\N{EN DASH}", "0"]
        for name in scenes.NAMES:
            objects, found, *lost, _, _ = map(int, counts[name])
            assert objects == found + sum(map(int, lost)) > 8
            assert f"{found / objects:.1%}" == classes[name][3]
        missed = sum(int(own[2]) for own in counts.values())
        expect(page.locator("#mistakes")).to_contain_text(f"Here are 8 of the {missed}, across")
        shown = page.locator("#mistakes .cards").first.locator("dd:first-of-type").all_inner_texts()
        assert sorted(shown) == sorted(4 * [*scenes.NAMES])
        expect(page.locator("#answers")).to_contain_text(scenes.NAMES[0])  # a legend, not captions
        assert "plots/errors.csv" in linked_files(page, tmp_path / "out")
        (stated,) = re.findall(r"lists these (\d+) errors", page.inner_text("#mistakes"))
    assert len((tmp_path / "out/plots/errors.csv").read_text().splitlines()) == int(stated) + 1


def test_a_table_of_mistakes_has_their_texts_and_the_link_follows_it_past_an_edited_one(tmp_path):
    wrong = "=there was rain and fog today"
    rows = f"text,label\n{wrong},food\nthere was soup and bread today,food\nthe tennis race,sport\n"
    command = "paddleline", "evaluate", STORED / "text/bundle", write(tmp_path / "a.csv", rows)
    write(tmp_path / "out/mistakes.csv", "mine")
    run(*command, "--split=all", "--out", tmp_path / "out")
    with chromium() as browser, quiet_page(browser) as page:
        page.goto((tmp_path / "out/index.html").as_uri())
        assert linked_files(page, tmp_path / "out") == {"mistakes-2.csv"}
    with (tmp_path / "out/mistakes-2.csv").open(encoding="utf-8") as file:
        assert f"'{wrong}" in [row["text"] for row in csv.DictReader(file)]
