import shutil

import pytest
from layouts import folders, shapes, tables  # noqa: F401 (they fill CASES)
from layouts.parts import CASES

from paddleline.errors import LineError
from paddleline.image_labels.params import ClassParams
from paddleline.labels.listing import Unclear
from paddleline.tasks.classification.labels import PART as LABELS


def read(path, **settings):
    return LABELS.listed(ClassParams(source=path, **settings))


def labelled(listing, wrapper=""):
    return {e.file.removeprefix(wrapper): (sorted(e.labels), e.split) for e in listing.entries}


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize("name", CASES)
def test_a_layout_is_read_right_or_refused_with_its_cause(tmp_path, name, packed):
    case = CASES[name]()
    path = case.build(tmp_path / "in/download")
    if packed:
        path = tmp_path / shutil.make_archive(tmp_path / "a", "zip", path.parent)
    if case.refusal:
        with pytest.raises((Unclear, LineError), match=case.refusal):
            read(path)
        if not case.settled_by:
            return
    listing = read(path, **case.settled_by or {})
    assert labelled(listing, "download/") == case.expected
    assert (len(listing.entries), listing.unusable) == (len(case.expected), [])
    assert {name for entry in listing.entries for name in entry.labels} <= {*listing.classes()}
    assert {problem.kind for problem in listing.remarks} >= set(case.reported)
