"""Which attributes are labels: Mulan names them in an XML file, MEKA counts them in @relation."""

import re
from pathlib import Path
from xml.etree import ElementTree

from orangecontrib.discern.data.arff.header import Header
from orangecontrib.discern.data.arff.syntax import at_line
from orangecontrib.discern.data.wording import shown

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
