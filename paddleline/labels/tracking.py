"""Holds a data set to the paths that DVC watches."""

import os
from pathlib import Path

from paddleline.errors import LineError, UserError
from paddleline.labels.listing import Listing


def require_tracked(listing: Listing, labels: Path | None) -> None:
    """Refuse inputs whose changes would go unnoticed, as they lie outside the declared paths."""
    source = listing.source
    declared = [os.path.abspath(path) for path in (source.path, labels) if path]
    for path in listing.label_files:
        if not any(map(Path(os.path.abspath(path)).is_relative_to, declared)):
            raise UserError(
                f"{path} belongs with {labels}, but changes to it would go unnoticed. "
                "Point prepare.labels at the folder that holds both."
            )
    entry = next((entry for entry in listing.entries if entry.file.startswith("../")), None)
    if entry:
        raise LineError(
            entry.listed_in,
            entry.line,
            f"{entry.file} lies outside {source.path}, so changes to it would go unnoticed. "
            f"Point prepare.source at a folder that holds all the {source.samples.noun}s.",
        )
