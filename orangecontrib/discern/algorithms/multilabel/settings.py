"""The settings of canonical shrinkage regression, and the limits of what it takes."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from orangecontrib.discern.algorithms.multilabel.canonical import KINDS
from orangecontrib.discern.algorithms.multilabel.design import SCALINGS
from orangecontrib.discern.algorithms.multilabel.ridge.choice import LARGEST_GRAM
from orangecontrib.discern.algorithms.options import check_choice, check_count

MOST_LABELS = 5_000
MOST_COEFFICIENTS = 50_000_000
MOST_RESAMPLED = 250_000_000
"""Bootstrap draws times coefficients."""


@dataclass(frozen=True)
class Settings:
    """What "auto" leaves open is chosen from held-out scores.

    Attributes
    ----------
    shrinkage : "auto", "cw" (curds-and-whey), "ficyreg", "rr" (reduced rank) or "ols" (none)
    ridge : "auto", or the penalty on the squared coefficients of the scaled features
    rank : "auto", or the number of canonical directions that reduced rank keeps
    kernel : None or "rbf"
    scaling : "auto" or a key of `SCALINGS`; with a set ridge, "auto" standardises
    landmarks : "auto", "all" for the exact kernel, or the number of rows that approximate it
    bootstrap : the number of draws for the coefficients' intervals
    """

    shrinkage: str = "auto"
    ridge: str | float = "auto"
    rank: str | int = "auto"
    kernel: str | None = None
    scaling: str = "auto"
    landmarks: str | int = "auto"
    bootstrap: int = 0

    def __post_init__(self) -> None:
        check_choice("shrinkage", self.shrinkage, ["auto", *KINDS])
        check_choice("kernel", self.kernel, [None, "rbf"])
        check_choice("scaling", self.scaling, ["auto", *SCALINGS])
        check_count("rank", self.rank, words=["auto"])
        check_count("landmarks", self.landmarks, least=2, words=["auto", "all"])
        check_count("bootstrap", self.bootstrap, least=0)
        ridge = self.ridge
        if ridge != "auto" and not (isinstance(ridge, Real) and 0 <= float(ridge) < np.inf):
            raise ValueError(f"ridge must be 'auto' or a number from 0 up, not {ridge!r}.")
        if self.kernel and ridge == 0:
            raise ValueError("A kernel needs a ridge: with none it only memorises the rows.")
        if self.kernel and self.bootstrap:
            raise ValueError("Bootstrap intervals are for the linear model, not for a kernel.")

    def check_size(self, rows: int, features: int, labels: int) -> None:
        """Refuse data past the limits, before any memory is taken."""
        if labels > MOST_LABELS:
            raise ValueError(
                f"There are {labels:,} labels; the limit is {MOST_LABELS:,}. "
                "Drop the rare ones in Select Labels."
            )
        if features * labels > MOST_COEFFICIENTS:
            raise ValueError(
                f"{features:,} features by {labels:,} labels is over the limit of "
                f"{MOST_COEFFICIENTS:,} coefficients. Drop rare features or rare labels."
            )
        if self.ridge == 0 and min(rows, features) > LARGEST_GRAM:
            raise ValueError(
                f"With no ridge, the limit is {LARGEST_GRAM:,} rows or features, whichever are "
                "fewer. Let the ridge be chosen automatically, or keep fewer features."
            )
        wanted = {"auto": 0, "all": rows}.get(str(self.landmarks), self.landmarks)
        if self.kernel and min(rows, int(wanted)) > LARGEST_GRAM:
            raise ValueError(
                f"The exact kernel takes at most {LARGEST_GRAM:,} rows, and the data has "
                f"{rows:,}. Use landmarks='auto', which approximates the kernel."
            )
        if self.bootstrap * features * labels > MOST_RESAMPLED:
            raise ValueError(
                f"For this many coefficients the limit is {MOST_RESAMPLED // (features * labels)} "
                "bootstrap draws. Ask for fewer, or keep fewer features."
            )
