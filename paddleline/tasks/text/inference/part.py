"""What a user is told of a text."""

from typing import Any

import numpy as np

from paddleline.classes.inference.part import LabelInference, MultiLabel, SingleLabel
from paddleline.deploy.part import Encoded
from paddleline.tasks.text import MULTI_LABEL, TASK
from paddleline.tasks.text.data.params import as_inputs
from paddleline.tasks.text.data.tokenizer import tokenized
from paddleline.tasks.text.inference.texts import TextInference


class _WholeText(LabelInference, TextInference):
    def of_text(self, text: str, info: Any) -> Encoded:
        return Encoded(tokenized(text, info.preprocessing))

    def of_ids(self, ids: np.ndarray, info: Any) -> Encoded:
        return Encoded(as_inputs(ids))


class SingleLabelText(_WholeText, SingleLabel):
    pass


class MultiLabelText(_WholeText, MultiLabel):
    pass


PART = {TASK: SingleLabelText(), MULTI_LABEL: MultiLabelText()}
