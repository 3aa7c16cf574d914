"""The model card: a bundle's README."""

from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from paddleline.deploy.bundle import Bundle
from paddleline.deploy.part import inference_part


def model_card(bundle: Bundle) -> str:
    model = bundle.model
    part = inference_part(model.task)
    scores = dict(bundle.val)
    count = scores.pop(f"{model.preprocessing.noun}s")
    return render_markdown(
        Path(__file__).with_name("card.md"),
        model=model,
        noun=model.preprocessing.noun,
        count=count,
        scores=scores,
        cross_validated=bundle.cross_validated,
        runtime=bundle.runtime,
        portable={name: bundle.portable_val[name] for name in scores if bundle.portable_val},
        example_file=part.example_file,
        tasks_part=part.card(model),
    )


def render_markdown(template: Path, **values: Any) -> str:
    text = template.read_text(encoding="utf-8")
    compiled = Template(text, undefined=StrictUndefined, trim_blocks=True)
    return str(compiled.render(values)).strip() + "\n"
