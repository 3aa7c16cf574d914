"""The command line of a package that takes texts."""

from collections.abc import Callable
from typing import Any

from paddleline.errors import UserError, exit_on_user_error
from paddleline.labels.tables.table import TABLE_SUFFIXES
from paddleline.package.standalone import Answer, command_line, print_answers
from paddleline.sources.walking import sample_files
from paddleline.tasks.text.data.part import TEXT_FILES
from paddleline.tasks.text.data.tokenizer import checked_text
from paddleline.tasks.text.inference.samples import content_of, lines_of, origin_of


def predict_texts(predict: Callable[[str, int], Answer]) -> None:
    parser = command_line()
    parser.add_argument("--text", action="append", default=[], help="a text; may repeat")
    parser.epilog = "A file has a text on each line. In a folder, each .txt file is one text."
    options = parser.parse_intermixed_args()
    if not (options.paths or options.text):
        parser.error("name a file or a folder, or use --text")
    samples: list[tuple[object, Any]] = [("--text", text) for text in options.text]
    with exit_on_user_error():
        for path in options.paths:
            if path.is_dir():
                samples += [(file, file) for file in sample_files([path], TEXT_FILES)]
            elif path.name.lower().endswith(TABLE_SUFFIXES):
                raise UserError(f"{path} is a table. Give a file with one text on each line.")
            else:
                samples += [(f"{path}:{line.number}", line) for line in lines_of(path)]

    def answer(sample: Any) -> Answer:
        return origin_of(sample) | predict(checked_text(content_of(sample)), options.top)

    print_answers(samples, answer)
