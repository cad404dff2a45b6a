"""The text that describes a fitted canonical shrinkage regression."""

from typing import Any

import numpy as np
import pandas as pd

from orangecontrib.discern.algorithms.multilabel.design import SCALINGS
from orangecontrib.discern.algorithms.multilabel.kernel import KernelScorer
from orangecontrib.discern.data.wording import name_list

SHOWN_DIRECTIONS = 8
SHOWN_EFFECTS = 10


def choices(model: Any) -> dict[str, str]:
    """Return how the model was fitted, marking what it chose by itself."""
    regression = model.estimator
    settings, scorer = regression.settings, regression.scorer

    def marked(text: object, *setting: object) -> str:
        return f"{text} (chosen)" if all(value == "auto" for value in setting) else str(text)

    ranked = regression.shrinkage.kind == "rr"
    described = {
        "Data": f"{regression.rows} rows, {len(model.feature_names)} features, "
        f"{len(model.labels)} labels",
        "Features": marked(SCALINGS[regression.scaling], settings.scaling, settings.ridge),
        "Ridge": marked(f"{regression.ridge:.4g}", settings.ridge),
        "Effective features": f"{regression.df:.1f}",
        "Shrinkage": marked(regression.shrinkage, settings.rank if ranked else settings.shrinkage),
        "Thresholds": model.rule.description,
    }
    if isinstance(scorer, KernelScorer):
        described["Kernel"] = marked(f"RBF, gamma {scorer.gamma:.3g}")
        described["Keeps"] = f"{len(scorer.weights)} training rows, also when saved"
    if model.features.ignored:
        described["Left out as identifiers"] = name_list(model.features.ignored)
    if absent := [
        name for name, p in zip(model.labels, regression.prevalence, strict=True) if not p
    ]:
        described["Never present in training"] = name_list(absent)
    return described


def summary(model: Any) -> str:
    """Return the choices, the canonical analysis and the clearest effects."""
    lines = ["Canonical shrinkage regression", ""]
    lines += [f"{name}: {text}" for name, text in choices(model).items()]
    directions = pd.DataFrame(
        {"Correlation": model.canonical_correlations, "Shrinkage factor": model.shrinkage_factors}
    )
    if len(directions):
        shown = directions.rename(lambda i: i + 1).head(SHOWN_DIRECTIONS).T
        lines += ["", f"Canonical directions ({shown.shape[1]} of {len(directions)}):"]
        lines.append(shown.to_string(float_format="{:.3f}".format))
    return "\n".join([*lines, "", *_effects(model)])


def _effects(model: Any) -> list[str]:
    effects = pd.DataFrame(model.effects(most=SHOWN_EFFECTS))
    effects = effects.dropna(subset="Standardised").sort_values(
        "Standardised", key=lambda v: -abs(v)
    )
    title = "Largest effects (they cannot be tested):"
    if effects["p"].notna().any():
        found = f"{(model.q_values < 0.05).sum()} of {np.isfinite(model.q_values).sum()}"
        title = f"Clearest effects ({found} have q < 0.05, given the choices above):"
        effects = effects.sort_values("p", kind="stable")
    top = effects.head(SHOWN_EFFECTS).dropna(axis=1, how="all")
    if top.empty:
        return ["No effect can be estimated."]
    return [title, top.to_string(index=False, float_format="{:.3g}".format)]
