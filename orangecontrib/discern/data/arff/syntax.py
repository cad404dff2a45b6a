"""Lines and tokens of an ARFF file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from ..wording import shown

MAX_LINE_LENGTH = 50_000_000
MAX_TEXT_LENGTH = 4_000_000_000
BLOCK_LENGTH = 500_000

Line = tuple[int, str]
"""A line's number and its text."""

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_BARE = r"""[^\s,{}%'"][^\s,{}%]*+"""
VALUE = re.compile(f"{_QUOTED}|{_BARE}", re.ASCII)
_TOKEN = re.compile(rf"""{_BARE}|[,{{}}]|{_QUOTED}|[%'"].*""", re.ASCII)
_ESCAPE = re.compile(r"\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


@contextmanager
def at_line(number: int) -> Iterator[None]:
    """Add the line's number to the errors raised inside."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Line {number}: {error}") from None


def blocks_of_lines(file: TextIO) -> Iterator[list[Line]]:
    """Yield the lines that are neither blank nor comments, a bounded amount at a time."""
    first, length = 1, 0
    while text := file.read(BLOCK_LENGTH):
        text += file.readline(MAX_LINE_LENGTH)
        texts = text.split("\n")
        length += len(text)
        with at_line(first + len(texts) - 1):
            if len(texts[-1]) >= MAX_LINE_LENGTH:
                raise ValueError(f"a line may have at most {MAX_LINE_LENGTH:,} characters.")
            if length > MAX_TEXT_LENGTH:
                raise ValueError(f"a file may have at most {MAX_TEXT_LENGTH:,} characters.")
        numbered = enumerate(map(str.strip, texts), first)
        lines = [line for line in numbered if line[1] and line[1][0] != "%"]
        if not text.isascii() or "\0" in text:
            _refuse_other_encodings(lines)
        yield lines
        first += len(texts) - 1


def tokenised(text: str) -> list[str]:
    """Split a line into values, with their quotes, and punctuation; drop its comment."""
    tokens = _TOKEN.findall(text)
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    elif tokens and tokens[-1][0] in "'\"" and not VALUE.fullmatch(tokens[-1]):
        raise ValueError(f"the quote before {shown(tokens[-1][1:])} is never closed.")
    return tokens


def listed(tokens: list[str]) -> list[str]:
    """Return the values in a list separated by commas or white space."""
    if "{" in tokens or "}" in tokens:
        raise ValueError("a brace is out of place or has no partner.")
    if (",", ",") in zip([",", *tokens], tokens, strict=False):
        raise ValueError("a value is empty. Write ? for a missing value.")
    return [token for token in tokens if token != ","]


def unquoted(token: str) -> str:
    """Return the text that a token stands for. Backslashes escape only inside quotes."""
    return _ESCAPE.sub(_unescaped, token[1:-1]) if token[0] in "'\"" else token


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _refuse_other_encodings(lines: list[Line]) -> None:
    for number, text in lines:
        if _NOT_TEXT.search(text):
            with at_line(number):
                raise ValueError("this is not UTF-8 text. Save the file with the UTF-8 encoding.")
