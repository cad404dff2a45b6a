"""Attribute types. Each turns the tokens of its column into numbers."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from math import nan

from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable, TimeVariable, Variable

from ..wording import shown
from .syntax import VALUE, listed, unquoted

MISSING = "+nan"
"""Stands in for "?" in bulk parsing, because `float` reads it."""

MAX_PATTERN_LENGTH = 100
_DATE_FIELD = re.compile(r"'[^']*'|([a-zA-Z])\1*|%")
_STRPTIME = {
    "y": "%Y", "yy": "%y", "yyy": "%Y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j",
    "E": "%a", "EEEE": "%A", "u": "%u", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S",
    "S": "%f", "z": "%z", "Z": "%z", "X": "%z", "%": "%%",
}  # fmt: skip
"""A longer run of a letter reads as the longest one here."""
_ZONES = {
    "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "EST": -5, "EDT": -4, "CDT": -5,
    "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
"""Hours east of UTC. CST and IST are left out: each names several zones."""
_MILLISECONDS = re.compile(r"(?<=:\d\d[.,])\d+|(?<=:\d[.,])\d+")
_ZONE = re.compile(rf"\b({'|'.join(_ZONES)})\b([-+]\d\d:?\d\d)?")


class Attribute(dict[str, float]):
    """A column. Maps tokens to the numbers that Orange stores, remembering those it has seen."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __missing__(self, token: str) -> float:
        bare = token.strip()
        if not VALUE.fullmatch(bare):
            raise ValueError(f"{shown(bare)} is not one value.")
        self[token] = number = nan if bare in ("?", MISSING) else self.number(unquoted(bare))
        return number

    def bulk_parser(self) -> Callable[[str], float]:
        """Return the quickest function that reads this column's ordinary tokens."""
        return self.__getitem__

    def number(self, text: str) -> float:
        """Return the number stored for a value."""
        raise NotImplementedError

    def variable(self, sparse: bool) -> Variable:
        """Return Orange's description of the column."""
        raise NotImplementedError


class Numeric(Attribute):
    def __missing__(self, token: str) -> float:
        return nan if token == "?" else self.number(unquoted(token))

    def bulk_parser(self) -> Callable[[str], float]:
        return float

    def number(self, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise ValueError(
                f"{shown(self.name)} is numeric, but has the value {shown(text)}."
            ) from None

    def variable(self, sparse: bool) -> Variable:
        return ContinuousVariable(self.name, sparse=sparse)


class Nominal(Attribute):
    def __init__(self, name: str, values: list[str]) -> None:
        super().__init__(name)
        self.indices = {value: float(index) for index, value in enumerate(values)}
        if len(self.indices) < len(values):
            raise ValueError(f"{shown(name)} declares one of its values twice.")

    def number(self, text: str) -> float:
        if text not in self.indices:
            raise ValueError(f"{shown(text)} is not a declared value of {shown(self.name)}.")
        return self.indices[text]

    def variable(self, sparse: bool) -> Variable:
        return DiscreteVariable(self.name, tuple(self.indices), sparse=sparse)


class String(Attribute):
    """Stores each text's index in `texts`. An omitted sparse value is the empty text."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.texts = [""]

    def number(self, text: str) -> float:
        self.texts.append(text)
        return len(self.texts) - 1.0

    def variable(self, sparse: bool) -> Variable:
        return StringVariable(self.name)


class Date(Attribute):
    """Takes a pattern of Java's SimpleDateFormat, or none for ISO 8601."""

    def __init__(self, name: str, pattern: str | None) -> None:
        super().__init__(name)
        if len(pattern or "") > MAX_PATTERN_LENGTH:
            raise ValueError(f"a date format may have at most {MAX_PATTERN_LENGTH} characters.")
        self.pattern = pattern
        self.format = _DATE_FIELD.sub(_strptime_field, pattern) if pattern else None

    def number(self, text: str) -> float:
        try:
            if self.format:
                moment = self._parsed(text, self.format)
            else:
                moment = datetime.fromisoformat(text)
        except (ValueError, re.error):
            raise ValueError(
                f"{shown(text)} in {shown(self.name)} is not a date of the form "
                f"{shown(self.pattern or 'yyyy-MM-ddTHH:mm:ss')}."
            ) from None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def _parsed(self, text: str, form: str) -> datetime:
        if "%z" in form:
            text = _ZONE.sub(lambda zone: zone[2] or f"{_ZONES[zone[1]]:+03}00", text)
        if "%f" in form:  # Java counts milliseconds, so its ".5" is ".005"
            text = _MILLISECONDS.sub(lambda digits: digits[0].zfill(3), text, count=1)
        return datetime.strptime(text, form)

    def variable(self, sparse: bool) -> Variable:
        has_time = not self.format or "%H" in self.format or "%I" in self.format
        return TimeVariable(self.name, have_date=1, have_time=int(has_time), sparse=sparse)


def declared_attribute(tokens: list[str]) -> Attribute:
    """Return the attribute described by the tokens that follow "@attribute"."""
    if len(tokens) < 2 or tokens[0] in ("{", "}", ",") or not (name := unquoted(tokens[0])):
        raise ValueError("@attribute needs a name and a type.")
    kind, details = tokens[1].lower(), tokens[2:]
    if details[-3::2] == ["{", "}"]:  # a weight, which no learner here uses
        details = details[:-3]
    if kind == "{":
        if details[-1:] != ["}"]:
            raise ValueError(f"the values of {shown(name)} do not end with a closing brace.")
        return Nominal(name, [unquoted(token) for token in listed(details[:-1])])
    if kind.partition("[")[0] in ("numeric", "real", "integer"):
        return Numeric(name)
    if kind == "string":
        return String(name)
    if kind == "date":
        return Date(name, " ".join(map(unquoted, details)) or None)
    raise ValueError(
        f"{shown(name)} has the type {shown(tokens[1])}; the readable types are numeric, string, "
        "date and {a, list}. A name with spaces needs quotes."
    )


def _strptime_field(match: re.Match[str]) -> str:
    field = match[0]
    if field[0] == "'":
        return field[1:-1].replace("%", "%%")
    for length in range(len(field), 0, -1):
        if field[:length] in _STRPTIME:
            return _STRPTIME[field[:length]]
    raise ValueError(f"{shown(field)} in a date format is not supported.")
