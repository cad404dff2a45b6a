"""The declarations before "@data"."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from orangecontrib.discern.data.arff.attributes import Attribute, declared_attribute
from orangecontrib.discern.data.arff.syntax import Line, at_line, tokenised
from orangecontrib.discern.data.wording import shown

MAX_ATTRIBUTES = 1_000_000


@dataclass
class Header:
    relation: Line = (1, "")
    attributes: list[Attribute] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)

    def add(self, attribute: Attribute) -> None:
        if attribute.name in self.columns:
            raise ValueError(f"there is already an attribute named {shown(attribute.name)}.")
        if len(self.attributes) == MAX_ATTRIBUTES:
            raise ValueError(f"a file may have at most {MAX_ATTRIBUTES:,} attributes.")
        self.columns[attribute.name] = len(self.attributes)
        self.attributes.append(attribute)


def read_header(blocks: Iterator[list[Line]]) -> tuple[Header, list[Line]]:
    """Read up to "@data". Return the header, and the rows that came in its last block."""
    header, number = Header(), 1
    for lines in blocks:
        for position, (number, text) in enumerate(lines):
            with at_line(number):
                if _declare(header, number, text):
                    return header, lines[position + 1 :]
    with at_line(number):
        raise ValueError("the file ends with no @data line. It is cut short, or is not ARFF.")


def _declare(header: Header, number: int, text: str) -> bool:
    """Take in one line, and tell whether it ends the header."""
    if text[:9].lower() == "@relation":
        header.relation = (number, text[9:])
        return False
    keyword, *tokens = tokenised(text)
    if keyword.lower() == "@attribute":
        header.add(declared_attribute(tokens))
        return False
    if keyword.lower() != "@data" or tokens:
        raise ValueError(f"expected @relation, @attribute or @data, but found {shown(text)}.")
    if not header.attributes:
        raise ValueError("@data comes before any @attribute.")
    return True
