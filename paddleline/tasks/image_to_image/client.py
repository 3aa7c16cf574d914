"""Prints one line of JSON for each image, with the answer as a PNG in base64. Try --help."""

from pathlib import Path
from typing import Any

from paddleline.errors import exit_on_user_error
from paddleline.generative.pictures import encode_png, image_answer, saved
from paddleline.package.standalone import Model, command_line, print_answers
from paddleline.sources.walking import sample_files
from paddleline.tasks.image_to_image import ATTRIBUTES, RESIDUAL
from paddleline.tasks.image_to_image.data.tiles import as_seen, joined, like_original, tiles
from paddleline.tasks.image_to_image.data.wishes import as_inputs, in_words, usual_wish, wish_for
from paddleline.vision.images.decode import decode
from paddleline.vision.images.files import IMAGE_FILES

model = Model(Path(__file__).parent / "model.onnx")


def predict(file: str | Path, to: str | None = None) -> dict[str, Any]:
    rules, about = model.preprocessing, model.metadata
    classes, are_attributes = about["classes"], about["task"] == ATTRIBUTES
    wish = wish_for(to, classes, are_attributes) if to else usual_wish(len(classes))
    conditions = {name: own[None] for name, own in as_inputs(wish, len(classes)).items()}
    original = decode(Path(file).read_bytes(), value_range=rules.value_range)
    seen = as_seen(original, rules)
    planes = (model.run(images=own[None], **conditions)["planes"][0] for own in tiles(seen, rules))
    made = joined(planes, seen.shape, rules)
    made = like_original(made, original, rules, about["architecture"] == RESIDUAL)
    asked = {"to": in_words(wish, classes)} if wish else {}
    return {"file": str(file)} | asked | image_answer(encode_png(made), made.shape)


def main() -> None:
    parser = command_line()
    parser.add_argument("--to", help="a domain, or attributes")
    parser.add_argument("--out", type=Path, help="a folder for the images, in place of base64")
    options = parser.parse_args()
    if not options.paths:
        parser.error("name a file or a folder")

    def answered(file: Path) -> dict[str, Any]:
        answer = predict(file, options.to)
        return saved(answer, options.out / f"{file.stem}.png") if options.out else answer

    with exit_on_user_error():
        files = sample_files(options.paths, IMAGE_FILES)
    print_answers(((file, file) for file in files), answered)


if __name__ == "__main__":
    main()
