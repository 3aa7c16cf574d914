"""Prints a line of JSON for each image that it makes, with its PNG in base64. Try --help."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from paddleline.generative.names import id_of
from paddleline.generative.pictures import as_pixels, encode_png, image_answer, saved
from paddleline.package.standalone import Model, print_answers
from paddleline.tasks.generation.data.seeds import Seeded, inputs_for

model = Model(Path(__file__).parent / "model.onnx")


def predict(seed: int, to: str | None = None) -> dict[str, Any]:
    classes = model.metadata["classes"]
    seeded = Seeded(seed, id_of(to, classes) if to else None)
    inputs = inputs_for(seeded, len(classes))
    (planes,) = model.run(**{name: own[None] for name, own in inputs.items()})["planes"]
    made = as_pixels(planes)
    return seeded.described(classes) | image_answer(encode_png(made), made.shape)


def main() -> None:
    parser = ArgumentParser(description="Make images from the seeds 0, 1, 2 and so on.")
    parser.add_argument("--count", type=int, default=1)
    parser.add_argument("--class", dest="to")
    parser.add_argument("--out", type=Path, help="a folder for the images, in place of base64")
    options = parser.parse_args()

    def answered(seed: int) -> dict[str, Any]:
        answer = predict(seed, options.to)
        return saved(answer, options.out / f"{seed:06}.png") if options.out else answer

    print_answers(((seed, seed) for seed in range(options.count)), answered)


if __name__ == "__main__":
    main()
