"""The architectures by name. It needs no Paddle, so params can be checked quickly."""

from difflib import get_close_matches

# Each name's family, and the arguments that make it from that family.
CATALOG: dict[str, tuple[str, dict[str, int]]] = {
    "ResNet8": ("small_resnet", {}),
    **{f"ResNet{depth}": ("resnet", {"depth": depth}) for depth in (18, 34, 50, 101, 152)},
}


def canonical_name(name: str) -> str:
    """The catalog's spelling of a name in any letter case."""
    spellings = {known.lower(): known for known in CATALOG}
    if name.lower() not in spellings:
        nearest = get_close_matches(name.lower(), spellings, n=1, cutoff=0)[0]
        raise ValueError(f"is not a known model. Did you mean {spellings[nearest]}?")
    return spellings[name.lower()]
