"""What the text of a single cell may mean."""

import re
from collections.abc import Sequence

_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[$€£¥%)]?")


def looks_numeric(cell: str) -> bool:
    """Whether a trimmed cell resembles a number in any local format."""
    return _NUMBER.fullmatch(cell) is not None


def unique_names(header: Sequence[str]) -> list[str]:
    """Names that differ regardless of case: a repeat gains `_1`, and a blank is `column3`."""
    written = {name.lower() for name in header}
    names: dict[str, str] = {}
    for position, cell in enumerate(header, start=1):
        name = stem = cell or f"column{position}"
        repeat = 0
        while name.lower() in names or (name != cell and name.lower() in written):
            repeat += 1
            name = f"{stem}_{repeat}"
        names[name.lower()] = name
    return list(names.values())
