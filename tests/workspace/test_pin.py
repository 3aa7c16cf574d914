"""The requirement with which a clone installs its Paddleline."""

import json

import pytest
from samples import write

from paddleline.workspace import pin

COMMIT = "0123456789" * 4


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts the record of an installation ahead of the real one."""
    record = tmp_path / "site/paddleline-2.0.dist-info"
    write(record / "METADATA", "Name: paddleline\nVersion: 2.0\nRequires-Dist: numpy>=2\n")
    monkeypatch.syspath_prepend(record.parent)
    return lambda **origin: write(record / "direct_url.json", json.dumps(origin))


def from_git(url, commit=COMMIT):
    return {"url": url, "vcs_info": {"vcs": "git", "commit_id": commit}}


@pytest.mark.parametrize(
    ("origin", "ending"),
    [
        ({}, "]==2.0"),
        (
            from_git("https://me:secret@example.com/p.git"),
            f"git+https://example.com/p.git@{COMMIT}",
        ),
        (from_git("ssh://git@example.com/p.git"), f"] @ git+ssh://git@example.com/p.git@{COMMIT}"),
        ({"url": "file:///wheels/p.whl", "archive_info": {}}, "] @ file:///wheels/p.whl"),
    ],
)
def test_the_pin_names_where_paddleline_came_from_without_a_password(install, origin, ending):
    install(**origin)
    assert pin.requirement().endswith(ending)


def test_the_pin_moves_only_on_request_and_the_users_lines_stay(install, tmp_path, capsys):
    file = write(tmp_path / pin.REQUIREMENTS_FILE, "numpy>=1\ntimm\n")  # of an earlier release
    install(**from_git("https://example.com/p.git"))
    pin.write_pin(tmp_path)
    assert file.read_text().splitlines()[1:] == [pin.requirement(), "timm"]
    pin.warn_if_not_pinned(tmp_path)
    assert not capsys.readouterr().err

    write(file, file.read_text() + "numpy==2.1\n")
    install(**from_git("https://example.com/p.git", "f" * 40))
    pin.warn_if_not_pinned(tmp_path)
    assert "pins Paddleline 0123456, but fffffff" in capsys.readouterr().err
    pin.write_pin(tmp_path)
    assert file.read_text().splitlines()[1:] == [pin.requirement(), "timm", "numpy==2.1"]
