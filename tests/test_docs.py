"""Generated pages are current, links lead somewhere, and drift from published figures is caught."""

import re
import runpy
import shutil

import pytest
from imports import ROOT
from samples import run

from benchmarks.drift import drifts
from benchmarks.page import page


def test_the_params_page_is_current():
    generated = runpy.run_path(ROOT / "docs/make_params.py")["page"]()
    assert (ROOT / "docs/params.md").read_text(encoding="utf-8") == generated


def test_the_benchmarks_page_is_what_the_stored_results_give(tmp_path):
    assert (ROOT / "docs/benchmarks.md").read_text() == page(tmp_path)


def test_links_lead_to_files():
    for file in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)[#)]", file.read_text(encoding="utf-8")):
            assert (file.parent / target).exists(), f"{file.name}: {target}"


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({"Top-1": 0.89, "ms": 9}, 0),
        ({"Top-1": 0.87}, 1),
        ({"MACs, M": 11, "kB": 90}, 2),
        ({"Variant": "other"}, 3),
    ],
)
def test_accuracy_macs_and_size_count_as_drift_and_time_does_not(change, count):
    published = {"Variant": "base", "Top-1": 0.9, "MACs, M": 10, "kB": 100, "ms": 1}
    assert len(list(drifts([published], [published | change]))) == count


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("file", [".github/workflows/ci.yml", "workflow/github.yml"])
def test_github_workflows_pass_actionlint(file):
    run("actionlint", ROOT / file)
