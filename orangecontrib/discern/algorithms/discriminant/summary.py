"""The facts about a discriminant fit, and their text in the manner of mclust's summary."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..progress import Progress
from .committee import Discriminant
from .covariance import SHRUNK, n_covariance_parameters
from .model_selection import Comparison
from .sample import Sample, memberships
from .specimens import FOLDS

LISTED_VARIABLES = 100


@dataclass(frozen=True)
class Description:
    """What was fitted, and how well.

    Attributes
    ----------
    covariance, method : the covariance model, and how it was selected, in words
    members : the size of the committee, or 0
    log_likelihood : of the labelled rows with their classes
    n_parameters : means, covariances and proportions; None for shrunk models and committees
    confusion : (true, predicted) counts of the labelled training rows
    validations : the cross-validated error and Brier score of each method that was tried
    error : the cross-validated error, with the choice among them repeated; NaN if there is none
    specimens : their number; 0 if it was not recorded
    curve : (2, points) numbers of variables, and the cross-validated error with each
    fold_selections : the columns that each fold selected; by name, if it had its own preprocessing
    """

    covariance: str
    method: str
    members: int
    n_unlabelled: int
    log_likelihood: float
    n_parameters: int | None
    confusion: Array
    brier_score: float
    validations: dict[str, tuple[float, float]]
    error: float = np.nan
    specimens: int = 0
    curve: Array = field(default_factory=lambda: np.zeros((2, 0)))
    fold_selections: list[list[Any]] = field(default_factory=list)

    def text(self, classes: Sequence[str], variables: Sequence[str], frequencies: Array) -> str:
        """Return the summary, given the names of the classes and the selected variables."""
        counts = self.confusion.sum(axis=1)
        n = counts.sum()
        fit: dict[str, object] = {"log-likelihood": self.log_likelihood, "n": n}
        if self.n_parameters is not None:
            bic = 2 * self.log_likelihood - self.n_parameters * np.log(n)
            fit |= {"df": self.n_parameters, "BIC": bic}
        kind = f"Committee of {self.members} models" if self.members else "EDDA model"
        updating = (
            f", updated with {self.n_unlabelled} unlabelled rows" if self.n_unlabelled else ""
        )
        sizes = {"n": counts, "%": 100 * counts / n, "Model": self.covariance}
        sections = [
            "Gaussian discriminant analysis with variable selection",
            f"{kind}: {self.method}{updating}",
            pd.DataFrame([fit]).round(3).to_string(index=False),
            pd.DataFrame(sizes, classes).round(2).rename_axis(columns="Classes").to_string(),
            self._variables(variables, frequencies),
            "Training confusion matrix (rows: class, columns: predicted):\n"
            + pd.DataFrame(self.confusion, classes, classes).to_string(),
            f"Training error       = {1 - np.trace(self.confusion) / n:.4f}\n"
            f"Training Brier score = {self.brier_score:.4f}",
        ]
        if len(self.validations) > 1:
            tried = pd.DataFrame(self.validations, ["Error", "Brier score"]).T.round(4)
            sections.append(
                f"Methods compared by {FOLDS}-fold cross-validation:\n{tried.to_string()}"
            )
        return "\n\n".join(sections)

    def _variables(self, variables: Sequence[str], frequencies: Array) -> str:
        if not variables:
            return "No variable was selected: the model predicts the class proportions."
        order = "in order of entry"
        if self.members:
            order = "with the share of members that chose each"
            variables = [f"{v} ({f:.0%})" for v, f in zip(variables, frequencies, strict=True)]
        more = ", ..." if len(variables) > LISTED_VARIABLES else ""
        listed = fill(", ".join(variables[:LISTED_VARIABLES]) + more, 80)
        return f"Selected variables ({len(variables)}), {order}:\n{listed}"


def describe(
    model: Discriminant,
    values: Array,
    sample: Sample,
    comparison: Comparison,
    progress: Progress,
) -> Description:
    """Describe `model` from its training rows' selected `values`, in their own units."""
    labelled, method = sample.codes >= 0, comparison.choice[0]
    values, codes = values[labelled], sample.codes[labelled]
    truth, probabilities = memberships(codes), model.probabilities(values, progress)
    covariance, d, n_classes = method.selection.model, values.shape[1], truth.shape[1]
    n_parameters = None
    if covariance != SHRUNK and not method.size and not method.selection.taught:
        n_parameters = n_classes * (d + 1) - 1 + n_covariance_parameters(covariance, d, n_classes)
    return Description(
        covariance=covariance,
        method=str(method),
        members=method.size,
        n_unlabelled=int((~labelled).sum()),
        log_likelihood=model.log_likelihood(values, codes, progress),
        n_parameters=n_parameters,
        confusion=(truth.T @ np.eye(n_classes)[probabilities.argmax(axis=1)]).astype(int),
        # mclust halves the sum of squares, so that the score lies between 0 and 1.
        brier_score=float(((probabilities - truth) ** 2).sum(axis=1).mean() / 2),
        validations={
            str(t.method): (t.error, float(t.losses.mean() / 2)) for t in comparison.finalists
        },
        error=comparison.error,
        specimens=len(np.unique(sample.specimens[labelled])),
        curve=comparison.curve,
        fold_selections=comparison.best.selections if comparison.best else [],
    )
