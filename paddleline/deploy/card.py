"""The model card: a bundle's README."""

from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from paddleline.deploy.bundle import Bundle
from paddleline.deploy.licences import licence_in_words
from paddleline.deploy.part import inference_part
from paddleline.models.metric import ACCURACY, Metric, Unit, metric_of


def model_card(bundle: Bundle) -> str:
    model = bundle.model
    part = inference_part(model.task)
    counted = f"{model.preprocessing.noun}s"
    metric = metric_of(model.task)
    return render_markdown(
        Path(__file__).with_name("card.md"),
        model=model,
        licence=model.pretrained and licence_in_words(model.pretrained),
        noun=model.preprocessing.noun,
        count=bundle.val[counted],
        scores=_in_words(bundle.val, metric, counted),
        cross_validated=bundle.cross_validated,
        runtime=bundle.runtime,
        portable=_in_words(bundle.portable_val, metric, counted),
        command=part.command,
        example_file=part.example_file,
        tasks_part=part.card(model),
    )


def _in_words(figures: dict[str, float], metric: Metric, counted: str) -> str:
    """Only the main figure's unit is known. Beside a fraction, the others are fractions too."""
    other = ACCURACY if metric.unit.is_fraction else Unit(symbol="")
    units = {name: metric.unit if name == metric.name else other for name in figures}
    return ", ".join(f"{n} {units[n].text(own)}" for n, own in figures.items() if n != counted)


def render_markdown(template: Path, **values: Any) -> str:
    text = template.read_text(encoding="utf-8")
    compiled = Template(text, undefined=StrictUndefined, trim_blocks=True)
    return str(compiled.render(values)).strip() + "\n"
