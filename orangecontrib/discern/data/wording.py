"""Users' own names and text, made short enough for a message and safe for a spreadsheet."""

import re
from collections.abc import Iterable

_FORMULA = re.compile(r"=|\{=|@|[-+](?![\d.]*$)")


def shown(text: str) -> str:
    """Quote a name or a piece of a file, briefly."""
    return f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'"


def name_list(names: Iterable[str], most: int = 5) -> str:
    """Quote the first few names, and count the rest."""
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(shown(str(name)) for name in names[:most]) + rest


def inert(text: str) -> str:
    """Put a space before text that a spreadsheet would take for a formula."""
    return " " + text if _FORMULA.match(text) else text
