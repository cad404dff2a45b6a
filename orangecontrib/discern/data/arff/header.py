"""The declarations before "@data", and which of them are labels.

Mulan names the labels in an XML file; MEKA counts them in @relation.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from ..wording import shown
from .attributes import Attribute, declared_attribute
from .syntax import Line, at_line, tokenised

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


_MEKA_OPTION = re.compile(
    r"[^:]*+:\s*+(?:-\S++\s++(?:[^-\s]\S*+\s++)?)*?-[Cc]\s++(-?\d{1,18})(?![.\w])"
)
"""Options follow a colon. Those that Weka appends to the name, from "weka." on, are not MEKA's."""


def target_columns(path: Path, header: Header) -> list[int]:
    """Return the columns that hold labels, in the file's order."""
    xml = _label_file(path)
    names = _label_names(xml) if xml else []
    absent = [name for name in names if name not in header.columns]
    if names and not absent:
        return sorted({header.columns[name] for name in names})
    counted = _meka_columns(header)
    if xml and not counted and len(absent) < len(names):
        raise ValueError(
            f"{xml.name} names the label {shown(absent[0])}, but the data has no such attribute. "
            "Correct the name, or remove that label from the XML file."
        )
    return counted


def _label_file(path: Path) -> Path | None:
    """Find the XML file with the longest name that begins the data's name, or else labels.xml."""
    files = {
        file.stem.casefold(): file
        for file in sorted(path.parent.iterdir())
        if file.suffix.lower() == ".xml"
    }
    name = path.name.casefold()
    stems = [name[: separator.start()] for separator in re.finditer(r"[\W_]|$", name)]
    return next((files[stem] for stem in [*reversed(stems), "labels"] if stem in files), None)


def _label_names(xml: Path) -> list[str]:
    try:
        root = ElementTree.parse(xml).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"The label file {xml.name} is not valid XML: {error}.") from None
    return [label.get("name", "") for label in root.iterfind(".//{*}label")]


def _meka_columns(header: Header) -> list[int]:
    number, relation = header.relation
    option = _MEKA_OPTION.match(relation.partition("weka.")[0])
    count, width = int(option[1]) if option else 0, len(header.attributes)
    if abs(count) > width:
        with at_line(number):
            raise ValueError(f"-C {count} asks for more labels than the {width} attributes.")
    return list(range(count) if count >= 0 else range(width + count, width))
