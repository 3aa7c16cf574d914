"""Whole texts, or pairs of them: one class each, or several."""

TASK = "text"
MULTI_LABEL = "text_multi_label"
KINDS = (TASK, MULTI_LABEL)  # as models and bundles record their task

PAIR_MARK = "\x1f"  # between the two texts of a pair, as they are stored
MAX_CHARACTERS = 1_000_000  # of one text
USUAL_MOST_TOKENS = 256  # `init` sets preprocess.size no higher
