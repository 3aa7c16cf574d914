"""As for text, from a data set of spans."""

from paddleline.tasks.tagging.labels.part import PART as LABELS
from paddleline.tasks.text.recipes import TextRecipes


class TaggingRecipes(TextRecipes):
    labels = LABELS


PART = TaggingRecipes()
