"""What a user is given for a seed: an image, as a PNG."""

import re
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.deploy.part import Encoded, Run
from paddleline.errors import BadInput
from paddleline.generative.inference import GeneratorInference, Made
from paddleline.generative.names import id_of
from paddleline.generative.pictures import as_pixels, encode_png
from paddleline.tasks.generation.data.part import SamplerInfo
from paddleline.tasks.generation.data.seeds import NOISE, Seeded, inputs_for

_SEED = re.compile(r"\s*[0-9]{1,18}\s*")


class SamplerInference(GeneratorInference):
    command = "generate"
    example_file = "--count 16 --out made"
    takes_seeds = True

    def example_bytes(self) -> bytes:
        return b"7"

    def destinations(self, info: SamplerInfo) -> list[str]:
        return info.classes

    def directed(self, sample: Any, to: str, info: SamplerInfo) -> tuple[Any, int]:
        return sample, id_of(to, info.classes)

    def as_samples(self, given: Any) -> list[Any]:
        return [given] if isinstance(given, Integral) else super().as_samples(given)

    def origin(self, sample: Any) -> dict[str, Any]:
        return {}

    def encode(self, sample: Any, info: SamplerInfo, limit: int | None = None) -> Encoded:
        """A caller may give the noise itself in place of a seed."""
        given, class_id = sample if isinstance(sample, tuple) else (sample, None)
        is_noise = np.shape(given) == (NOISE,)
        seeded = Seeded(0 if is_noise else _seed_in(given), class_id)
        inputs, about = inputs_for(seeded, len(info.classes)), seeded.described(info.classes)
        if is_noise:
            inputs["noise"] = np.asarray(given, np.float32)
            del about["seed"]
        return Encoded(inputs, about)

    def finish(self, outputs: Tensors, context: object, info: SamplerInfo, run: Run) -> object:
        if not isinstance(context, dict):
            return context
        made = as_pixels(outputs["planes"])
        return Made(encode_png(made), made.shape, context)

    def card(self, info: SamplerInfo) -> str:
        return self.card_from(Path(__file__).with_name("card.md"), info, noise=NOISE)


def _seed_in(given: object) -> int:
    text = given[:80].decode(errors="replace") if isinstance(given, bytes) else str(given)
    if not _SEED.fullmatch(text):
        raise BadInput(
            "This model makes an image from a seed, which is a whole number such as 7. "
            "On the command line, use `paddleline generate`."
        )
    return int(text)


PART = SamplerInference()
