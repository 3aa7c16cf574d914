"""The requirement that installs the very Paddleline that a workspace was made with."""

import json
import re
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from paddleline.console import warn

REQUIREMENTS_FILE = "workflow/requirements.txt"
_HEADING = f"# To run this workspace: pip install --requirement {REQUIREMENTS_FILE}"
_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^/]*@")
_COMMIT = re.compile(r"@([0-9a-f]{40})\b")


def requirement() -> str:
    """From where it was installed, as PEP 610 records that."""
    installed = distribution("paddleline")
    name = f"paddleline[pipeline,cpu,text,video{',openvino' * bool(find_spec('openvino'))}]"
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if not origin:
        return f"{name}=={installed.version}"
    url = _CREDENTIALS.sub("", origin["url"])
    vcs = origin.get("vcs_info")
    return f"{name} @ {vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else f"{name} @ {url}"


def write_pin(workspace: Path) -> None:
    """The user's own lines stay, such as those for the code of their model."""
    lines = _lines(workspace)
    if requirement() in lines:
        return
    # An earlier release listed Paddleline's own requirements, in place of itself.
    earlier = [] if _pinned(lines) else distribution("paddleline").requires or []
    ours = {"paddleline", *map(_package, earlier)}
    theirs = [line for line in lines if _package(line) not in ours and line != _HEADING]
    text = "".join(f"{line}\n" for line in (_HEADING, requirement(), *theirs))
    (workspace / REQUIREMENTS_FILE).write_text(text, "utf-8")


def warn_if_not_pinned(workspace: Path) -> None:
    """Results follow the installed code in any case, so this only concerns clones."""
    pinned = _release(_pinned(_lines(workspace)))
    installed = _release(requirement())
    if pinned and installed and pinned != installed:
        warn(
            f"{REQUIREMENTS_FILE} pins Paddleline {pinned}, but {installed} is installed. "
            "`paddleline sync` moves the pin."
        )


def _lines(workspace: Path) -> list[str]:
    file = workspace / REQUIREMENTS_FILE
    return file.read_text("utf-8").splitlines() if file.exists() else []


def _pinned(lines: list[str]) -> str:
    return next((line for line in lines if _package(line) == "paddleline"), "")


def _release(line: str) -> str:
    """A commit or a version. A local folder or file has neither."""
    commit = _COMMIT.search(line)
    return commit[1][:7] if commit else line.partition("==")[2]


def _package(line: str) -> str:
    return re.split(r"[^\w.-]", line)[0].lower()
