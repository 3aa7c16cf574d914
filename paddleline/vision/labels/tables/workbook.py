"""The sheet of an xlsx file that names the images."""

from collections.abc import Callable

from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.labels.grid import Grid, Row
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.workbook import read_sheets
from paddleline.vision.labels.images import Images


def read_workbook(data: bytes, filename: str, images: Images, sheet: str | None) -> Grid:
    """The sheet that is named, or else the only one that names images."""
    sheets = read_sheets(data, filename)
    if sheet:
        titles = [title for title in sheets if title.casefold() == sheet.casefold()]
        if not titles:
            raise UserError(f"{filename} has no sheet {sheet}. It has {some(list(sheets))}.")
    else:
        titles = _sheets_with(sheets, images.has_suffix) or _sheets_with(sheets, images.is_named_by)
    if len(titles) > 1:
        raise Unclear(
            f"{filename}: the sheets {some(titles)} all name {images.noun}s. "
            f"Choose one with {setting('sheet')}."
        )
    return Grid(sheets[titles[0]], f"sheet {titles[0]}") if titles else Grid([], "xlsx")


def _sheets_with(sheets: dict[str, list[Row]], test: Callable[[str], bool]) -> list[str]:
    """The titles of the sheets in which some cell passes `test`."""
    titles = []
    for title, rows in sheets.items():
        if any(test(cell) for row in rows for cell in row.cells):
            titles.append(title)
    return titles
