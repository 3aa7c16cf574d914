"""An encoder is as good as a linear head on its frozen states tells the words' classes."""

import numpy as np

from paddleline.tasks.tagging.data.part import TaggedTexts
from paddleline.tasks.tagging.data.spans import tags_of
from paddleline.tasks.tagging.data.words import words_of
from paddleline.tasks.tagging.model.part import Tagger
from paddleline.tasks.text.data.params import Preprocessing
from paddleline.tasks.text.search import TextSearch


class TaggingSearch(TextSearch):
    figure = "AP of words"
    model_class = Tagger

    def points(
        self, split: TaggedTexts, row: int, rules: Preprocessing
    ) -> tuple[np.ndarray, np.ndarray]:
        words = words_of(split.text(row), rules).truncated(rules.size)
        return words.firsts, (tags_of(words.bounds, split.spans[row]) - 1) // 2


PART = TaggingSearch()
