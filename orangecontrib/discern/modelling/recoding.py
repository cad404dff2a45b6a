"""Reads a column that is typed or spelt otherwise than in training, by what its values mean."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.data.garbled import refuse_garbled
from orangecontrib.discern.data.labels import normalised, truth_of
from orangecontrib.discern.data.wording import name_list


def truth_codes(variable: Variable) -> list[bool] | None:
    """Return what each value means, if the variable is a yes/no column in any spelling.

    Two words of one meaning, such as -1 and 0 or x and y, are taken to be different categories,
    unless they begin alike, as yes and y do.
    """
    truths = [truth for value in variable.values if (truth := truth_of(value)) is not None]
    if not truths or len(truths) < len(variable.values):
        return None
    initials = {str(normalised(value))[0] for value in variable.values}
    return truths if len(initials) == len(set(truths)) else None


def recoded(data: Table, given: Variable, wanted: Variable) -> Array:
    """Return the column `given` as `wanted` codes it, or refuse a value that it cannot hold."""
    codes, distinct = pd.factorize(data.get_column(given))
    texts = [given.values[int(v)] if given.is_discrete else str(v).strip() for v in distinct]
    values = [_value(text, wanted) for text in texts]
    strange = [text for text, value in zip(texts, values, strict=True) if value is None]
    # A category not seen in training counts as unknown, unless nothing matches at all.
    open_ended = wanted.is_discrete and truth_codes(wanted) is None
    if strange and (not open_ended or len(strange) == len(texts) > 1):
        refuse_garbled(data)
        kind = "dates, such as 2021-07-29" if wanted.is_time else "numbers"
        expected = name_list(wanted.values) if wanted.is_discrete else kind
        raise ValueError(
            f"'{wanted.name}' has the value '{strange[0]}', but in training it held {expected}."
        )
    says_no = _blank_says_no(given.values if given.is_discrete else texts, wanted)
    return np.array([*values, _value("0", wanted) if says_no else None], dtype=float)[codes]


def _blank_says_no(values: Sequence[str], wanted: Variable) -> bool:
    """As with labels, it does in a column that spells only yes, unless that 1 may be a number."""
    if not values or not all(map(truth_of, values)):
        return False
    if wanted.is_discrete:
        return truth_codes(wanted) is not None
    return not any(isinstance(normalised(value), float) for value in values)


def _value(text: str, wanted: Variable) -> float | None:
    """Return `text` as `wanted` codes it: NaN for a blank, None if it has no such value."""
    if text in ("", "?"):
        return np.nan
    if not wanted.is_discrete:
        number = _meaning(text)
        return number if isinstance(number, float) else truth_of(text)
    if text in wanted.values:
        return wanted.values.index(text)
    truths = truth_codes(wanted)
    if truths is not None and (truth := truth_of(text)) is not None:
        return truths.index(truth) if truth in truths else np.nan
    meanings = [_meaning(value) for value in wanted.values]
    return meanings.index(_meaning(text)) if _meaning(text) in meanings else None


def _meaning(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip().casefold()
