"""Whole texts, or pairs of them: one class each, or several."""

TASK = "text"
MULTI_LABEL = "text_multi_label"
KINDS = (TASK, MULTI_LABEL)  # as models and bundles record their task

PAIR_MARK = "\x1f"  # between the two texts of a pair, as they are stored
MAX_CHARACTERS = 1_000_000  # of one text
USUAL_MOST_TOKENS = 256  # `init` sets preprocess.size no higher

# What a table's texts usually stand under, in order of preference.
TEXT_HEADINGS = """text sentence commenttext content body review comment message tweet utterance
    query question document""".split()
PAIR_HEADINGS = (
    ("sentence1", "sentence2"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("texta", "textb"),
    ("text1", "text2"),
    ("1string", "2string"),
)
PROSE = (
    r"[^\W\d]\W*\s\W*[^\W\d]|[\u0e00-\u0eff\u2e80-\u9fff]{2}"  # what a text has, and an id lacks
)
TOKEN = r"[^\W\d\u0e00-\U0010ffff]{1,8}|\d{1,3}|\S"  # roughly, before an encoder is chosen
