"""The made-up data of `doctor --gpu`, and the settings that go with it."""

import json
from pathlib import Path
from typing import Any

from paddleline.tasks.tagging import TASK
from paddleline.tasks.text.trial import sentences, with_new_encoder


def write_trial(folder: Path) -> dict[str, Any]:
    with (folder / "spans.jsonl").open("w") as file:
        for text, colour in sentences():
            start = text.index(colour)
            span = start, start + len(colour), colour
            print(json.dumps({"text": text, "label": [span]}), file=file)
    return with_new_encoder(TASK, folder)
