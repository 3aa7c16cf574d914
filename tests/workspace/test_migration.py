"""params.yaml as users keep it gains the keys that DVC reads, and loses nothing."""

import pytest
from imports import ROOT

from paddleline.workspace.documents import read_document
from paddleline.workspace.migration import migrate


@pytest.mark.parametrize(
    "text",
    [
        "prepare:\n  source: fötos  # mine\n  labels: x\n",
        "prepare:\r\n    labels: x\r\n    # a note\r\n    'source': fötos\r\n",
        "prepare: {labels: ü, source: fötos}\n",
        "\ufeffprepare: {source: fötos, labels: x}\n",
        '{"prepare": {\n"labels": "x", "source": "fötos"}}',
    ],
)
def test_the_task_is_added_in_the_files_own_style(tmp_path, text):
    params = tmp_path / "params.yaml"
    params.write_bytes(text.encode())
    before = dict(read_document(params)["prepare"])
    assert migrate(params)
    added = {"task": "classification", "corrections": "data/none"}
    added |= {"added": "data/none"}
    assert read_document(params)["prepare"] == before | added
    assert read_document(params)["search"]["variants"] == []
    assert ("# mine" in text) == ("# mine" in params.read_text("utf-8"))
    assert not migrate(params)


@pytest.mark.parametrize(("limit", "meaning"), [("3", "network"), ("null", "file")])
def test_a_stored_latency_limit_keeps_its_meaning(tmp_path, limit, meaning):
    stored = (ROOT / "tests/stored/v1/params.yaml").read_text()
    params = tmp_path / "params.yaml"
    params.write_text(stored.replace("max_latency_ms: null", f"max_latency_ms: {limit}"))
    assert migrate(params)
    assert read_document(params)["report"]["latency_of"] == meaning
    assert set(params.read_text().splitlines()) >= {
        own for own in stored.splitlines() if "latency" not in own
    }
    assert not migrate(params)
