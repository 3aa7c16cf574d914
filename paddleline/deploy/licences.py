"""The terms of pretrained weights, as their publishers state them."""

from paddleline.models.hub import own_pins

_APACHE = "Apache-2.0"
_UNDER_MIT = ("FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base")  # of our pinned models


def licence_in_words(pretrained: str) -> str:
    """`pretrained` is a model on Hugging Face or a file of Paddle's, with its revision."""
    name = pretrained.partition("@")[0]
    if name in own_pins():
        licence = "MIT" if name in _UNDER_MIT else _APACHE
    elif name.endswith(".pdparams"):
        licence = _APACHE  # that of PaddleClas and PaddleDetection, which publish them
    else:
        return "Paddleline does not know their licence. Read it on their page before you ship."
    return f"Their licence is {licence}. The data that they learned from has terms of its own."
