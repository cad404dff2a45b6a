"""Finds, and where possible drops, training data inside Orange's own models and preprocessors."""

import io
import pickle
from copy import copy
from typing import Any

from Orange.base import Model
from Orange.data import DiscreteVariable, Domain, Table
from Orange.statistics.distribution import Continuous


class _Scrubber(pickle.Pickler):
    """Pickles without what prediction never reads, and notes whether rows remain."""

    keeps_rows = False

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, Model):
            part = copy(part)
            vars(part).update(instances=None, original_data=None)
            if part.domain is not None and part.domain.has_continuous_class:
                part.used_vals = None
        elif isinstance(part, Domain):
            metas = [DiscreteVariable(v.name) if v.is_discrete else v for v in part.metas]
            part = Domain(part.attributes, part.class_vars, metas)
        else:
            self.keeps_rows |= holds_rows(part)
            return NotImplemented
        return part.__reduce_ex__(pickle.DEFAULT_PROTOCOL)


def holds_rows(part: Any) -> bool:
    """Tell whether this very object is made of training rows, as kNN and an SVM are."""
    members = getattr(part, "__dict__", ())
    return (
        isinstance(part, Table | Continuous) or "_fit_X" in members or "support_vectors_" in members
    )


def scrubbed(value: Any) -> Any:
    """Return a copy without the tables that trees keep, or the categories of meta columns."""
    _Scrubber(file := io.BytesIO()).dump(value)
    return pickle.loads(file.getvalue())


def keeps_rows(value: Any) -> bool:
    """Tell whether a scrubbed copy would still hold training rows or their values."""
    (scrubber := _Scrubber(io.BytesIO())).dump(value)
    return scrubber.keeps_rows
