"""Which columns of a table hold the texts to predict."""

import re

from paddleline.data.names import heading_key, some
from paddleline.errors import UserError
from paddleline.tasks.text import PAIR_HEADINGS, PROSE, TEXT_HEADINGS
from paddleline.tasks.text.data.params import Preprocessing


def text_columns(header: list[str], cells: list[list[str]], rules: Preprocessing) -> list[int]:
    """Those that the model was trained on, or else the only ones that can be meant."""
    keys = list(map(heading_key, header))
    count = max(1 + rules.pairs, len(rules.columns))  # until there is a model, only these say
    for headings in (rules.columns, *(PAIR_HEADINGS if rules.pairs else [("text",)])):
        wanted = list(map(heading_key, headings))
        if len(wanted) == count and set(wanted) <= set(keys):
            return list(map(keys.index, wanted))
    named = [column for column, key in enumerate(keys) if key in TEXT_HEADINGS]
    every = list(range(len(keys)))
    prose = [column for column in every if _is_prose(cells[column])]
    for columns in (named, prose, every):
        if len(columns) == count:
            return columns
    shown = some([header[column] for column in (prose if len(prose) > count else every)], 12)
    what = "two hold the pairs" if rules.pairs else "holds the texts"
    raise UserError(f"of {shown}, which {what}?")


def _is_prose(cells: list[str]) -> bool:
    """A category's name may have several words too, but it comes again and again."""
    filled = list(filter(None, cells))
    is_varied = len(set(filled)) > len(filled) / 4
    return is_varied and sum(bool(re.search(PROSE, cell)) for cell in filled) > len(filled) / 2
