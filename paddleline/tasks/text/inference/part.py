"""What a user is told of a text."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.classifiers.inference import LabelInference, MultiLabel, SingleLabel
from paddleline.data.tensors import Tensors
from paddleline.deploy.part import TRUNCATED, Encoded, Run, Save
from paddleline.tasks.text import MULTI_LABEL, TASK
from paddleline.tasks.text.data.params import as_inputs
from paddleline.tasks.text.data.tokenizer import cut_to_size
from paddleline.tasks.text.inference.texts import TextInference
from paddleline.tasks.text.inference.words import saving_words


class _WholeText(LabelInference, TextInference):
    why_truncated = "only a text's start was read. A larger preprocess.size takes in more."

    def of_text(self, text: str, info: Any) -> Encoded:
        return Encoded(*cut_to_size(text, info.preprocessing))

    def decode(self, outputs: Tensors, contexts: Sequence[Any], info: Any, top: int) -> list[Any]:
        answers = super().decode(outputs, contexts, info, top)
        for answer in compress(answers, contexts):
            answer[TRUNCATED] = True
        return answers

    def served_outputs(self, outputs: Tensors, answers: list[Any], info: Any) -> Tensors:
        is_cut = np.array([TRUNCATED in answer for answer in answers], np.float32)
        return super().served_outputs(outputs, answers, info) | {TRUNCATED: is_cut}

    def writing(
        self, folder: Path, files: list[Path], info: Any, run: Run
    ) -> AbstractContextManager[Save]:
        return saving_words(folder, info, run)

    def of_ids(self, ids: np.ndarray, info: Any) -> Encoded:
        return Encoded(as_inputs(ids))


class SingleLabelText(_WholeText, SingleLabel):
    pass


class MultiLabelText(_WholeText, MultiLabel):
    pass


PART = {TASK: SingleLabelText(), MULTI_LABEL: MultiLabelText()}
