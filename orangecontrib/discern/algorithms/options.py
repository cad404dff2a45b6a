"""Checks of parameters, with one wording for all."""

from collections.abc import Collection
from numbers import Integral


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: object, least: int = 1, words: Collection[str] = ()) -> None:
    """Refuse a value that is neither a whole number from `least` up nor one of the words."""
    if value not in list(words) and not (isinstance(value, Integral) and int(value) >= least):
        also = "".join(f"{word!r} or " for word in words)
        raise ValueError(f"{name} must be {also}a whole number from {least} up, not {value!r}.")
