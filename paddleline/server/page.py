"""The page on which to try a model. A script beside it says how to `ask` the model."""

import json
from pathlib import Path

from paddleline.deploy.predictor import Predictor


def page_html(noun: str, asking: str, **more: object) -> str:
    """`asking` is the HTML of the scripts that define `ask`."""
    settings = json.dumps({"noun": noun, **more}).replace("<", "\\u003c")
    script = Path(__file__).with_name("page.js").read_text("utf-8")
    markup = Path(__file__).with_name("page.html").read_text("utf-8")
    return f"{markup}{asking}\n<script>\nconst SETTINGS = {settings};\n{script}</script>\n</html>\n"


def served_page(predictor: Predictor, most_bytes: int) -> str:
    script = Path(__file__).with_name("ask.js").read_text("utf-8")
    return page_html(
        predictor.info.preprocessing.noun,
        f'<p><a href="docs">API</a></p>\n<script>\n{script}</script>',
        mostBytes=most_bytes,
        destinations=predictor.part.destinations(predictor.info),
        takesSeeds=predictor.part.takes_seeds,
    )
